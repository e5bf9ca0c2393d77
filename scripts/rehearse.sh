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

# A record also tells which methods to compile at start, so each kind of work is done often enough to count.
make_files() (
  cd "$1"
  mkdir -p tree/{1..20} empty
  for i in $(seq 600); do seq "$i" >"tree/$((i % 20 + 1))/$i"; done
  touch empty/{1..1500}
  head -c 200M /dev/zero >large
)

make_old_files() { mkdir mnt/old && make_files mnt/old; }

use_files() (
  cd mnt
  ls -lR old >/dev/null && grep -r . old/tree >/dev/null && cat old/large >/dev/null
  dd if=old/large of=/dev/null bs=4k count=2000 iflag=direct status=none
  mkdir new && make_files new
  cd new
  echo more >>large
  flock large truncate -s 1M large
  ln large tree/hard && ln -s large tree/soft
  chmod -R g+w tree
  mkdir moved && mv empty/* moved && mkdir empty/{1..600}
  sleep 1 && stat moved/* >/dev/null && df . && cat ../.stats >/dev/null
  cd .. && rm -r new
)

# with_mount COMMAND...
with_mount() {
  local client
  jfs mount --cache-dir "$(mktemp -dp "$PWD")" redis://127.0.0.1:6379/1 mnt &
  client=$!
  await grep -q " $PWD/mnt " /proc/self/mountinfo
  "$@"
  await curl -fs http://127.0.0.1:9567/metrics
  umount mnt
  wait $client
}

rehearse_client() {
  await redis-cli ping
  await curl -fs http://127.0.0.1:9000/minio/health/cluster
  jfs format --storage minio --bucket http://127.0.0.1:9000/bucket --access-key minioadmin --secret-key minioadmin \
    redis://127.0.0.1:6379/1 demo
  mkdir mnt
  JFS_AOT_RECORD='' with_mount make_old_files
  with_mount use_files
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
