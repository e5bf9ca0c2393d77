#!/usr/bin/env bash
# Trains the AOT caches of target/dist.
. scripts/common.sh

step "Training the start-up cache"
JFS_AOT_RECORD=$DIST/lib quietly "$DIST/bin/jfs" --help
JFS_AOT_CREATE=$DIST/lib quietly "$DIST/libexec/launch" jfs
rm "$DIST"/lib/*.aotconf
