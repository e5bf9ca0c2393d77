{{- if .Values.networkPolicy.enabled }}
{{- $mountPods := dict "matchLabels" (dict "app.kubernetes.io/name" "juicefs-mount") }}
{{- $cachePods := dict "matchLabels" (include "jfs.selector" "cache" | fromYaml) }}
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
{{- range $name, $members := dict "mount-pods" $mountPods "cache-pods" $cachePods }}
---
# The members of a cache group read from each other.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: jfs-csi-{{ $name }}
  namespace: {{ $.Release.Namespace }}
spec:
  podSelector: {{ toJson $members }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {{ toJson $mountPods }}
        - podSelector: {{ toJson $cachePods }}
        {{- if include "jfs.mode" (list $ "sidecar") }}
        - namespaceSelector: {matchLabels: {juicefs.com/enable-injection: "true"}}
          podSelector: {matchLabels: {done.sidecar.juicefs.com/inject: "true"}}
        {{- end }}
      {{- if eq $name "cache-pods" }}
      ports: [{port: 9568}]
      {{- end }}
{{- end }}
{{- end }}
