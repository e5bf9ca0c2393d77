{{- $sidecarMode := include "jfs.mode" (list . "sidecar") }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: jfs-csi-controller
  namespace: {{ .Release.Namespace }}
  {{- with .Values.controller.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: jfs-csi-controller
rules:
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, update]}
  - {apiGroups: [""], resources: [persistentvolumeclaims/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list, watch]}
  # Secrets are read one at a time, by the name in a StorageClass or PV, and never listed.
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  {{- if .Values.controller.secretFinalizer }}
  # The admission policy jfs-csi-controller limits this to finalizers.
  - {apiGroups: [""], resources: [secrets], verbs: [update]}
  {{- end }}
  {{- if include "jfs.snapshots" . }}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots], verbs: [get, list, watch, update]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotclasses], verbs: [get, list, watch]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotcontents], verbs: [get, list, watch, update, patch]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotcontents/status], verbs: [update, patch]}
  {{- end }}
  {{- if $sidecarMode }}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
  # The admission policy jfs-csi-controller limits this to the sidecars' own Secrets.
  - {apiGroups: [""], resources: [secrets], verbs: [create, update]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [jfs-csi-webhook]
    verbs: [get, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: jfs-csi-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: jfs-csi-controller}
subjects:
  - {kind: ServiceAccount, name: jfs-csi-controller, namespace: {{ .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jfs-csi-controller
  namespace: {{ .Release.Namespace }}
rules:
  {{- $lease := regexReplaceAll "[^a-zA-Z0-9-]" .Values.driverName "-" }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $lease }}, external-resizer-{{ $lease }}, external-snapshotter-leader-{{ $lease }}]
    verbs: [get, update]
  - {apiGroups: [""], resources: [configmaps], resourceNames: [jfs-csi-file-systems], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: jfs-csi-controller
  namespace: {{ .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jfs-csi-controller}
subjects:
  - {kind: ServiceAccount, name: jfs-csi-controller, namespace: {{ .Release.Namespace }}}
---
# RBAC cannot say which Secrets, or which of their fields, the controller may write.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: jfs-csi-controller
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: controller
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:jfs-csi-controller'
  validations:
    - message: the controller may write its own Secrets, and only the finalizers of others
      expression: >-
        object.type == 'csi.juicefs.com/generated' ||
        oldObject != null && object.?data == oldObject.?data && object.?immutable == oldObject.?immutable &&
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: jfs-csi-controller
spec:
  policyName: jfs-csi-controller
  validationActions: [Deny]
