---
# Source: jfs-csi/templates/controller-rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: jfs-csi-controller
  namespace: kube-system
---
# Source: jfs-csi/templates/node-rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: jfs-csi-node
  namespace: kube-system
---
# Source: jfs-csi/templates/node-rbac.yaml
# The identity of mount pods. It has no rights, and they get no token for it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: jfs-csi-mount
  namespace: kube-system
automountServiceAccountToken: false
---
# Source: jfs-csi/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: juicefs-csi-driver-config
  namespace: kube-system
data:
  config.yaml: |
    mountPodPatch: []

---
# Source: jfs-csi/templates/controller.yaml
# The controller lists here the Secrets of the file systems that it maintains, by name only.
apiVersion: v1
kind: ConfigMap
metadata:
  name: jfs-csi-file-systems
  namespace: kube-system

---
# Source: jfs-csi/templates/controller-rbac.yaml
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
  # The admission policy jfs-csi-controller limits this to finalizers.
  - {apiGroups: [""], resources: [secrets], verbs: [update]}
---
# Source: jfs-csi/templates/node-rbac.yaml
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
# Source: jfs-csi/templates/controller-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: jfs-csi-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: jfs-csi-controller}
subjects:
  - {kind: ServiceAccount, name: jfs-csi-controller, namespace: kube-system}
---
# Source: jfs-csi/templates/node-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: jfs-csi-node
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: jfs-csi-node}
subjects:
  - {kind: ServiceAccount, name: jfs-csi-node, namespace: kube-system}
---
# Source: jfs-csi/templates/controller-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jfs-csi-controller
  namespace: kube-system
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [csi-juicefs-com, external-resizer-csi-juicefs-com, external-snapshotter-leader-csi-juicefs-com]
    verbs: [get, update]
  - {apiGroups: [""], resources: [configmaps], resourceNames: [jfs-csi-file-systems], verbs: [get, update]}
---
# Source: jfs-csi/templates/node-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jfs-csi-node
  namespace: kube-system
rules:
  # Patch is for the finalizer on the mount pods that JuiceFS's own driver leaves behind.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete, patch]
---
# Source: jfs-csi/templates/controller-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: jfs-csi-controller
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jfs-csi-controller}
subjects:
  - {kind: ServiceAccount, name: jfs-csi-controller, namespace: kube-system}
---
# Source: jfs-csi/templates/node-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: jfs-csi-node
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jfs-csi-node}
subjects:
  - {kind: ServiceAccount, name: jfs-csi-node, namespace: kube-system}

---
# Source: jfs-csi/templates/node.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: jfs-csi-node
  namespace: kube-system
  labels:
    app.kubernetes.io/name: jfs-csi
    app.kubernetes.io/component: node
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: jfs-csi
      app.kubernetes.io/component: node
  updateStrategy:
    rollingUpdate: {maxUnavailable: 25%}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: jfs-csi
        app.kubernetes.io/component: node
    spec:
      serviceAccountName: jfs-csi-node
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      tolerations:
      - operator: Exists
      containers:
        - name: node
          image: "jfs-csi:dev"
          imagePullPolicy: IfNotPresent
          command: [/opt/jfs/bin/jfs-csi-node]
          args:
            - --node=$(NODE_NAME)
            - --driver-name=csi.juicefs.com
            - --namespace=kube-system
            - --log-format=text
            - --mount-dir=/var/lib/juicefs/volume
            - --state-dir=/run/jfs-csi/csi.juicefs.com
            - --abort-after=5m
            - --image=jfs-csi:dev
            - --pull-policy=IfNotPresent
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - {name: metrics, containerPort: 9567}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 50m
              memory: 192Mi
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          volumeMounts:
            - {name: pods, mountPath: "/var/lib/kubelet/pods", mountPropagation: Bidirectional}
            - {name: mounts, mountPath: "/var/lib/juicefs/volume", mountPropagation: Bidirectional}
            - {name: state, mountPath: "/run/jfs-csi/csi.juicefs.com"}
            - {name: socket, mountPath: /csi}
            # Where readahead is set. Some runtimes keep /sys read-only even for a privileged container.
            - {name: readahead, mountPath: /sys/devices/virtual/bdi}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/jfs-csi, readOnly: true}
        - name: registrar
          image: "registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.17.0"
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/csi-plugins/csi.juicefs.com/csi.sock
            - --timeout=30s
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            # Under SELinux, only this type may reach a privileged container's socket.
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: registry, mountPath: /registration}
      volumes:
        - {name: pods, hostPath: {path: "/var/lib/kubelet/pods", type: Directory}}
        - {name: registry, hostPath: {path: "/var/lib/kubelet/plugins_registry", type: Directory}}
        - {name: socket, hostPath: {path: "/var/lib/kubelet/csi-plugins/csi.juicefs.com", type: DirectoryOrCreate}}
        - {name: mounts, hostPath: {path: "/var/lib/juicefs/volume", type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: "/run/jfs-csi/csi.juicefs.com", type: DirectoryOrCreate}}
        - {name: readahead, hostPath: {path: /sys/devices/virtual/bdi}}
        - {name: tmp, emptyDir: {}}
        - name: config
          configMap: {name: juicefs-csi-driver-config, optional: true}

