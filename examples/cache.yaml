# A class whose volumes keep up to 20 GiB on each node's disk, and a claim that sizes its client.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: juicefs-cached
provisioner: csi.juicefs.com
mountOptions:
  - cache-dir=/var/lib/juicefs/fast-disk
  - cache-size=20G
parameters:
  csi.storage.k8s.io/provisioner-secret-name: juicefs-secret
  csi.storage.k8s.io/provisioner-secret-namespace: default
  csi.storage.k8s.io/node-publish-secret-name: juicefs-secret
  csi.storage.k8s.io/node-publish-secret-namespace: default
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: cache
  annotations:
    juicefs/mount-memory-limit: 2Gi
spec:
  accessModes: [ReadWriteMany]
  storageClassName: juicefs-cached
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: cache
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: app
      image: busybox:1.37
      command: [sleep, infinity]
      volumeMounts:
        - {name: data, mountPath: /data}
  volumes:
    - name: data
      persistentVolumeClaim: {claimName: cache}
