#!/usr/bin/env bash
# Builds the client as it is released, and runs the benchmark. Arguments go to it.
. scripts/common.sh
need_jdk
need_root "mounting"
need_fuse
need_servers
need_debian fio git postgresql rsync sqlite3

scripts/dist.sh
quietly maven -Dquick -pl e2e -am test-compile dependency:build-classpath -Dmdep.outputFile=target/test.classpath
step "Measuring"
cd e2e
AWS_EC2_METADATA_DISABLED=true exec java -XX:+UseSerialGC -cp "target/test-classes:$(<target/test.classpath)" \
  io.jfscsi.e2e.bench.Bench "$@"
