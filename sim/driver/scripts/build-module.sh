#!/bin/bash
# Usage: build-module.sh KIND TREE FOLDER [SHIM_INCLUDE]
# Compiles a PMU driver from a Linux tree. FOLDER receives module.so; sources.sha256, the sums of the
# files that were read; compiled-lines.txt; and warnings.txt. Its links `linux` and `shim` let a debugger find
# the sources. With KEEP_OBJECTS=1, the next build there compiles only the files whose objects were deleted.
set -euo pipefail
export LC_ALL=C

# shellcheck disable=SC2034 # the rules read it
kind=$1
tree=$(realpath -- "$2")
rules=$(realpath -- "$(dirname -- "$0")/..")
shim_include=${4:+$(realpath -- "$4")}

# shellcheck source=sim/driver/scripts/rules.bash
. "$rules/scripts/rules.bash"

for file in Makefile "$driver/Makefile" include/linux/perf_event.h; do
    if [[ ! -f $tree/$file ]]; then
        echo "it has no $file, so it is not the top of a Linux source tree" >&2
        exit 1
    fi
done

# Working through links keeps every path short, relative and free of odd characters.
mkdir -p -- "$3"
cd -- "$3"
rm -rf overlay objects/error
[[ ${KEEP_OBJECTS:-} ]] || rm -rf objects
mkdir -p objects overlay
ln -sfn -- "$tree" linux
ln -sfn -- "$rules/shim" shim
ln -sf -- "$rules/module.h" overlay/module.h
sed 's|^|overlay/|' shim/empty-headers.txt >objects/empty
xargs dirname <objects/empty | xargs mkdir -p
xargs touch <objects/empty

makefile_value() {
    sed -n "s/^$1 *= *\([-+.[:alnum:]_]*\).*/\1/p" linux/Makefile | head -n 1
}

# Prints 1 if the tree's perf_event.h has the second pattern within five lines after the first.
core_has() {
    grep -A 5 -e "$1" linux/include/linux/perf_event.h | grep -c -m 1 -e "$2" || true
}

major=$(makefile_value VERSION)
minor=$(makefile_value PATCHLEVEL)
release=$major.$minor.$(makefile_value SUBLEVEL)$(makefile_value EXTRAVERSION)

flags=(
    # An optimiser would merge and move lines, and so hide which of them ran.
    -O0 -std=gnu11 -g -fPIC -fvisibility=hidden -Wall -Wno-pointer-sign -Wno-maybe-uninitialized
    -Werror=implicit-function-declaration -Werror=incompatible-pointer-types -Werror=int-conversion
    -fmax-errors=5 -fdiagnostics-plain-output -ftrack-macro-expansion=0
    # The dialect that Linux is written in.
    -fno-strict-aliasing -fno-strict-overflow -fno-delete-null-pointer-checks -funsigned-char
    -ftrivial-auto-var-init=zero
    # The calls that are hidden in inline assembly keep only the general registers, and use the stack.
    -mgeneral-regs-only -mno-red-zone
    # A crash must be traceable to the driver's functions.
    -fno-omit-frame-pointer
    -fdebug-prefix-map=overlay/linux/=linux/ -fmacro-prefix-map=linux/= -fmacro-prefix-map=overlay/linux/=
    -ffreestanding -fbuiltin -nostdinc -isystem "$(gcc -print-file-name=include)"
    "${shims[@]/#/-Ishim/}" -I overlay -iquote shim -I "linux/$arch/include" -I "linux/$arch/include/uapi"
    -I linux/include -I linux/include/uapi -include shim/shim.h
    "-DLINUX_VERSION=$((major * 100 + minor))"
    "-DLINUX_SCHED_TASK_NAMES_TASK=$(core_has '(\*sched_task)' 'struct task_struct.*bool')"
    "-DLINUX_MEM_NA_HAS_LEVEL_NUMBER=$(core_has 'define PERF_MEM_NA' LVLNUM)"
)
driver_flags=(-fsanitize-coverage=trace-pc -fsanitize=bounds-strict -fstack-protector-strong -DSHIM_IN_DRIVER)

# The tree's own Makefile names the files. Those in assembly have stand-ins in the shim.
sources=()
# shellcheck disable=SC2016
objects=$(MAKEFLAGS='' make -s -f "linux/$driver/Makefile" --eval 'list: ; @echo $(obj-y)' "${configuration[@]}" list)
for object in $objects; do
    [[ -f linux/$driver/${object%.o}.S ]] || sources+=("linux/$driver/${object%.o}.c")
done

for hook in "${source_hooks[@]}"; do
    "$hook"
done

# Usage: compile FILE FLAG...
compile() {
    local object=objects/${1//\//-}.o all_flags=("${flags[@]}" "${@:2}" ${shim_include:+-include "$shim_include"})
    [[ ! -f $object ]] || return 0
    [[ $1 == shim/* ]] || gcc "${all_flags[@]}" -E -fdirectives-only -o "$object.i" "$1" 2>/dev/null || true
    {
        gcc "${all_flags[@]}" -MMD -MF "$object.d" -S -o - "$1" | awk -f "$rules/scripts/instrument.awk" |
            as -o "$object"
    } 2>"$object.log" || mv "$object.log" objects/error
}

# Compiles the files in `sources` with the given flags, several at a time, and stops after an error.
compile_sources() {
    local file processors
    processors=$(nproc)
    for file in "${sources[@]}"; do
        (($(jobs -r | wc -l) < processors)) || wait -n || true
        [[ ! -f objects/error ]] || break
        compile "$file" "$@" &
    done
    wait
    [[ -f objects/error ]] || return 0
    sed 's|overlay/linux/|linux/|g' objects/error >&2
    return 1
}

compile_sources "${driver_flags[@]}"
awk -f "$rules/scripts/compiled-lines.awk" objects/*.i | sort >compiled-lines.txt
sed -n 's|^\(overlay/\)\?linux/\(.*: warning: \)|\2|p' objects/*.log | sort -u >warnings.txt

# Only the tree's files count as the driver's source.
cat objects/*linux-*.d | tr -s ' ' '\n' | grep -v -x -F -f objects/empty | sed -n 's|^\(overlay/\)\?linux/||p' |
    grep -v -x -F -e '' "${not_sources[@]/#/-e}" | sort -u | (cd linux && xargs sha256sum) >objects/sums
source_hash=$(sha256sum <objects/sums | cut -d ' ' -f 1)

sources=(shim/core/*.c)
for shim in "${shims[@]}"; do
    sources+=("shim/$shim"/*.c)
done
compile_sources -fno-stack-protector "-DLINUX_RELEASE=\"$release\"" "-DSOURCE_HASH=\"$source_hash\""
gcc -shared -Wl,-z,defs -o module.so objects/*.o

# So that the cache notices a change, add the headers that the extra shim file brought in.
if [[ $shim_include ]]; then
    gcc "${flags[@]}" -H -fsyntax-only -x c "$shim_include" 2>&1 | sed -n 's|^\.\+ \(/.*\)|\1|p' |
        xargs -r -d '\n' sha256sum >>objects/sums
fi
mv objects/sums sources.sha256
[[ ${KEEP_OBJECTS:-} ]] || rm -rf objects overlay
