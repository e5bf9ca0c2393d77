{{- with .Values.metrics.podMonitor }}
{{- if .enabled }}
{{- $monitors := list
  (list "driver" "metrics" (dict "app.kubernetes.io/name" "jfs-csi"))
  (list "mount-pods" "metrics" (dict "app.kubernetes.io/name" "juicefs-mount")) }}
{{- if include "jfs.mode" (list $ "sidecar") }}
{{- $monitors = append $monitors (list "sidecars" "jfs-metrics" (dict "done.sidecar.juicefs.com/inject" "true")) }}
{{- end }}
{{- range $monitors }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: jfs-csi-{{ first . }}
  namespace: {{ $.Release.Namespace }}
  labels: {{ toJson $.Values.metrics.podMonitor.labels }}
spec:
  selector:
    matchLabels: {{ toJson (last .) }}
  {{- if eq (first .) "sidecars" }}
  namespaceSelector: {any: true}
  {{- end }}
  podMetricsEndpoints:
    - port: {{ index . 1 }}
      interval: {{ $.Values.metrics.podMonitor.interval }}
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
        - {targetLabel: job, replacement: jfs-csi-{{ first . }}}
{{- end }}
{{- end }}
{{- end }}
{{- if .Values.metrics.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: jfs-csi
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson .Values.metrics.alerts.labels }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.metrics.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: jfs-csi-dashboard
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson .Values.metrics.dashboard.labels }}
data:
  jfs-csi.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
