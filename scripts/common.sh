# shellcheck shell=bash
# Sourced by every script, which runs from the top of the checkout.
set -euo pipefail
shopt -s inherit_errexit 2>/dev/null || true

export LAB_TOOLS=${LAB_TOOLS:-/var/tmp/jfs-lab-tools}
export PATH=$LAB_TOOLS/bin:$PATH
export DIST=$PWD/target/dist

step() { printf '\n==> %s\n' "$*"; }

die() {
  echo "dev: $*" >&2
  exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || die "'$*' failed:"$'\n'"$(tail -n 40 <<<"$output")"
}

maven() { "${MVN:-mvn}" -B --no-transfer-progress "$@"; }

version() { sed -n 's:^  <version>\(.*\)</version>:\1:p' pom.xml; }

# shellcheck source=scripts/install.sh
. scripts/install.sh
