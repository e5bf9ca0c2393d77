#!/usr/bin/env bash
# Runs lint, the release build and every test. Arguments go to Maven.
. scripts/common.sh
need_jdk
need_test_tools

# Prints the totals of all modules, and fails unless tests ran and none failed.
summarize() {
  find . -path '*/target/surefire-reports/TEST-*.xml' -exec cat {} + | awk '
    /<testcase / { run++ } /<(failure|error)[ >\/]/ { failed++ } /<skipped[ >\/]/ { skipped++ }
    END { printf "\n%d passed, %d failed, %d skipped\n", run - failed - skipped, failed, skipped; exit failed || !run }'
}

scripts/lint.sh
scripts/release.sh

step "Running the tests"
rm -rf ./*/target/surefire-reports
quietly maven -Dquick test-compile
tests=("${MVN:-mvn}" -B --no-transfer-progress -Dquick -Dcompiled test -Dmaven.test.failure.ignore
  "-Dchart=$PWD/target/release/jfs-csi-$(version).tgz")
status=0
if (($#)); then
  "${tests[@]}" "$@" || status=$?
else
  # The cluster's tests mostly wait, so they run beside the others.
  "${tests[@]}" '-Dtest=**/e2e/cluster/*Test' -DtempDir=surefire-cluster >target/cluster-tests.log 2>&1 &
  # A pod's copy of a mount would keep its client from ending at an unmount.
  unshare --mount --propagation private "${tests[@]}" '-Dtest=**/*Test,!**/e2e/cluster/*' || status=$?
  wait $! || status=$?
  cat target/cluster-tests.log
fi
summarize
exit "$status"
