{{- if and .Values.globalConfig.enabled .Values.globalConfig.manageByHelm }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: juicefs-csi-driver-config
  namespace: {{ .Release.Namespace }}
data:
  config.yaml: |
    {{- toYaml (omit .Values.globalConfig "enabled" "manageByHelm") | nindent 4 }}
{{- end }}
