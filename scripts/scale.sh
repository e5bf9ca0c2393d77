#!/usr/bin/env bash
# scale.sh FILES [COMMAND...]
# Times the maintenance commands of target/dist on a generated volume, each followed by that of
# JUICEFS_BIN if it is set, and prints a Markdown table. Run it as root. rmr removes what clone made.
# SCALE_DATA names a directory that keeps the generated volume for the next run.
. scripts/common.sh
files=${1:-}
[[ $files =~ ^[1-9][0-9]*$ ]] || die "usage: scripts/scale.sh FILES [dump fsck gc summary strict clone rmr]"
shift
commands=${*:-dump fsck gc summary strict clone rmr}
[ -x "$DIST/bin/jfs" ] || die "run './dev dist' first"
need_debian redis-server time

work=$(mktemp -d)
data=${SCALE_DATA:-$work}/$files
url="unix://$work/redis.sock?db=1"
mount_pid=
redis() { redis-cli -s "$work/redis.sock" "$@"; }

unmount() {
  [ -n "$mount_pid" ] || return 0
  umount "$work/mnt" || kill "$mount_pid" || true
  wait "$mount_pid" || true
  mount_pid=
}

clean_up() {
  unmount
  redis shutdown nosave || true
  rm -rf --one-file-system "$work"
}
trap clean_up EXIT

await() {
  for _ in {1..3000}; do
    "$@" &>/dev/null && return
    sleep 0.1
  done
  die "'$*' still fails after five minutes"
}

# /tree holds folders of 100 folders of 100 files. Each file is one block of 4 KiB, a sparse object.
generate() {
  local chunks=$data/objects/scale/chunks
  mkdir -p "$chunks"
  awk -v files="$files" -v bucket="$data/objects/" '
    function node(name, type, mode, size) {
      printf "\"%s\":{\"attr\":{\"inode\":%d,\"type\":\"%s\",\"mode\":%d,", name, ++inode, type, mode
      printf "\"uid\":0,\"gid\":0,\"atime\":1,\"mtime\":1,\"ctime\":1,\"nlink\":1,\"length\":%d},", size
    }
    function folder(name) { node(name, "directory", 493, 0); print "\"entries\":{" }
    BEGIN {
      printf "{\"Setting\":{\"Name\":\"scale\",\"UUID\":\"5ca1e000-0000-4000-8000-000000000000\","
      printf "\"Storage\":\"file\",\"Bucket\":\"%s\",\"BlockSize\":4096,\"Compression\":\"none\",", bucket
      print "\"TrashDays\":1,\"MetaVersion\":1,\"DirStats\":true},\"Counters\":{},"
      folder("FSTree"); folder("tree")
      for (i = 0; i < files; i++) {
        if (i) print (i % 100 ? "," : i % 10000 ? "}}," : "}}}},")
        if (i % 10000 == 0) folder("group-" i / 10000)
        if (i % 100 == 0) folder("folder-" i / 100)
        node("file-" i, "regular", 420, 4096)
        printf "\"chunks\":[{\"index\":0,\"slices\":[{\"id\":%d,\"size\":4096,\"len\":4096}]}]}", i + 1
      }
      print "}}}}}}}}}"
    }' >"$data/unfinished.json"
  (
    cd "$chunks"
    seq 0 1000 "$files" | awk '{ print int($1 / 1e6) "/" int($1 / 1e3) }' | xargs mkdir -p
    seq "$files" | awk '{ print int($1 / 1e6) "/" int($1 / 1e3) "/" $1 "_0_4096" }' | xargs truncate -s 4096
  )
  mv "$data/unfinished.json" "$data/volume.json"
}

family() {
  local children child
  echo "$1"
  children=$(cat /proc/"$1"/task/*/children 2>/dev/null) || true
  for child in $children; do family "$child"; done
}

# Redis's CPU seconds, the mount's CPU seconds, and the mount's peak KiB.
servers() {
  local pid
  {
    redis info cpu | awk -F: '/^used_cpu_(sys|user):/ { print $2 + 0, 0, 0 }'
    for pid in ${mount_pid:+$(family "$mount_pid")}; do
      awk '{ print 0, ($14 + $15) / 100, 0 }' "/proc/$pid/stat"
      awk '/^VmHWM/ { print 0, 0, $2 }' "/proc/$pid/status"
    done
  } | awk '{ r += $1; c += $2; m += $3 } END { print r, c, m }'
}

measure() {
  local name=$1 before
  shift
  before=$(servers)
  quietly /usr/bin/time -o "$work/time" -f '%e %U %S %M' "$client" "$@" <<<yes
  echo "$(<"$work/time") $before $(servers)" | awk -v name="$name" -v client="${client##*/}" '{
    printf "| %s | %s | %.1f | %.1f | %.1f | %d |\n", name, client, $1, $2 + $3 + $9 - $6, $8 - $5, ($4 + $10) / 1024
  }'
}

measure_mounted() {
  "$client" mount --no-usage-report --backup-meta=0 --cache-size=0 "$url" "$work/mnt" &>"$work/mount.log" &
  mount_pid=$!
  await test -d "$work/mnt/tree"
  measure "$@"
  unmount
}

redis-server --port 0 --unixsocket "$work/redis.sock" --dir "$work" --save '' --daemonize yes \
  --pidfile "$work/redis.pid" >/dev/null
await redis ping
mkdir "$work/mnt"
[ -f "$data/volume.json" ] || generate
# Or the first client would pay for reading the disk.
du -s "$data" >/dev/null
cksum "$data/volume.json" >/dev/null
echo '| Command | Client | Seconds | Client CPU, s | Redis CPU, s | Peak MiB |'
echo '|---|---|---|---|---|---|'
for command in load $commands; do
  for client in "$DIST/bin/jfs" ${JUICEFS_BIN:+"$JUICEFS_BIN"}; do
    copy=$work/mnt/copy-${client##*/}
    case $command in
      load) redis flushall >/dev/null && measure load load "$url" "$data/volume.json" ;;
      dump) measure dump dump --fast "$url" "$work/dump.json" ;;
      fsck | gc) measure "$command" "$command" "$url" ;;
      summary) measure_mounted summary summary "$work/mnt/tree" ;;
      strict) measure_mounted 'summary --strict' summary --strict "$work/mnt/tree" ;;
      clone) measure_mounted clone clone "$work/mnt/tree" "$copy" ;;
      rmr) measure_mounted rmr rmr "$copy" ;;
      *) die "no command '$command' to measure" ;;
    esac
  done
done
