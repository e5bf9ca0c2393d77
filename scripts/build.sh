#!/usr/bin/env bash
. scripts/common.sh
scripts/dist.sh
scripts/image.sh
