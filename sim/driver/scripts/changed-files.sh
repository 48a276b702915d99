#!/bin/bash
# Usage: changed-files.sh OLD_TREE NEW_TREE [PATH...]
# Prints the files of PMU code that differ: those that the build rules name, the headers that the shim stands in
# for, and the given ones.
set -euo pipefail
shopt -s nullglob
export LC_ALL=C

rules=$(realpath -- "$(dirname -- "$0")/..")
trees=("$1" "$2")
shift 2

patterns() (
    # shellcheck source=sim/driver/scripts/rules.bash
    . "$rules/scripts/rules.bash"
    printf '%s\n' "${pmu_code[@]}"
    sed "s|.*|include/&\n$arch/include/&|" "$rules/shim/empty-headers.txt"
)

# shellcheck disable=SC2034 # the rules read `kind`
mapfile -t wanted < <(
    sed -n 's/^\[\[ .kind == \([a-z0-9_]*\) .*/\1/p' "$rules"/shim/*/rules.bash | sort -u | while read -r kind; do
        patterns
    done
)

for tree in "${trees[@]}"; do
    (
        cd -- "$tree"
        # shellcheck disable=SC2068
        find -L ${wanted[@]} "$@" -type f \( -name '*.[chS]' -o -name 'Kconfig*' \) 2>/dev/null || true
    )
done | sort -u | while read -r file; do
    [[ ${trees[0]}/$file -ef ${trees[1]}/$file ]] || cmp -s -- "${trees[0]}/$file" "${trees[1]}/$file" || echo "$file"
done
