#!/usr/bin/env bash
# manifests.sh [FOLDER [CHART]]: renders the chart with its default values.
. scripts/common.sh
need_helm

folder=${1:-deploy/manifests}
mkdir -p "$folder"
helm template jfs-csi "${2:-charts/jfs-csi}" --namespace kube-system --kube-version 1.34.0 --no-hooks >"$folder/jfs-csi.yaml"
