#!/usr/bin/env bash
# Puts each program through its usual work on real servers. train.sh runs it in private namespaces.
. scripts/common.sh
(($$ == 1)) || die "run this through scripts/train.sh"
# This namespace's copies of the machine's mounts would keep their clients from ending at an unmount.
umount --all --lazy --no-canonicalize --types fuse.juicefs
PATH=$DIST/bin:$PATH
cd "$JFS_AOT_RECORD"
export HOME=$PWD KUBECONFIG=$PWD/kubeconfig AWS_EC2_METADATA_DISABLED=true
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY KUBERNETES_SERVICE_HOST

# await COMMAND...: also gives up once the last program that was started has ended.
await() {
  for _ in $(seq 1200); do
    "$@" >/dev/null 2>&1 && return
    kill -0 $! || break
    sleep 0.1
  done
  tail -n 5 ./*.log
  die "gave up waiting for: $*"
}

start_servers() {
  ip link set lo up
  redis-server --save '' >redis.log &
  MINIO_UPDATE=off MINIO_BROWSER=off minio server --address 127.0.0.1:9000 minio >minio.log 2>&1 &
  etcd --unsafe-no-fsync >etcd.log 2>&1 &
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=api -addext subjectAltName=IP:127.0.0.1 -keyout api.key -out api.crt 2>/dev/null
  echo token,admin,admin,system:masters >tokens.csv
  kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
    --tls-cert-file=api.crt --tls-private-key-file=api.key --token-auth-file=tokens.csv --service-account-issuer=api \
    --service-account-key-file=api.key --service-account-signing-key-file=api.key >api.log 2>&1 &
  kubectl config set-cluster api --server=https://127.0.0.1:6443 --certificate-authority=api.crt
  kubectl config set-credentials admin --token=token
  kubectl config set-context api --cluster=api --user=admin
  kubectl config use-context api
  await kubectl get namespace kube-system
}

use_files() (
  cd mnt
  mkdir -p tree/folder
  for i in $(seq 300); do echo "$i" >"tree/folder/$i"; done
  head -c 40M /dev/urandom >large
  dd if=large of=/dev/null bs=1M iflag=direct status=none
  echo more >>large
  flock large truncate -s 1M large
  ln large tree/hard && ln -s large tree/soft
  chmod -R g+w tree
  cp -a tree copy && mv copy moved
  ls -lR . >/dev/null && grep -r . moved >/dev/null && df . && cat .stats >/dev/null
  rm -r tree moved
)

rehearse_client() {
  local url=redis://127.0.0.1:6379/1 client
  await redis-cli ping
  await curl -fs http://127.0.0.1:9000/minio/health/cluster
  jfs format --storage minio --bucket http://127.0.0.1:9000/bucket --access-key minioadmin --secret-key minioadmin $url demo
  mkdir mnt
  jfs mount --cache-dir "$PWD/cache" $url mnt &
  client=$!
  await grep -q " $PWD/mnt " /proc/self/mountinfo
  use_files
  curl -fs -o /dev/null http://127.0.0.1:9567/metrics
  umount mnt
  wait $client
}

# rehearse_driver PROGRAM [FLAG...]
rehearse_driver() {
  local driver
  "$@" --endpoint "$PWD/csi.sock" &
  driver=$!
  await curl -fs http://127.0.0.1:9567/healthz
  # Five zeros are an empty gRPC message.
  head -c 5 /dev/zero | curl -fs -o /dev/null --unix-socket csi.sock --http2-prior-knowledge --data-binary @- \
    -H 'content-type: application/grpc' -H 'te: trailers' http://localhost/csi.v1.Identity/GetPluginInfo
  kill $driver
  wait $driver || (($? == 143))
}

start_servers
rehearse_client
rehearse_driver jfs-csi-controller
rehearse_driver jfs-csi-node --node rehearsal --image jfs-csi --mount-dir "$PWD/volumes" --state-dir "$PWD/state"
