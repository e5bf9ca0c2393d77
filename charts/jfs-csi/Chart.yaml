apiVersion: v2
name: jfs-csi
description: A CSI driver for JuiceFS-format volumes, with its own Java client
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
