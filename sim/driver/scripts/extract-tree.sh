#!/bin/bash
# Usage: extract-tree.sh TARBALL FOLDER [EXTRA_PATH...]
# Unpacks the parts of a Linux tarball that the drivers and the kernel's PMU selftests need. FOLDER is
# replaced, and appears only once it is complete.
set -euo pipefail
export LC_ALL=C XZ_DEFAULTS=-T0

wanted=(
    Makefile
    arch/powerpc/{include,kernel/pmc.c,lib,perf,platforms/pseries/vphn.c}
    arch/x86/{include,events,lib/{insn.c,inat.c,x86-opcode-map.txt},tools/gen-insn-attr-x86.awk}
    include/{asm-generic,vdso,uapi/asm-generic,'linux/*.h','uapi/linux/*.h'}
    kernel/events
    tools/build/Build.include
    tools/perf/pmu-events/arch/powerpc
    tools/scripts
    tools/testing/selftests/{lib.mk,'*.h',powerpc}
    "${@:3}"
)

scratch=$(mktemp -d -- "$2.XXXXXX")
trap 'rm -rf -- "$scratch"' EXIT
mkdir "$scratch/files"

# A tarball may or may not have a top folder, so some of these patterns are sure to match nothing.
tar --extract --force-local --file "$1" --directory "$scratch/files" --no-same-owner --touch \
    --wildcards --no-wildcards-match-slash -- "${wanted[@]}" "${wanted[@]/#/*/}" "${wanted[@]/#/./*/}" \
    2>"$scratch/errors" || true
if grep -v -e 'Not found in archive$' -e 'due to previous errors$' "$scratch/errors" >&2; then
    exit 1
fi

for top in "$scratch/files" "$scratch/files"/*; do
    if [[ -f $top/Makefile && -d $top/arch ]]; then
        rm -rf -- "$2"
        mv -T -- "$top" "$2"
        touch -- "$2"
        exit 0
    fi
done
echo "it holds no Linux source tree" >&2
exit 1
