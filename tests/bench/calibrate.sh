#!/bin/bash
# Usage: tests/bench/calibrate.sh FOLDER [BASE]
# Calibrates this machine, then compares the result and its base with the chip on what calibrate never saw: random
# loops from another seed, and silicon/unseen.c. Both run under `pmusim run`, with real timer signals.
# The chip's measurements are kept in FOLDER and used again, so only the first run needs an idle machine.
# SEED chooses the loops (default 2), and BUILD names the build folder. STOP=measured ends before simulating.
set -euo pipefail
shopt -s inherit_errexit extglob
export LC_ALL=C

if (($# < 1 || $# > 2)); then
    echo "usage: $0 FOLDER [BASE]" >&2
    exit 2
fi
source=$(realpath "$(dirname "$0")/../..")
build=$(realpath "${BUILD:-$source/build}")
pmusim=$build/pmusim
base=(${2:+--base "$2"})
# Keeps glibc to the same routines on the chip and on the model.
tunables=glibc.cpu.hwcaps=-AVX,-AVX2,-FMA,-FMA4,-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-BMI2,-SSE4_1,-SSE4_2,-SSSE3,-ERMS,-FSRM,-AVX_Fast_Unaligned_Load
rounds=20 # alike on both, since a predictor goes on learning
mkdir -p "$1"
cd "$1"

# keep FILE COMMAND...: the command's output becomes the file, unless there is one.
keep() {
    [[ ! -s $1 ]] || return 0
    "${@:2}" >"$1.part"
    mv "$1.part" "$1"
}

build_programs() {
    "$build/probes/make-loops" x86 "${SEED:-2}" >loops-x86.inc
    gcc -static -O2 -D_GNU_SOURCE -I "$source" -I . "$source"/traces/probes/{!(make_loops).c,x86.S} -lm -o fresh-probe
    gcc -static -O2 "$source/tests/bench/silicon/unseen.c" -lm -o programs
}

# A low one of many runs, which no neighbour disturbed. The least may be one whose additions were.
time_programs() {
    for _ in {1..600}; do
        GLIBC_TUNABLES=$tunables ./programs $rounds
    done | sort -k 1,1 -k 2n | awk '++seen[$1] == 6'
}

# compare CPU
compare() {
    local name
    name=$(basename "$1" .ini)
    "$pmusim" run --cpu "$1" -- ./fresh-probe --quick --only loop --signals 600 >"$name-loops.json"
    "$pmusim" run --cpu "$1" --env GLIBC_TUNABLES=$tunables -- ./programs $rounds >"$name-programs.txt"
    printf '%-12s' "$name"
    jq -rs 'def shares: add as $all | map(. / $all);
        map(.probes) | transpose | map(select(.[0].enough and (.[0].landing | add) >= 500)) |
        [length,
         (map(map(.landing | shares) | transpose | map(.[0] - .[1] | fabs) | add / 2) | add / length),
         (map(.[1].cycles / .[0].cycles - 1 | fabs) | 100 * add / length)] | @tsv' chip-loops.json "$name-loops.json" |
        awk '{ printf "%6d %9.3f %11.1f%%", $1, $2, $3 }'
    sort "$name-programs.txt" | join chip-programs.txt - | awk '
        { error = 100 * ($3 > $2 ? $3 / $2 - 1 : 1 - $3 / $2); all += error; worst = error > worst ? error : worst }
        END { printf " %14.1f%% %6.0f%%\n", all / NR, worst }'
}

[[ -x fresh-probe && -x programs ]] || build_programs
start=$SECONDS
keep report.json "$build/probes/pmusim-probe-x86_64"
probe_seconds=$((SECONDS - start))
keep chip-loops.json ./fresh-probe --only loop
keep chip-programs.txt time_programs
[[ ${STOP-} != measured ]] || exit 0

start=$SECONDS
"$pmusim" calibrate --from report.json "${base[@]}" -o calibrated.ini
echo "The probe took $probe_seconds s in this run, and the fit $((SECONDS - start)) s."
printf '%-12s%6s %9s %12s %15s %7s\n' config loops landing "loop cycles" "whole programs" worst
compare "${2:-$(sed -n 's/^base = //p' calibrated.ini)}"
compare ./calibrated.ini
