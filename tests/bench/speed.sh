#!/bin/bash
# Usage: tests/bench/speed.sh [--short] [--only=PART] [ITERATIONS [RUNS]]
# The parts are:
#   programs    sprintf-rand for both ISAs, and the host's python3 and cc1, each beside callgrind
#   builds      the loops of kernels.c built for power10 and x86-64-v3, each beside its baseline build
#   footprints  loops over 50,000 to five million instructions
# By default sprintf-rand runs about 200 million instructions, and the others' work goes with ITERATIONS too.
# Each time is the least wall-clock time of RUNS runs (default 3), so keep the machine idle. --short makes one
# run of each, and leaves out the rows that vary the period and the length.
# It needs Debian's valgrind, time, python3 and gcc. BUILD names the build folder.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

short=0
parts=(programs builds footprints)
while [[ ${1:-} == --short || ${1:-} =~ ^--only=(programs|builds|footprints)$ ]]; do
    [[ $1 == --short ]] && short=1 || parts=("${1#*=}")
    shift
done
iterations=${1:-235000}
runs=${2:-$((short ? 1 : 3))}
here=$(dirname "$(realpath "$0")")
build=${BUILD:-$here/../../build}
pmusim=$build/pmusim
workloads=$build/traces/workloads
python=/usr/bin/python3

if ! [[ $iterations =~ ^[1-9][0-9]*$ && $runs =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 [--short] [--only=programs|builds|footprints] [ITERATIONS [RUNS]]" >&2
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
    quietly "$pmusim" stat --json -e instructions:u -o "$scratch/stat.json" "$@"
    grep -o '"value": *[0-9]*' "$scratch/stat.json" | tr -dc 0-9
}

# bench_callgrind LABEL PROGRAM ARG...: sets `callgrind_rate`, from the run with the highest. Python seeds its
# hashes at random, so one run's count of instructions does not go with another's time.
bench_callgrind() {
    local run count instructions=0 best=1
    for ((run = 0; run < runs; run++)); do
        measure 1 valgrind --tool=callgrind --cache-sim=yes --branch-sim=yes \
            --callgrind-out-file="$scratch/callgrind" "${@:2}"
        count=$(awk '/^summary:/ {print $2}' "$scratch/callgrind")
        ((count * best < instructions * microseconds)) || instructions=$count best=$microseconds
    done
    microseconds=$best
    callgrind_rate=$(quotient "$instructions" "$microseconds")
    echo "callgrind, $1: $instructions instructions"
    row "cache and branch simulation" "$callgrind_rate million instructions/s"
}

# bench_record LABEL PROGRAM ARG...: sets `rate`, and `base` to the time.
bench_record() {
    local instructions
    instructions=$(count_instructions -- "${@:2}")
    echo "pmusim, $1: $instructions instructions"
    measure_record "$runs" -c 100000 -- "${@:2}"
    base=$microseconds
    rate=$(quotient "$instructions" "$base")
    row "record -c 100000" "$rate million instructions/s, $(quotient "$rate" "$callgrind_rate") of callgrind's"
    measure "$runs" "$pmusim" skew -c 100000 -o "$scratch/skew" -- "${@:2}"
    relative_row "skew -c 100000"
    measure_record "$runs" --skip $((instructions * 9 / 10)) --max-instructions 1 -- "${@:2}"
    row "--skip" "$(quotient $((instructions * 9 / 10)) "$microseconds") million instructions/s"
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

bench_programs() {
    bench_callgrind x86-64 "$workloads/sprintf-rand-x86" "$iterations"
    bench_small POWER ""
    bench_small x86-64 -x86
    small_rate=$rate
    python_source >"$scratch/words.py"
    bench_large python3 "$python" -I -S "$scratch/words.py"
    c_source >"$scratch/loops.c"
    bench_large cc1 "$(gcc -print-prog-name=cc1)" -quiet -nostdinc -O2 "$scratch/loops.c" -o /dev/null
}

# compare_builds CPU COMPILER BASELINE_FLAG NEWER_FLAG
compare_builds() {
    local flag kernel job counts
    local -A rounds=([multiply]=20 [stencil]=1000 [maths]=1500 [blend]=3000 [bits]=300 [text]=12000)
    for flag in "$3" "$4"; do
        quietly "$2" -O3 "$flag" -static "$here/kernels.c" -lm -o "$scratch/kernels$flag"
    done
    echo "pmusim, $4 beside $3, on $1"
    for kernel in multiply stencil maths blend bits text; do
        counts=()
        for flag in "$3" "$4"; do
            job=(--cpu "$1" -- "$scratch/kernels$flag" "$kernel" $((rounds[$kernel] * iterations / 235000 + 1)))
            counts+=("$(count_instructions "${job[@]}")")
            base=${microseconds:-}
            measure_record "$runs" -c 100000 "${job[@]}"
        done
        row "$kernel" "$(quotient "$base" "$microseconds") of the baseline's speed, and $(
            quotient $((base * counts[1])) $((microseconds * counts[0]))) for each instruction"
    done
}

bench_builds() {
    compare_builds power10 powerpc64le-linux-gnu-gcc -mcpu=power8 -mcpu=power10
    compare_builds zen4 gcc -march=x86-64 -march=x86-64-v3
}

# Each run is of the same length, so the largest loop is translated for the fewest passes.
bench_footprints() {
    local instructions=$((iterations * 850)) isa footprint remark
    for isa in power x86; do
        echo "pmusim, loops over much code, $isa: $instructions instructions"
        base=
        for footprint in 50000 500000 5000000; do
            quietly "$here/footprint.sh" $isa $footprint "$scratch/loop"
            measure_record "$runs" -c 100000 --max-instructions "$instructions" -- "$scratch/loop"
            remark="$(quotient "$instructions" "$microseconds") million instructions/s"
            row "$footprint in the loop" "$remark${base:+, $(quotient "$microseconds" "$base") x the time}"
            base=$microseconds
        done
    done
}

for part in "${parts[@]}"; do
    "bench_$part"
done
