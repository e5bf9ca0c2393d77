{{- $sidecarMode := include "jfs.mode" (list . "sidecar") }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: jfs-csi-controller
  namespace: {{ .Release.Namespace }}
  labels: {{- include "jfs.selector" "controller" | nindent 4 }}
spec:
  replicas: {{ .Values.controller.replicas }}
  serviceName: jfs-csi-controller
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "jfs.selector" "controller" | nindent 6 }}
  template:
    metadata: {{- include "jfs.podMetadata" (list "controller" .Values.controller) | nindent 6 }}
    spec:
      serviceAccountName: jfs-csi-controller
      terminationGracePeriodSeconds: 15
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      {{- include "jfs.placement" (list . .Values.controller) | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "jfs.selector" "controller" | nindent 14 }}
      containers:
        - name: controller
          image: {{ include "jfs.image" .Values.image }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/opt/jfs/bin/jfs-csi-controller]
          args:
            - --endpoint=/csi/csi.sock
            - --driver-name={{ .Values.driverName }}
            - --namespace={{ .Release.Namespace }}
            - --log-format={{ .Values.logFormat }}
            - --config=/etc/jfs-csi/config.yaml
            - --maintenance-interval={{ .Values.controller.maintenanceInterval }}
            - --secret-finalizer={{ .Values.controller.secretFinalizer }}
            {{- range .Values.controller.trustedSecrets }}
            - --trusted-secret={{ . }}
            {{- end }}
            {{- if $sidecarMode }}
            - --sidecar-image={{ .Values.image.repository }}:{{ .Values.image.tag }}
            - --sidecar-pull-policy={{ .Values.image.pullPolicy }}
            - --mount-dir={{ .Values.jfsMountDir }}
            - --node-plugin={{ eq (include "jfs.mode" (list . "mountpod")) "true" }}
            {{- end }}
          {{- with .Values.controller.envs }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 9567}
            {{- if $sidecarMode }}
            - {name: webhook, containerPort: 9444}
            {{- end }}
          {{- include "jfs.probes" . | nindent 10 }}
          resources: {{- toYaml .Values.controller.resources | nindent 12 }}
          {{- include "jfs.unprivileged" . | nindent 10 }}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/jfs-csi, readOnly: true}
            {{- with .Values.controller.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- $sidecars := .Values.sidecars }}
        {{- $workers := printf "--worker-threads=%v" .Values.controller.provisionWorkerThreads }}
        {{- include "jfs.controllerSidecar" (list . "provisioner" $sidecars.csiProvisionerImage (list "--extra-create-metadata" $workers)) | nindent 8 }}
        {{- include "jfs.controllerSidecar" (list . "resizer" $sidecars.csiResizerImage (list "--handle-volume-inuse-error=false" "--feature-gates=VolumeAttributesClass=false")) | nindent 8 }}
        {{- if include "jfs.snapshots" . }}
        {{- include "jfs.controllerSidecar" (list . "snapshotter" $sidecars.csiSnapshotterImage list) | nindent 8 }}
        {{- end }}
      volumes:
        - {name: socket, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: config
          configMap: {name: juicefs-csi-driver-config, optional: true}
        {{- with .Values.controller.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
---
# The controller lists here the Secrets of the file systems that it maintains, by name only.
apiVersion: v1
kind: ConfigMap
metadata:
  name: jfs-csi-file-systems
  namespace: {{ .Release.Namespace }}
