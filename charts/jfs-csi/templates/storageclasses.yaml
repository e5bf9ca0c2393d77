{{- range .Values.storageClasses }}
{{- if dig "enabled" true . }}
{{- $secret := .existingSecret | default (printf "%s-secret" .name) }}
{{- if not .existingSecret }}
{{- $keys := dict "accessKey" "access-key" "secretKey" "secret-key" "trashDays" "trash-days" "formatOptions" "format-options" }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret | quote }}
  namespace: {{ $.Release.Namespace }}
  annotations:
    # The volumes outlive the release, and cannot be mounted or deleted without it.
    helm.sh/resource-policy: keep
stringData:
  {{- range $key, $value := required (printf "storage class %s needs backend or existingSecret" .name) .backend }}
  {{- if ne (toString $value) "" }}
  {{ get $keys $key | default $key }}: {{ ternary (toJson $value) (toString $value) (kindIs "map" $value) | toJson }}
  {{- end }}
  {{- end }}
{{- end }}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: {{ .name | quote }}
provisioner: {{ $.Values.driverName | quote }}
reclaimPolicy: {{ .reclaimPolicy | default "Retain" }}
allowVolumeExpansion: {{ dig "allowVolumeExpansion" true . }}
{{- with .mountOptions }}
mountOptions: {{ toJson . }}
{{- end }}
parameters:
  {{- range list "provisioner" "node-publish" "controller-expand" }}
  csi.storage.k8s.io/{{ . }}-secret-name: {{ $secret | quote }}
  csi.storage.k8s.io/{{ . }}-secret-namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
  {{- with .pathPattern }}
  pathPattern: {{ toJson . }}
  {{- end }}
  {{- with .cachePVC }}
  juicefs/mount-cache-pvc: {{ toJson . }}
  {{- end }}
  {{- with dig "mountPod" "image" "" . }}
  juicefs/mount-image: {{ toJson . }}
  {{- end }}
  {{- with dig "mountPod" "annotations" dict . }}
  juicefs/mount-annotations: {{ toJson . | toJson }}
  {{- end }}
  {{- range $bound, $amounts := dig "mountPod" "resources" dict . }}
  {{- range $resource, $amount := $amounts }}
  juicefs/mount-{{ $resource }}-{{ trimSuffix "s" $bound }}: {{ quote $amount }}
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}
