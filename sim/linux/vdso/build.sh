#!/bin/bash
# Usage: build.sh IMAGE INITIALISER VERSION SOURCE COMPILER [FLAG...]
# Links a vDSO, and writes its bytes as the initialiser of an array too.
set -euo pipefail

image=$1 initialiser=$2 version=$3 source=$4
here=$(dirname "$0")
# From the sources, so that perf.data does not change with the linker.
id=$({ basename "$image" && cat "$source" "$here/layout.h" "$here/vdso.ld"; } | sha1sum | cut -c1-40)
echo "$version { global: *; };" >"$image.versions"
"${@:5}" -shared -nostdlib -s -o "$image" "$source" -T "$here/vdso.ld" \
    "-Wl,--version-script=$image.versions,--build-id=0x$id" \
    -Wl,--hash-style=both,--eh-frame-hdr,-z,max-page-size=4096,-z,noseparate-code
od -An -v -tu1 "$image" | sed -E 's/[0-9]+/&,/g' >"$initialiser"
