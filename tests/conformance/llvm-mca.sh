#!/bin/bash
# Usage: tests/conformance/llvm-mca.sh
# Prints a Markdown table of cycles per iteration on small loops: pmusim's beside llvm-mca's.
# Each figure is the difference of a long and a short run, which cancels the start and the loop's exit.
# It needs Debian's llvm. BUILD names the build folder.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

here=$(dirname "$(realpath "$0")")
pmusim=${BUILD:-$here/../../build}/pmusim
short=200 long=400
repeats=100 # as in the sources
declare -A compilers=([power9]=powerpc64le-linux-gnu-gcc [zen3]=gcc)
declare -A targets=([power9]=powerpc64le [zen3]=x86_64)
declare -A llvm_names=([power9]=pwr9 [zen3]=znver3)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Both take CPU LOOP ITERATIONS, and print cycles.
simulate() {
    "${compilers[$1]}" -static -nostdlib -no-pie -DLOOP="loop_$2" -DTRIPS="$3" "$here/llvm-mca/$1.S" -o "$scratch/loop"
    "$pmusim" stat --cpu "$1" --set kernel.hz=0 -e cycles:u --json -o - -- "$scratch/loop" |
        sed -n 's/.*"truth": \([0-9]*\).*/\1/p'
}

analyse() {
    "${compilers[$1]}" -E -P -DANALYSE -DLOOP="loop_$2" "$here/llvm-mca/$1.S" |
        llvm-mca -mtriple="${targets[$1]}" -mcpu="${llvm_names[$1]}" -iterations="$3" --all-views=false --summary-view |
        awk '/^Total Cycles:/ {print $3}'
}

echo '| Loop | POWER9 | llvm-mca | Difference | Zen3 | llvm-mca | Difference |'
echo '|---|--:|--:|--:|--:|--:|--:|'
sed -n 's/^\.macro loop_//p' "$here/llvm-mca/power9.S" | while read -r loop; do
    printf '| %s |' "${loop//_/ }"
    for cpu in power9 zen3; do
        ours=$(($(simulate $cpu "$loop" $long) - $(simulate $cpu "$loop" $short)))
        theirs=$(($(analyse $cpu "$loop" $long) - $(analyse $cpu "$loop" $short)))
        awk -v ours="$ours" -v theirs="$theirs" -v iterations=$((long - short)) -v repeats=$repeats 'BEGIN {
            ours /= iterations * repeats
            theirs /= iterations
            printf " %.2f | %.2f | %+d%% |", ours, theirs, sprintf("%.0f", 100 * (ours / theirs - 1))
        }'
    done
    echo
done
