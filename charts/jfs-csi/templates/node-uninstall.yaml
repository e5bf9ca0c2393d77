{{- if include "jfs.mode" (list . "mountpod") }}
# Refuses 'helm uninstall' while a volume is mounted. Pass --no-hooks to overrule it.
apiVersion: v1
kind: Pod
metadata:
  name: jfs-csi-nothing-mounted
  namespace: {{ .Release.Namespace }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  serviceAccountName: jfs-csi-node
  restartPolicy: Never
  {{- include "jfs.placement" (list . .Values.controller) | nindent 2 }}
  containers:
    - name: check
      image: {{ include "jfs.image" .Values.image }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      command: [/opt/jfs/libexec/launch, csi-node, io.jfscsi.csi.node.UninstallCheck]
      args:
        - {{ .Release.Namespace | quote }}
        - {{ .Values.driverName | quote }}
        - helm -n {{ .Release.Namespace }} rollback {{ .Release.Name }} {{ .Release.Revision }}
      {{- include "jfs.unprivileged" . | nindent 6 }}
{{- end }}
