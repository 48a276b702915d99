#!/bin/bash
# Usage: cached-module.sh KIND TREE_OR_TARBALL [SHIM_INCLUDE]
# Prints a folder that holds module.so and pmu-events/, and builds it first unless the cache has one that was
# made from the same files.
set -euo pipefail
shopt -s nullglob
export LC_ALL=C
unset CDPATH

kind=$1
tree=$(realpath -- "$2")
shim_include=${3:+$(realpath -- "$3")}
scripts=$(realpath -- "$(dirname -- "$0")")
rules=$scripts/..
# shellcheck source=sim/driver/scripts/rules.bash
. "$scripts/rules.bash"
# shellcheck source=sim/driver/scripts/cache.bash
. "$scripts/cache.bash"

entry_parts=(module.so sources.sha256 compiled-lines.txt warnings.txt pmu-events)

unpacked='' fresh=''
if [[ ! -d $tree ]]; then
    unpack "$tree"
    tree=$unpacked
fi

# The key covers what decides which files are read. Each entry under it lists the files that it did read.
describe_inputs() {
    gcc --version
    sum_files "$rules" scripts shim module.h
    sum_files "$tree" Makefile include/linux/perf_event.h
    sum_files "$tree" "${inputs[@]}"
    [[ -z $shim_include ]] || sha256sum -- "$shim_include"
}
key=$cache/$kind-$(describe_inputs | digest)
lock "$key"
[[ -d $key ]] || rm -f -- "$key"
mkdir -p -- "$key"

for sums in "$key"/*/sources.sha256; do
    entry=${sums%/*}
    if ! is_whole "$entry" "${entry_parts[@]}"; then
        rm -rf -- "$entry"
    elif (cd -- "$tree" && sha256sum --check --status "$sums" 2>/dev/null); then
        ln -sfn -- "$tree" "$entry/linux"
        echo "$entry"
        exit 0
    fi
done

# Damage to an unpacked tarball looks like a change of the tree, so it is looked for only here.
if [[ $unpacked && ! $fresh ]] && ! is_whole "$unpacked" "${tree_parts[@]}"; then
    rm -f -- "$unpacked/seal"
    exec bash "$0" "$@" 9>&-
fi

entry=$(mktemp -d -- "$key/XXXXXX")
trap 'rm -rf -- "$entry"' EXIT
[[ -z $events || ! -d $tree/$events ]] || cp -rL -- "$tree/$events" "$entry/pmu-events"
bash "$scripts/build-module.sh" "$kind" "$tree" "$entry" "$shim_include"
seal "$entry" "${entry_parts[@]}"
trap - EXIT
echo "$entry"
