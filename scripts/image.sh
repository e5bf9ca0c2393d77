#!/usr/bin/env bash
# Puts target/dist on a small base made of this machine's own files, as target/image.tar.
. scripts/common.sh
. e2e/lab/image-archive.sh
need_jdk
need_debian busybox-static ca-certificates

# The system libraries that the runtime links, and those that native code in the jars opens later.
system_libraries() {
  { ldd "$DIST"/runtime/bin/java "$DIST"/runtime/lib/{,server/}*.so 2>/dev/null || true; } |
    awk '/^\t/ { print ($2 == "=>" ? $3 : $1) }' | grep -E '^/(usr/)?lib(64)?/' | grep -v /jvm/
  /sbin/ldconfig -p | awk '$1 ~ /^lib(stdc\+\+\.so\.6|gcc_s\.so\.1|z\.so\.1|resolv\.so\.2|nss_(dns|files)\.so\.2)$/ { print $NF }'
}

assemble_base() {
  local root=target/image-base file
  rm -rf "$root"
  add_busybox "$root"
  for file in $(system_libraries | sort -u) /etc/ssl/certs/ca-certificates.crt /usr/lib/locale/C.[uU]*; do
    cp -rL --parents "$file" "$root"
  done
  mkdir -p "$root"/{root,run,sbin,usr/local/bin,var/log}
  printf 'root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n' >"$root/etc/passwd"
  printf 'root:x:0:\nnogroup:x:65534:\n' >"$root/etc/group"
  echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
  image_archive jfs-csi-base:local "$root" '"Cmd":["sh"]' >target/image-base.tar
  rm -r "$root"
}

step "Building the image jfs-csi:dev"
assemble_base
mkdir -p packaging/target/classes # Jib asks for it, though this project has no classes
maven -q -f packaging/pom.xml jib:buildTar "-Djib.to.tags=$(version)" -Djib.disableUpdateChecks=true -Djib.console=plain
