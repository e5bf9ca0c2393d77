# A Job whose client runs in its own pod. The chart's mountMode must include sidecar.
apiVersion: v1
kind: Namespace
metadata:
  name: sidecar-example
  labels:
    juicefs.com/enable-injection: "true"
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: reports
  namespace: sidecar-example
spec:
  accessModes: [ReadWriteMany]
  storageClassName: juicefs-sc
  resources: {requests: {storage: 1Gi}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: report
  namespace: sidecar-example
spec:
  template:
    spec:
      restartPolicy: Never
      initContainers:
        - name: prepare
          image: busybox:1.37
          command: [sh, -c, "echo prepared >/data/input"]
          volumeMounts:
            - {name: data, mountPath: /data}
      containers:
        - name: report
          image: busybox:1.37
          command: [sh, -c, "cat /data/input && df /data"]
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: reports}
