#!/bin/bash
# Usage: tests/bench/speed.sh [--short] [ITERATIONS [RUNS]]
# Measures pmusim on sprintf-rand for both ISAs, and on the host's python3 and cc1, each beside callgrind.
# By default sprintf-rand runs about 200 million instructions, and the others' work goes with ITERATIONS too.
# Each time is the least wall-clock time of RUNS runs (default 3), so keep the machine idle. --short makes one
# run of each, and leaves out the rows that vary the period and the length.
# It needs Debian's valgrind, time, python3 and gcc. BUILD names the build folder.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

short=0
if [[ ${1:-} == --short ]]; then
    short=1
    shift
fi
iterations=${1:-235000}
runs=${2:-$((short ? 1 : 3))}
build=${BUILD:-$(dirname "$(realpath "$0")")/../../build}
pmusim=$build/pmusim
workloads=$build/traces/workloads
python=/usr/bin/python3

if ! [[ $iterations =~ ^[1-9][0-9]*$ && $runs =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 [--short] [ITERATIONS [RUNS]]" >&2
    exit 2
fi
for tool in "$pmusim" valgrind /usr/bin/time "$python" gcc; do
    if ! command -v "$tool" >/dev/null; then
        echo "$0: $tool is missing; run ./build.sh, and install the packages valgrind, time and python3" >&2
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

# bench_callgrind LABEL PROGRAM ARG...: sets `callgrind_rate`.
bench_callgrind() {
    measure "$runs" valgrind --tool=callgrind --cache-sim=yes --branch-sim=yes \
        --callgrind-out-file="$scratch/callgrind" "${@:2}"
    local instructions
    instructions=$(awk '/^summary:/ {print $2}' "$scratch/callgrind")
    callgrind_rate=$(quotient "$instructions" "$microseconds")
    echo "callgrind, $1: $instructions instructions"
    row "cache and branch simulation" "$callgrind_rate million instructions/s"
}

# bench_record LABEL PROGRAM ARG...: sets `rate`, and `base` to the time.
bench_record() {
    local instructions
    instructions=$(count_instructions "${@:2}")
    echo "pmusim, $1: $instructions instructions"
    measure_record "$runs" -c 100000 -- "${@:2}"
    base=$microseconds
    rate=$(quotient "$instructions" "$base")
    row "record -c 100000" "$rate million instructions/s, $(quotient "$rate" "$callgrind_rate") of callgrind's"
    measure "$runs" "$pmusim" skew -c 100000 -o "$scratch/skew" -- "${@:2}"
    relative_row "skew -c 100000"
}

relative_row() {
    row "$1" "$(quotient "$microseconds" "$base") x the time"
}

# bench_small ISA SUFFIX
bench_small() {
    local program=$workloads/sprintf-rand$2
    bench_record "$1" "$program" "$iterations"
    if ((!short)); then
        measure_record "$runs" -c 10000 -- "$program" "$iterations"
        relative_row "10 x the samples (-c 10000)"
        measure_record "$runs" -c 1000 -- "$program" "$iterations"
        relative_row "100 x the samples (-c 1000)"
        if [[ $1 == POWER ]]; then
            measure_record "$runs" -c 100000 -b -- "$program" "$iterations"
            relative_row "branch stacks (-b)"
        fi
        measure_record 1 -c 100000 -- "$program" $((10 * iterations))
        relative_row "10 x the instructions"
    fi
    measure_record $((5 * runs)) -- "$workloads/count-loop$2" 1
    row "a trivial program" "start to end"
}

# bench_large LABEL PROGRAM ARG...
bench_large() {
    bench_callgrind "$@"
    bench_record "$@"
    echo "  record runs at $(quotient "$rate" "$small_rate") of its rate on sprintf-rand"
}

python_source() {
    cat <<PYTHON
counts = {}
for number in range($((iterations / 2))):
    word = str(number * 7919 % 1009)
    counts[word] = counts.get(word, 0) + len(word)
print(sorted(counts.items())[0])
PYTHON
}

c_source() {
    local number
    for ((number = 0; number <= iterations / 40000; number++)); do
        cat <<C
long function$number(long *values, int count, long key)
{
    long sum = $number;
    for (int index = 0; index < count; index++) {
        if (values[index] % $((number + 3)) == key)
            values[index] = sum ^ key;
        else
            sum += values[index] * index >> $((number % 7));
    }
    return sum;
}
C
    done
}

bench_callgrind x86-64 "$workloads/sprintf-rand-x86" "$iterations"
bench_small POWER ""
bench_small x86-64 -x86
small_rate=$rate

python_source >"$scratch/words.py"
bench_large python3 "$python" -I -S "$scratch/words.py"
c_source >"$scratch/loops.c"
bench_large cc1 "$(gcc -print-prog-name=cc1)" -quiet -nostdinc -O2 "$scratch/loops.c" -o /dev/null
