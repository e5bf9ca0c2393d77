#!/usr/bin/env bash
# assemble.sh [MODULE...]: compiles the programs and lays them out in target/dist with a Java runtime.
. scripts/common.sh
need_jdk

(($#)) || set -- mount-pod csi-controller csi-node

JAVA_MODULES=java.base,java.logging,java.management,java.naming,java.net.http,java.security.jgss,java.security.sasl
JAVA_MODULES+=,java.sql,java.transaction.xa,java.xml,jdk.httpserver,jdk.jfr,jdk.management,jdk.naming.dns,jdk.net
JAVA_MODULES+=,jdk.security.auth,jdk.unsupported

# Linking takes longer than compiling, so a runtime is kept for each JDK and list of modules.
add_runtime() {
  local kept
  kept=${XDG_CACHE_HOME:-$HOME/.cache}/jfs-csi/runtime-$(cat "$JAVA_HOME/release" - <<<"$JAVA_MODULES" | sha256sum | cut -c-12)
  if [[ ! -d $kept ]]; then
    step "Linking the Java runtime"
    quietly jlink --add-modules "$JAVA_MODULES" --no-header-files --no-man-pages --generate-cds-archive --output "$kept.$$"
    rm -f "$kept.$$"/lib/server/*_{nocoops,coh}.jsa
    mv -T "$kept.$$" "$kept" 2>/dev/null || rm -r "$kept.$$" # another build was first
  fi
  cp -al "$kept" "$DIST/runtime" 2>/dev/null || cp -aT --remove-destination "$kept" "$DIST/runtime"
}

# Copies the module's jars, and lists them in class path order for the launcher.
add_program() {
  local module=$1 jar jars
  IFS=: read -ra jars <<<"$(<"$module/target/runtime.classpath")"
  for jar in "$module/target/$module-$(version).jar" "${jars[@]}"; do
    [[ -e $DIST/lib/${jar##*/} ]] || cp "$jar" "$DIST/lib/"
    echo "${jar##*/}"
  done >"$DIST/lib/$module.classpath"
}

step "Compiling $*"
maven -q -Dquick -Dmaven.test.skip -pl "$(IFS=,; echo "$*")" -am package dependency:build-classpath \
  -DincludeScope=runtime -Dmdep.outputFile=target/runtime.classpath
rm -rf "$DIST"
mkdir -p "$DIST/lib"
cp -r packaging/bin packaging/libexec LICENSE "$DIST/"
for module; do add_program "$module"; done
java mount-pod/src/main/java/io/jfscsi/mount/packaging/RaiseClassVersion.java "$DIST"/lib/picocli-*.jar
# An AOT cache holds only while the jars keep their times, and Jib gives every file this one.
touch -d @1 "$DIST"/lib/*.jar
add_runtime
