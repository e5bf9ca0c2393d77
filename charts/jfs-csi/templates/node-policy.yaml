{{- if and (include "jfs.mode" (list . "mountpod")) .Values.node.admissionPolicy }}
{{- $secrets := .Values.node.allowedSecrets }}
{{- range .Values.imagePullSecrets }}{{ $secrets = append $secrets .name }}{{ end }}
# Whoever may create pods can borrow any identity or Secret of the namespace. This takes that away.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: jfs-csi-node
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
    - name: node-plugin
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:jfs-csi-node'
  variables:
    - name: pod
      expression: "request.operation == 'CREATE' ? object : oldObject"
    - name: volumes
      expression: variables.pod.spec.?volumes.orValue([])
    - name: secrets
      expression: {{ toJson $secrets | squote }}
  validations:
    - message: the node plugin may only touch mount pods
      expression: variables.pod.metadata.?labels[?'app.kubernetes.io/name'].orValue('') == 'juicefs-mount'
    - message: the node plugin may only touch pods of its own node
      expression: >-
        variables.pod.spec.?nodeName.orValue('') in
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])
    - message: the node plugin may change neither the spec nor the labels of a pod
      expression: >-
        request.operation != 'UPDATE' ||
        (object.spec == oldObject.spec && object.metadata.?labels == oldObject.metadata.?labels)
    - message: list the mount pod's service account in the chart's node.allowedServiceAccounts
      expression: >-
        request.operation != 'CREATE' ||
        object.spec.serviceAccountName in {{ toJson (append .Values.node.allowedServiceAccounts "jfs-csi-mount") }}
    - message: list each Secret that the mount pod uses in the chart's node.allowedSecrets
      expression: >-
        request.operation != 'CREATE' || (
          object.spec.?imagePullSecrets.orValue([]).all(s, s.name in variables.secrets) &&
          variables.volumes.all(v,
            (!has(v.secret) || v.secret.secretName in variables.secrets) &&
            (!has(v.csi) || !has(v.csi.nodePublishSecretRef) || v.csi.nodePublishSecretRef.name in variables.secrets) &&
            v.?projected.?sources.orValue([]).all(s, !has(s.secret) || s.secret.name in variables.secrets)) &&
          (object.spec.containers + object.spec.?initContainers.orValue([])).all(c,
            c.?envFrom.orValue([]).all(e, !has(e.secretRef) || e.secretRef.name in variables.secrets) &&
            c.?env.orValue([]).all(e,
              !has(e.valueFrom) || !has(e.valueFrom.secretKeyRef) || e.valueFrom.secretKeyRef.name in variables.secrets)))
    - message: a mount pod cannot have that type of volume
      expression: >-
        request.operation != 'CREATE' || variables.volumes.all(v,
          has(v.hostPath) || has(v.emptyDir) || has(v.persistentVolumeClaim) || has(v.ephemeral) || has(v.csi) ||
          has(v.configMap) || has(v.secret) || has(v.projected) || has(v.downwardAPI))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: jfs-csi-node
spec:
  policyName: jfs-csi-node
  validationActions: [Deny]
{{- end }}
