#!/usr/bin/env bash
. scripts/common.sh
scripts/assemble.sh
scripts/train.sh
