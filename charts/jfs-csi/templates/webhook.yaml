{{- if include "jfs.mode" (list . "sidecar") }}
apiVersion: v1
kind: Service
metadata:
  name: jfs-csi-webhook
  namespace: {{ .Release.Namespace }}
spec:
  selector: {{- include "jfs.selector" "controller" | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: 9444}
---
# The controller fills this Secret, and the caBundle below, and renews both.
apiVersion: v1
kind: Secret
metadata:
  name: jfs-csi-webhook
  namespace: {{ .Release.Namespace }}
type: csi.juicefs.com/generated
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: jfs-csi-webhook
webhooks:
  - name: sidecar.inject.juicefs.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    # A later injector may add an init container that uses the volume, ahead of the sidecar.
    reinvocationPolicy: IfNeeded
    clientConfig:
      service: {name: jfs-csi-webhook, namespace: {{ .Release.Namespace }}, path: /juicefs/inject-v1-pod}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    namespaceSelector:
      matchLabels: {juicefs.com/enable-injection: "true"}
    objectSelector:
      matchExpressions:
        - {key: disable.sidecar.juicefs.com/inject, operator: NotIn, values: ["true"]}
        - {key: app.kubernetes.io/name, operator: NotIn, values: [juicefs-mount]}
    matchConditions:
      # Pods with no claim, the controller among them, start even while the webhook is down.
      - name: has-claim
        expression: has(object.spec.volumes) && object.spec.volumes.exists(v, has(v.persistentVolumeClaim) || has(v.ephemeral))
{{- end }}
