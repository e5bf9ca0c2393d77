#!/usr/bin/env bash
. scripts/common.sh
need_jdk
need_helm
need_debian shellcheck

step "Checking shell scripts"
grep -rlE '^#(!.*sh$| shellcheck)' dev .ci scripts packaging/{bin,libexec} e2e/lab e2e/src examples deploy | xargs shellcheck -x

step "Checking the chart and the manifests rendered from it"
helm lint --strict --quiet charts/jfs-csi
rm -rf target/manifests
scripts/manifests.sh target/manifests
diff -ru deploy/manifests target/manifests || die "deploy/manifests differs from the chart; run './dev manifests'"

step "Checking Java with Spotless, Error Prone and NullAway"
# The compiler skips classes that are up to date, even if a quick build made them unchecked.
rm -rf ./*/target/{classes,test-classes,maven-status}
maven test-compile | { grep -E '^\[(WARNING|ERROR)\]' || true; } # -q would hide the warnings
