#!/bin/bash
# Usage: build-vdso.sh SOURCE LINKER_SCRIPT COMPILER [FLAG...]
# Prints the vDSO's bytes as the initialiser of an array.
set -euo pipefail

image=$(mktemp)
trap 'rm -f "$image"' EXIT
"${@:3}" -shared -nostdlib -s -o "$image" "$1" -T "$2" \
    -Wl,-soname=linux-vdso64.so.1,--hash-style=sysv,--eh-frame-hdr,--build-id=none,-z,max-page-size=4096
od -An -v -tu1 "$image" | sed -E 's/[0-9]+/&,/g'
