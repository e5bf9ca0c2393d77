apiVersion: v1
kind: Pod
metadata:
  name: jfs-csi-test
  namespace: {{ .Release.Namespace }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  securityContext: {runAsNonRoot: true, runAsUser: 65534, seccompProfile: {type: RuntimeDefault}}
  {{- include "jfs.placement" (list . (pick .Values.node "nodeSelector")) | nindent 2 }}
  containers:
    - name: test
      image: {{ include "jfs.image" .Values.image }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      command: [sh, -ec]
      args:
        - |
          grep ' /data fuse' /proc/mounts
          seq 200000 >/data/numbers
          seq 200000 | cmp - /data/numbers
          rm /data/numbers
      {{- include "jfs.unprivileged" . | nindent 6 }}
      volumeMounts:
        - {name: data, mountPath: /data}
  volumes:
    - name: data
      ephemeral:
        volumeClaimTemplate:
          spec:
            accessModes: [ReadWriteOnce]
            storageClassName: {{ .Values.test.storageClass | quote }}
            resources: {requests: {storage: 16Mi}}
