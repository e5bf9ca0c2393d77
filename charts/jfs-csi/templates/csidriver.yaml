apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: {{ .Values.driverName | quote }}
  # Tells "jfs doctor" where the driver runs.
  annotations: {jfs-csi.io/namespace: {{ .Release.Namespace | quote }}}
spec:
  attachRequired: false
  podInfoOnMount: true
  # Kubelet publishes again about once a minute, which brings a changed Secret to the node.
  requiresRepublish: true
  # The node plugin applies fsGroup to the volume's root, so kubelet never walks the tree.
  fsGroupPolicy: File
  volumeLifecycleModes: [Persistent]
