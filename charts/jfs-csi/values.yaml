# Each value is described in values.schema.json and docs/configuration.md.
driverName: csi.juicefs.com
mountMode: mountpod
kubeletDir: /var/lib/kubelet
jfsMountDir: /var/lib/juicefs/volume
logFormat: text

image:
  repository: jfs-csi
  tag: dev
  pullPolicy: IfNotPresent
imagePullSecrets: []

sidecars:
  csiProvisionerImage:
    repository: registry.k8s.io/sig-storage/csi-provisioner
    tag: v6.4.1
  csiResizerImage:
    repository: registry.k8s.io/sig-storage/csi-resizer
    tag: v2.3.1
  csiSnapshotterImage:
    repository: registry.k8s.io/sig-storage/csi-snapshotter
    tag: v8.7.1
  nodeDriverRegistrarImage:
    repository: registry.k8s.io/sig-storage/csi-node-driver-registrar
    tag: v2.17.0
  resources:
    requests: {cpu: 10m, memory: 32Mi}

globalConfig:
  enabled: true
  manageByHelm: true
  mountPodPatch: []

node:
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 1Gi}
  priorityClassName: system-node-critical
  tolerations:
    - operator: Exists
  nodeSelector: {}
  affinity: {}
  labels: {}
  annotations: {}
  envs: []
  abortAfter: 5m
  admissionPolicy: true
  allowedServiceAccounts: []
  allowedSecrets: []

controller:
  replicas: 2
  provisionWorkerThreads: 16
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 1Gi}
  priorityClassName: system-cluster-critical
  tolerations: []
  nodeSelector: {}
  affinity: {}
  labels: {}
  annotations: {}
  envs: []
  volumes: []
  volumeMounts: []
  serviceAccountAnnotations: {}
  trustedSecrets: []
  secretFinalizer: true
  maintenanceInterval: 10m

snapshot:
  enabled: auto

webhook:
  timeoutSeconds: 10

storageClasses: []

cacheGroups: []

metrics:
  podMonitor: {enabled: false, labels: {}, interval: 30s}
  alerts: {enabled: false, labels: {}}
  dashboard: {enabled: false, labels: {grafana_dashboard: "1"}}

networkPolicy:
  enabled: false
  metricsFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}

test:
  storageClass: juicefs-sc