---
# Source: jfs-csi/templates/controller.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: jfs-csi-controller
  namespace: kube-system
  labels:
    app.kubernetes.io/name: jfs-csi
    app.kubernetes.io/component: controller
spec:
  replicas: 2
  serviceName: jfs-csi-controller
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: jfs-csi
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: jfs-csi
        app.kubernetes.io/component: controller
    spec:
      serviceAccountName: jfs-csi-controller
      terminationGracePeriodSeconds: 15
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: jfs-csi
              app.kubernetes.io/component: controller
      containers:
        - name: controller
          image: "jfs-csi:dev"
          imagePullPolicy: IfNotPresent
          command: [/opt/jfs/bin/jfs-csi-controller]
          args:
            - --endpoint=/csi/csi.sock
            - --driver-name=csi.juicefs.com
            - --namespace=kube-system
            - --log-format=text
            - --config=/etc/jfs-csi/config.yaml
            - --maintenance-interval=10m
            - --secret-finalizer=true
          ports:
            - {name: metrics, containerPort: 9567}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 50m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/jfs-csi, readOnly: true}
        - name: provisioner
          image: "registry.k8s.io/sig-storage/csi-provisioner:v6.4.1"
          args:
            - --csi-address=/csi/csi.sock
            - --leader-election
            - --leader-election-namespace=kube-system
            - --timeout=60s
            - --retry-interval-max=60s
            - --kube-api-qps=50
            - --kube-api-burst=100
            - --extra-create-metadata
            - --worker-threads=16
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: resizer
          image: "registry.k8s.io/sig-storage/csi-resizer:v2.3.1"
          args:
            - --csi-address=/csi/csi.sock
            - --leader-election
            - --leader-election-namespace=kube-system
            - --timeout=60s
            - --retry-interval-max=60s
            - --kube-api-qps=50
            - --kube-api-burst=100
            - --handle-volume-inuse-error=false
            - --feature-gates=VolumeAttributesClass=false
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - {name: socket, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: config
          configMap: {name: juicefs-csi-driver-config, optional: true}
---
# Source: jfs-csi/templates/csidriver.yaml
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: "csi.juicefs.com"
  # Tells "jfs doctor" where the driver runs.
  annotations: {jfs-csi.io/namespace: "kube-system"}
spec:
  attachRequired: false
  podInfoOnMount: true
  # Kubelet publishes again about once a minute, which brings a changed Secret to the node.
  requiresRepublish: true
  # The node plugin applies fsGroup to the volume's root, so kubelet never walks the tree.
  fsGroupPolicy: File
  volumeLifecycleModes: [Persistent]

---
# Source: jfs-csi/templates/controller-rbac.yaml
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
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:jfs-csi-controller'
  validations:
    - message: the controller may write its own Secrets, and only the finalizers of others
      expression: >-
        object.type == 'csi.juicefs.com/generated' ||
        oldObject != null && object.?data == oldObject.?data && object.?immutable == oldObject.?immutable &&
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
---
# Source: jfs-csi/templates/node-policy.yaml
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
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:jfs-csi-node'
  variables:
    - name: pod
      expression: "request.operation == 'CREATE' ? object : oldObject"
    - name: volumes
      expression: variables.pod.spec.?volumes.orValue([])
    - name: secrets
      expression: '[]'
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
        object.spec.serviceAccountName in ["jfs-csi-mount"]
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
# Source: jfs-csi/templates/controller-rbac.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: jfs-csi-controller
spec:
  policyName: jfs-csi-controller
  validationActions: [Deny]

---
# Source: jfs-csi/templates/node-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: jfs-csi-node
spec:
  policyName: jfs-csi-node
  validationActions: [Deny]
