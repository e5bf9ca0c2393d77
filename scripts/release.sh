#!/usr/bin/env bash
# Builds everything and packs it into target/release.
. scripts/common.sh
need_jdk
need_helm
need_debian jq
scripts/build.sh

version=$(version)
platform=linux-$(dpkg --print-architecture)
out=target/release
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The chart in the checkout names the image jfs-csi:dev; the packaged one names this version's.
pack_chart() {
  cp -r charts/jfs-csi "$work/chart"
  sed -i "s/^  tag: dev$/  tag: $version/" "$work/chart/values.yaml"
  quietly helm package "$work/chart" --version "$version" --app-version "$version" --destination $out
  scripts/manifests.sh "$work" "$out/jfs-csi-$version.tgz"
  mv "$work/jfs-csi.yaml" "$out/jfs-csi-$version.yaml"
}

# The jars keep the time that the AOT caches expect, and the doctor needs the controller's.
pack_client() {
  (cd "$DIST" && ls -d LICENSE runtime libexec bin/{jfs,kubectl-jfs,mount.jfs} lib/{{mount-pod,csi-controller}.classpath,{jfs,worker}.aot} &&
    sort -u lib/{mount-pod,csi-controller}.classpath | sed 's:^:lib/:') >"$work/client"
  tar -C "$DIST" -T "$work/client" --sort=name --owner=0 --group=0 --numeric-owner --mtime=@1 \
    --transform "s:^:jfs-$version/:S" -I 'gzip -n -3' -cf "$out/jfs-$version-$platform.tar.gz"
}

# Maven knows the jars. The runtime and the image's base come from this machine.
write_sbom() {
  quietly maven -Dquick org.cyclonedx:cyclonedx-maven-plugin:makeAggregateBom
  {
    sed -n 's/^JAVA_VERSION="\(.*\)"/generic openjdk \1/p' "$DIST/runtime/release"
    dpkg-query -W -f "deb/$(sed -n 's/^ID=//p' /etc/os-release) \${Package} \${Version}\n" \
      busybox-static ca-certificates libc6 libgcc-s1 libstdc++6 zlib1g
  } | jq -Rn --slurpfile bom target/bom.json '$bom[0] | .components += [inputs / " " |
    {type: "library", name: .[1], version: .[2], purl: @uri "pkg:\(.[0])/\(.[1])@\(.[2])" | sub("%2F"; "/")}]' \
    >"$out/jfs-csi-$version.cdx.json"
}

step "Packing $out"
rm -rf $out
mkdir $out
cp target/image.tar "$out/jfs-csi-$version-image-$platform.tar"
pack_chart
pack_client
write_sbom
(cd $out && sha256sum jfs-* >SHA256SUMS && ls)
