# shellcheck shell=bash
# Makes image archives with no container engine and no registry.

# add_busybox ROOT: a shell and the usual commands, from Debian's static busybox.
add_busybox() {
  local applet
  mkdir -p "$1/bin"
  install -d -m 1777 "$1/tmp"
  cp /bin/busybox "$1/bin/"
  for applet in $(/bin/busybox --list); do [[ $applet == busybox ]] || ln -s busybox "$1/bin/$applet"; done
}

# image_archive NAME ROOT COMMAND-AS-JSON: prints an archive of one layer, the folder ROOT.
image_archive() {
  local dir tar=(tar --sort=name --mtime=@1 --owner=0 --group=0 --numeric-owner)
  dir=$(mktemp -d)
  "${tar[@]}" -C "$2" -cf "$dir/layer.tar" .
  printf '{"architecture":"%s","os":"linux","config":{"Env":["PATH=/bin"],%s},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
    "$(dpkg --print-architecture)" "$3" "$(sha256sum <"$dir/layer.tar" | cut -d' ' -f1)" >"$dir/config.json"
  printf '[{"Config":"config.json","RepoTags":["%s"],"Layers":["layer.tar"]}]' "$1" >"$dir/manifest.json"
  "${tar[@]}" -C "$dir" -c manifest.json config.json layer.tar
  rm -r "$dir"
}
