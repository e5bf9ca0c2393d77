#!/usr/bin/env bash
. scripts/common.sh
case ${1:-dist} in
  client) scripts/assemble.sh mount-pod ;;
  dist) scripts/assemble.sh ;;
  image) scripts/assemble.sh && scripts/image.sh ;;
  *) die "quick builds client, dist or image, not '$1'" ;;
esac
