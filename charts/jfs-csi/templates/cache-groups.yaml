{{- range .Values.cacheGroups }}
{{- $group := dict "jfs-csi/cache-group" .name }}
{{- $selector := merge (include "jfs.selector" "cache" | fromYaml) $group }}
{{- $storage := .storage | default dict }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: jfs-csi-cache-{{ .name }}
  namespace: {{ $.Release.Namespace }}
  labels: {{ toJson $selector }}
spec:
  replicas: {{ dig "replicas" 2 . }}
  serviceName: jfs-csi-cache-{{ .name }}
  podManagementPolicy: Parallel
  # A restarted pod has rejoined before the next one leaves.
  minReadySeconds: 5
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata: {{- include "jfs.podMetadata" (list "cache" (dict "labels" (merge (dict) $group (.labels | default dict)) "annotations" .annotations)) | nindent 6 }}
    spec:
      {{- with .serviceAccountName }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 10
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- include "jfs.placement" (list $ .) | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ toJson $selector }}
      containers:
        - name: cache
          image: {{ include "jfs.image" $.Values.image }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [/opt/jfs/bin/jfs, cache-server]
          args:
            - --wait
            - --cache-group={{ .name }}
            - --cache-dir=/cache
            - --cache-size={{ .cacheSize }}
            - --group-ip=$(POD_IP)
            - --group-port=9568
            - --metrics=0.0.0.0:9567
            - --log-format={{ $.Values.logFormat }}
            {{- range .options }}
            - {{ printf "--%s" (trim . | trimPrefix "--") | quote }}
            {{- end }}
          env:
            - name: JFS_META_URL
              valueFrom: {secretKeyRef: {name: {{ quote .secret }}, key: metaurl}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            {{- with .envs }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 9567}
            - {name: cache-group, containerPort: 9568}
          resources: {{ .resources | default (dict "requests" (dict "cpu" "100m" "memory" "512Mi")) | toJson }}
          {{- include "jfs.unprivileged" $ | nindent 10 }}
          volumeMounts:
            - {name: cache, mountPath: /cache}
            - {name: tmp, mountPath: /tmp}
            {{- with .volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if not $storage }}
        - {name: cache, emptyDir: {}}
        {{- end }}
        {{- with .volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  {{- with $storage }}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
  volumeClaimTemplates:
    - metadata: {name: cache}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources: {requests: {storage: {{ quote .size }}}}
  {{- end }}
{{- end }}
