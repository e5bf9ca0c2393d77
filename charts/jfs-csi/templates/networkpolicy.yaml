{{- if .Values.networkPolicy.enabled }}
{{- $mountPods := dict "matchLabels" (dict "app.kubernetes.io/name" "juicefs-mount") }}
# Outgoing traffic stays open: only the Secrets know where the engines and stores are.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: jfs-csi
  namespace: {{ .Release.Namespace }}
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [jfs-csi, juicefs-mount]}
  policyTypes: [Ingress]
  ingress:
    {{- with .Values.networkPolicy.metricsFrom }}
    - from: {{ toJson . }}
      ports: [{port: 9567}]
    {{- end }}
    {{- if include "jfs.mode" (list . "sidecar") }}
    # The API server is no pod, so no selector can name it.
    - ports: [{port: 9444}]
    {{- end }}
---
# The members of a cache group read from each other.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: jfs-csi-mount-pods
  namespace: {{ .Release.Namespace }}
spec:
  podSelector: {{ toJson $mountPods }}
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {{ toJson $mountPods }}}]
{{- end }}
