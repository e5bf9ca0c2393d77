# A file system, and a class whose volumes are directories of it. The other examples build on these.
# The addresses and keys are those of the cluster that `./dev demo` starts.
apiVersion: v1
kind: Secret
metadata:
  name: juicefs-secret
  namespace: default
stringData:
  name: examples
  metaurl: redis://10.77.0.1:6379/1
  storage: minio
  bucket: http://10.77.0.1:9000/examples
  access-key: minioadmin
  secret-key: minioadmin
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: juicefs-sc
provisioner: csi.juicefs.com
reclaimPolicy: Delete
allowVolumeExpansion: true
parameters:
  csi.storage.k8s.io/provisioner-secret-name: juicefs-secret
  csi.storage.k8s.io/provisioner-secret-namespace: default
  csi.storage.k8s.io/node-publish-secret-name: juicefs-secret
  csi.storage.k8s.io/node-publish-secret-namespace: default
  csi.storage.k8s.io/controller-expand-secret-name: juicefs-secret
  csi.storage.k8s.io/controller-expand-secret-namespace: default
