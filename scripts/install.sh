# shellcheck shell=bash
# Each need_* function installs what is missing, or says why it cannot and what to do.

need_linux() {
  [[ $(uname -s) == Linux ]] || die "this needs Linux; run it in a Linux virtual machine"
}

need_root() {
  ((EUID == 0)) || die "$1 needs root; run it again with 'sudo -E env PATH=\"\$PATH\" ./dev ...'"
}

need_fuse() {
  [[ -c /dev/fuse ]] || die "there is no /dev/fuse; run 'modprobe fuse', or pass that device to this container"
}

# need_debian PACKAGE...
need_debian() {
  local package missing=()
  command -v apt-get >/dev/null || die "there is no apt-get; use Debian or Ubuntu, where this installs: $*"
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  need_root "installing ${missing[*]}"
  step "Installing ${missing[*]}"
  quietly apt-get update
  DEBIAN_FRONTEND=noninteractive quietly apt-get -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "${missing[@]}"
}

# need_conda PREFIX PROGRAM PACKAGE...: installs the packages unless PREFIX has the program.
need_conda() {
  local prefix=$1 program=$2 verb=create
  shift 2
  [[ ! -x $prefix/bin/$program ]] || return 0
  command -v micromamba >/dev/null ||
    die "installing $* needs micromamba; see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  [[ ! -d $prefix/conda-meta ]] || verb=install
  step "Installing $* from conda-forge"
  quietly micromamba "$verb" -y -p "$prefix" -c conda-forge "$@"
}

# need_compiler PROGRAM PACKAGE: takes the one on PATH, or else conda-forge's.
need_compiler() {
  command -v "$1" >/dev/null && return
  need_conda "$LAB_TOOLS-$2" "$1" "$2"
  PATH=$LAB_TOOLS-$2/bin:$PATH
}

find_jdk() {
  local home conda=$LAB_TOOLS-jdk/lib/jvm
  for home in "${JAVA_HOME:-}" /usr/lib/jvm/* /opt/java/* "$HOME"/.sdkman/candidates/java/* "$conda"; do
    if [[ -x $home/bin/jlink ]] && grep -qs '^JAVA_VERSION="25[."]' "$home/release"; then
      export JAVA_HOME=$home PATH=$home/bin:$PATH
      return
    fi
  done
  return 1
}

need_jdk() {
  need_linux
  find_jdk || { need_conda "$LAB_TOOLS-jdk" java openjdk=25 && find_jdk; } || die "found no JDK 25; set JAVA_HOME to one"
  command -v "${MVN:-mvn}" >/dev/null || need_debian maven
}

need_helm() { need_conda "$LAB_TOOLS" helm kubernetes-helm; }

need_servers() {
  need_debian redis-server fuse3
  need_conda "$LAB_TOOLS" minio minio-server
}

need_kubernetes() {
  need_conda "$LAB_TOOLS" kubelet kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34 etcd
}

need_cluster() {
  need_linux
  need_root "the cluster"
  need_fuse
  need_servers
  need_helm
  need_debian containerd runc containernetworking-plugins busybox-static catatonit iproute2 iptables openssl procps
  need_kubernetes
  [[ -d $LAB_TOOLS/images && -x $LAB_TOOLS/bin/csi-sanity ]] && return
  need_compiler go go
  step "Compiling the CSI sidecars (once; about five minutes)"
  quietly e2e/lab/build-images
}

# need_crate NAME VERSION
need_crate() {
  [[ ! -x $LAB_TOOLS/bin/$1 ]] || return 0
  need_debian gcc libc6-dev libacl1-dev
  need_compiler cargo rust
  step "Compiling $1"
  quietly cargo install --locked --root "$LAB_TOOLS" "$1@$2"
}

need_test_tools() {
  need_cluster
  need_debian acl attr curl e2fsprogs fio git libfuse2 mariadb-server postgresql prometheus rsync sqlite3 xfsprogs
  need_crate pjdfstest 0.2.2
  need_crate fsx 0.3.2
}
