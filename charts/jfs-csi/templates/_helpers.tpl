{{/* An image reference from a map with repository and tag. */}}
{{- define "jfs.image" -}}
{{ printf "%s:%s" .repository (toString .tag) | quote }}
{{- end }}

{{/* The labels that select one component's pods. Takes the component's name. */}}
{{- define "jfs.selector" -}}
app.kubernetes.io/name: jfs-csi
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* "true" if mountMode includes the mode. Takes (list $ MODE). */}}
{{- define "jfs.mode" -}}
{{ if has (last .) (splitList "|" (nospace (lower (first .).Values.mountMode))) }}true{{ end }}
{{- end }}

{{/* The pod metadata of a component. Takes (list NAME VALUES). */}}
{{- define "jfs.podMetadata" -}}
labels:
  {{- include "jfs.selector" (first .) | nindent 2 }}
  {{- with (last .).labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- with (last .).annotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* Where a component's pods may run, and how they pull images. Takes (list $ VALUES). */}}
{{- define "jfs.placement" -}}
{{- $fields := pick (last .) "priorityClassName" "tolerations" "nodeSelector" "affinity" }}
{{- $_ := set $fields "imagePullSecrets" (first .).Values.imagePullSecrets }}
{{- $_ := set $fields "nodeSelector" (merge (dict) ($fields.nodeSelector | default dict) (dict "kubernetes.io/os" "linux")) }}
{{- range $name, $value := $fields }}{{ if not $value }}{{ $_ := unset $fields $name }}{{ end }}{{ end }}
{{- toYaml $fields }}
{{- end }}

{{/* The probes of a driver container, which names its port 9567 "metrics". */}}
{{- define "jfs.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 1
  failureThreshold: 180
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  timeoutSeconds: 5
  failureThreshold: 6
{{- end }}

{{/* The security context of a container that needs no privilege. */}}
{{- define "jfs.unprivileged" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* "true" if the snapshotter runs: when asked to, or when the cluster has the snapshot API. */}}
{{- define "jfs.snapshots" -}}
{{- $enabled := toString .Values.snapshot.enabled }}
{{- if or (eq $enabled "true") (and (eq $enabled "auto") (.Capabilities.APIVersions.Has "snapshot.storage.k8s.io/v1")) }}true{{ end }}
{{- end }}

{{/* A standard CSI sidecar of the controller. Takes (list $ NAME IMAGE EXTRA-ARGUMENTS). */}}
{{- define "jfs.controllerSidecar" -}}
{{- $values := (first .).Values -}}
- name: {{ index . 1 }}
  image: {{ include "jfs.image" (index . 2) }}
  args:
    - --csi-address=/csi/csi.sock
    - --leader-election
    - --leader-election-namespace={{ (first .).Release.Namespace }}
    - --timeout=60s
    - --retry-interval-max=60s
    - --kube-api-qps=50
    - --kube-api-burst=100
    {{- range index . 3 }}
    - {{ . }}
    {{- end }}
  resources: {{- toYaml $values.sidecars.resources | nindent 4 }}
  {{- include "jfs.unprivileged" . | nindent 2 }}
  volumeMounts:
    - {name: socket, mountPath: /csi}
{{- end }}
