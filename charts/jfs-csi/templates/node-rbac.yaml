{{- if include "jfs.mode" (list . "mountpod") }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: jfs-csi-node
  namespace: {{ .Release.Namespace }}
---
# The identity of mount pods. It has no rights, and they get no token for it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: jfs-csi-mount
  namespace: {{ .Release.Namespace }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: jfs-csi-node
rules:
  - apiGroups: [""]
    resources: [nodes, persistentvolumes, persistentvolumeclaims]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jfs-csi-node
  namespace: {{ .Release.Namespace }}
rules:
  # Patch is for the finalizer on the mount pods that JuiceFS's own driver leaves behind.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete, patch]
{{- range $kind := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: jfs-csi-node
  {{- if eq $kind "Role" }}
  namespace: {{ $.Release.Namespace }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: jfs-csi-node}
subjects:
  - {kind: ServiceAccount, name: jfs-csi-node, namespace: {{ $.Release.Namespace }}}
{{- end }}
{{- end }}
