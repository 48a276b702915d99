#!/bin/bash
# Usage: tests/bench/speed.sh [ITERATIONS [RUNS]]
# Measures pmusim on sprintf-rand for both ISAs, beside callgrind on the x86-64 build of the same source.
# The default is about 200 million instructions. Each time is the least wall-clock time of RUNS runs
# (default 3), so keep the machine idle. It needs Debian's valgrind and time. BUILD names the build folder.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

iterations=${1:-235000}
runs=${2:-3}
build=${BUILD:-$(dirname "$(realpath "$0")")/../../build}
pmusim=$build/pmusim
workloads=$build/traces/workloads

if ! [[ $iterations =~ ^[1-9][0-9]*$ && $runs =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 [ITERATIONS [RUNS]]" >&2
    exit 2
fi
for tool in "$pmusim" valgrind /usr/bin/time; do
    if ! command -v "$tool" >/dev/null; then
        echo "$0: $tool is missing; run ./build.sh, and install the packages valgrind and time" >&2
        exit 1
    fi
done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

quietly() {
    "$@" >"$scratch/log" 2>&1 || {
        echo "$0: failed: $*" >&2
        cat "$scratch/log" >&2
        exit 1
    }
}

# measure RUNS COMMAND...: sets `microseconds` to the least time and `kilobytes` to the last peak of memory.
measure() {
    local count=$1 start elapsed
    shift
    microseconds=0
    while ((count--)); do
        start=${EPOCHREALTIME/./}
        quietly /usr/bin/time -f %M -o "$scratch/memory" "$@"
        elapsed=$((${EPOCHREALTIME/./} - start))
        ((microseconds && microseconds < elapsed)) || microseconds=$elapsed
    done
    kilobytes=$(<"$scratch/memory")
}

measure_record() {
    measure "$1" "$pmusim" record -o "$scratch/perf.data" "${@:2}"
}

quotient() {
    awk -v a="$1" -v b="$2" -v digits="${3:-2}" 'BEGIN {printf "%." digits "f", a / b}'
}

# row LABEL REMARK: prints the last measurement.
row() {
    printf '  %-30s %8s s %6d MB   %s\n' "$1" "$(quotient "$microseconds" 1e6 3)" $((kilobytes / 1024)) "$2"
}

count_instructions() {
    quietly "$pmusim" stat --json -e instructions:u -o "$scratch/stat.json" -- "$@"
    grep -o '"value": *[0-9]*' "$scratch/stat.json" | tr -dc 0-9
}

bench_callgrind() {
    measure "$runs" valgrind --tool=callgrind --cache-sim=yes --branch-sim=yes \
        --callgrind-out-file="$scratch/callgrind" "$workloads/sprintf-rand-x86" "$iterations"
    local instructions
    instructions=$(awk '/^summary:/ {print $2}' "$scratch/callgrind")
    callgrind_rate=$(quotient "$instructions" "$microseconds")
    echo "callgrind, x86-64: $instructions instructions"
    row "cache and branch simulation" "$callgrind_rate million instructions/s"
}

# bench_pmusim ISA SUFFIX
bench_pmusim() {
    local program=$workloads/sprintf-rand$2 instructions base rate
    instructions=$(count_instructions "$program" "$iterations")
    echo "pmusim, $1: $instructions instructions"
    measure_record "$runs" -c 100000 -- "$program" "$iterations"
    base=$microseconds
    rate=$(quotient "$instructions" "$base")
    row "record -c 100000" "$rate million instructions/s, $(quotient "$rate" "$callgrind_rate") of callgrind's"

    measure_record "$runs" -c 10000 -- "$program" "$iterations"
    row "10 x the samples (-c 10000)" "$(quotient "$microseconds" "$base") x the time"
    measure_record "$runs" -c 1000 -- "$program" "$iterations"
    row "100 x the samples (-c 1000)" "$(quotient "$microseconds" "$base") x the time"
    if [[ $1 == POWER ]]; then
        measure_record "$runs" -c 100000 -b -- "$program" "$iterations"
        row "branch stacks (-b)" "$(quotient "$microseconds" "$base") x the time"
    fi
    measure_record 1 -c 100000 -- "$program" $((10 * iterations))
    row "10 x the instructions" "$(quotient "$microseconds" "$base") x the time"
    measure_record "$runs" -- "$workloads/count-loop$2" 1
    row "a trivial program" "start to end"
}

bench_callgrind
bench_pmusim POWER ""
bench_pmusim x86-64 -x86
