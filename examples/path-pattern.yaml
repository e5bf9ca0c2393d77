# Directories named after the claim, here /teams/NAMESPACE/web, made once a pod needs them.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: juicefs-teams
provisioner: csi.juicefs.com
volumeBindingMode: WaitForFirstConsumer
parameters:
  pathPattern: teams/${.pvc.namespace}/${.pvc.labels.app}
  csi.storage.k8s.io/provisioner-secret-name: juicefs-secret
  csi.storage.k8s.io/provisioner-secret-namespace: default
  csi.storage.k8s.io/node-publish-secret-name: juicefs-secret
  csi.storage.k8s.io/node-publish-secret-namespace: default
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: path-pattern
  labels: {app: web}
spec:
  accessModes: [ReadWriteMany]
  storageClassName: juicefs-teams
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: path-pattern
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
      persistentVolumeClaim: {claimName: path-pattern}
