#!/usr/bin/env bash
# Makes an AOT cache for each program of target/dist, from a record of what it loads while it works.
. scripts/common.sh

JFS_AOT_RECORD=$(mktemp -d)
export JFS_AOT_RECORD
trap 'rm -rf --one-file-system "$JFS_AOT_RECORD"' EXIT

# Namespaces give the rehearsal its own ports, and end its servers and mounts with it.
isolated=(unshare --net --pid --fork --kill-child --mount-proc)
if [[ -c /dev/fuse ]] && command -v micromamba >/dev/null && "${isolated[@]}" true 2>/dev/null; then
  need_servers
  need_kubernetes
  need_debian curl iproute2 openssl
  step "Training the start-up caches on a mount and an API server"
  quietly timeout --signal=KILL 10m "${isolated[@]}" scripts/rehearse.sh
else
  step "Training the start-up caches on --help alone; with root, /dev/fuse and micromamba they would cover more"
  for program in jfs jfs-csi-controller jfs-csi-node; do quietly "$DIST/bin/$program" --help; done
fi

basename -s .aotconf "$JFS_AOT_RECORD"/*.aotconf |
  JFS_AOT_CREATE=$JFS_AOT_RECORD quietly xargs -P "$(nproc)" -n 1 "$DIST/libexec/launch"
