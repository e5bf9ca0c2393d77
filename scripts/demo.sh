#!/usr/bin/env bash
# Starts the lab cluster, installs the driver, and shares a file between pods on two nodes.
. scripts/common.sh
need_cluster
scripts/build.sh

cluster=e2e/lab/cluster
kubectl() { $cluster run kubectl "$@"; }

step "Starting two nodes, Redis and MinIO"
$cluster running || $cluster up
quietly $cluster load target/image.tar

step "Installing the chart"
image=annotations.image-id=$(<target/image.id) # replaces the pods of an earlier build
quietly $cluster run helm upgrade --install jfs-csi charts/jfs-csi --namespace kube-system \
  --reset-values --set-string "node.$image,controller.$image" --wait --timeout 5m
kubectl get pods --namespace kube-system

step "Creating a StorageClass, a claim, and a pod on each node"
kubectl apply -f examples/storage-class.yaml -f e2e/lab/demo.yaml
kubectl wait pod/writer pod/reader --for=condition=Ready --timeout=3m

step "Writing on node1 and reading on node2"
sent="Hello from node1 at $(date +%T)"
kubectl exec -i writer -- tee /data/hello <<<"$sent" | sed 's/^/writer: /'
received=$(kubectl exec reader -- cat /data/hello)
echo "reader: $received"
[[ $received == "$sent" ]] || die "the reader did not get what was written"

cat <<END

It works. Try next:
  $cluster run kubectl exec -it reader -- sh       a shell with the volume at /data
  $cluster run kubectl get pods -A -o wide         the driver, and one mount pod on each node
  $cluster run kubectl apply -f examples/dynamic.yaml
  ./dev down                                              stop it all
END
