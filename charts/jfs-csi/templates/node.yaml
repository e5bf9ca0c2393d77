{{- if include "jfs.mode" (list . "mountpod") }}
{{- $kubelet := clean .Values.kubeletDir }}
{{- $mounts := clean .Values.jfsMountDir }}
{{- $sockets := printf "%s/csi-plugins/%s" $kubelet .Values.driverName }}
{{- $state := printf "/run/jfs-csi/%s" .Values.driverName }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: jfs-csi-node
  namespace: {{ .Release.Namespace }}
  labels: {{- include "jfs.selector" "node" | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "jfs.selector" "node" | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 25%}
  template:
    metadata: {{- include "jfs.podMetadata" (list "node" .Values.node) | nindent 6 }}
    spec:
      serviceAccountName: jfs-csi-node
      enableServiceLinks: false
      {{- include "jfs.placement" (list . .Values.node) | nindent 6 }}
      containers:
        - name: node
          image: {{ include "jfs.image" .Values.image }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/opt/jfs/bin/jfs-csi-node]
          args:
            - --node=$(NODE_NAME)
            - --driver-name={{ .Values.driverName }}
            - --namespace={{ .Release.Namespace }}
            - --log-format={{ .Values.logFormat }}
            - --mount-dir={{ $mounts }}
            - --state-dir={{ $state }}
            - --abort-after={{ .Values.node.abortAfter }}
            - --image={{ .Values.image.repository }}:{{ .Values.image.tag }}
            - --pull-policy={{ .Values.image.pullPolicy }}
            {{- range .Values.imagePullSecrets }}
            - --pull-secret={{ .name }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            {{- with .Values.node.envs }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 9567}
          {{- include "jfs.probes" . | nindent 10 }}
          resources: {{- toYaml .Values.node.resources | nindent 12 }}
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          volumeMounts:
            - {name: pods, mountPath: {{ printf "%s/pods" $kubelet | quote }}, mountPropagation: Bidirectional}
            - {name: mounts, mountPath: {{ $mounts | quote }}, mountPropagation: Bidirectional}
            - {name: state, mountPath: {{ $state | quote }}}
            - {name: socket, mountPath: /csi}
            # Where readahead is set. Some runtimes keep /sys read-only even for a privileged container.
            - {name: readahead, mountPath: /sys/devices/virtual/bdi}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/jfs-csi, readOnly: true}
        - name: registrar
          image: {{ include "jfs.image" .Values.sidecars.nodeDriverRegistrarImage }}
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path={{ $sockets }}/csi.sock
            - --timeout=30s
          resources: {{- toYaml .Values.sidecars.resources | nindent 12 }}
          {{- include "jfs.unprivileged" . | nindent 10 }}
            # Under SELinux, only this type may reach a privileged container's socket.
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: registry, mountPath: /registration}
      volumes:
        - {name: pods, hostPath: {path: {{ printf "%s/pods" $kubelet | quote }}, type: Directory}}
        - {name: registry, hostPath: {path: {{ printf "%s/plugins_registry" $kubelet | quote }}, type: Directory}}
        - {name: socket, hostPath: {path: {{ $sockets | quote }}, type: DirectoryOrCreate}}
        - {name: mounts, hostPath: {path: {{ $mounts | quote }}, type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: {{ $state | quote }}, type: DirectoryOrCreate}}
        - {name: readahead, hostPath: {path: /sys/devices/virtual/bdi}}
        - {name: tmp, emptyDir: {}}
        - name: config
          configMap: {name: juicefs-csi-driver-config, optional: true}
{{- end }}
