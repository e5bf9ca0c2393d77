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
status=0
maven -Dquick test -Dmaven.test.failure.ignore "-Dchart=$PWD/target/release/jfs-csi-$(version).tgz" "$@" || status=$?
summarize
exit "$status"
