#!/bin/bash
# Usage: tests/bench/accuracy.sh [PLOT.svg]
# Compares zen5 with the measurements in silicon/, running the same loops and programs under pmusim.
# Of the shared core's, every third was held back from fitting; the plot shows those loops, and every program.
# CPU names another config, SIGNALS and ROUNDS set the length, ONLY=loops keeps to the held-back loops,
# and BUILD names the build folder.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

here=$(dirname "$(realpath "$0")")
data=$here/silicon
run=("${BUILD:-$here/../../build}/pmusim" run --cpu "${CPU:-zen5}")
# As on the chip, glibc is kept to its SSE2 routines.
tunables=glibc.cpu.hwcaps=-AVX,-AVX2,-FMA,-FMA4,-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-BMI2,-SSE4_1,-SSE4_2,-SSSE3,-ERMS,-FSRM,-AVX_Fast_Unaligned_Load
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# compare_loops NAME FILE TEST: TEST is jq's, of a loop's number.
compare_loops() {
    jq -s "to_entries | map(select(.key | $3) | .value + {number: .key})" "$data/$2" >"$scratch/chip.json"
    jq -rf "$data/loops.jq" "$scratch/chip.json" >"$scratch/loops.s"
    gcc -O2 -static -D_GNU_SOURCE "$data/landing.c" "$scratch/loops.s" -o "$scratch/landing"
    "${run[@]}" -- "$scratch/landing" "${SIGNALS:-2000}" 500 | jq -s . >"$scratch/model.json"
    jq -s 'transpose | map(map(.landing |= (add as $all | map(. / $all))))' "$scratch/chip.json" "$scratch/model.json" \
        >"$scratch/pairs.json"
    jq -r '[length, (map(map(.landing) | transpose | map(.[0] - .[1] | fabs) | add / 2) | add / length),
            (map(.[1].cycles / .[0].cycles - 1 | fabs) | 100 * add / length)] | @tsv' "$scratch/pairs.json" |
        awk -v name="$1" '{ printf "%d %s loops: landing distance %.3f, cycles off by %.1f%%\n", $1, name, $2, $3 }'
    jq -r '.[] | "loop \(.[0].cycles) \(.[1].cycles)", (map(.landing) | transpose[] | "landing \(100 * .[0]) \(100 * .[1])")' \
        "$scratch/pairs.json" >"$scratch/points"
}

compare_programs() {
    gcc -O2 -static "$data/programs.c" -lm -o "$scratch/programs"
    "${run[@]}" --env GLIBC_TUNABLES=$tunables -- "$scratch/programs" "${ROUNDS:-60}" | sed 's/.* //' >"$scratch/cycles"
    tail -n +2 "$data/zen5-programs.csv" | paste -d , - "$scratch/cycles" |
        awk -F , -v points="$scratch/points" '{
            error = 100 * ($5 / $2 - 1)
            printf "  %-24s %9d %9d %+5.0f%%\n", $1, $2, $5, error
            print "program", $2, $5 >>points
            whole += $1 ~ /^hash-/
            kind = !whole ? "microbenchmarks" : NR % 3 ? "fitted whole programs" : "held-back whole programs"
            sum[kind] += error < 0 ? -error : error
            count[kind]++
        } END { for (kind in sum) printf "%d %s: cycles off by %.1f%%\n", count[kind], kind, sum[kind] / count[kind] }'
}

# compare_quiet_programs NAME: they had 20 rounds on the chip, and a predictor goes on learning.
compare_quiet_programs() {
    gcc -O2 -static "$data/$1.c" -lm -o "$scratch/programs"
    "${run[@]}" --env GLIBC_TUNABLES=$tunables -- "$scratch/programs" 20 | sort | join "$data/zen5-quiet-$1.txt" - |
        awk -v name="$1" -v points="$scratch/points" '{
            error = 100 * ($3 / $2 - 1)
            printf "  %-24s %9d %9d %+5.0f%%\n", $1, $2, $3, error
            print "program", $2, $3 >>points
            sum += error < 0 ? -error : error
        } END { printf "%d %s programs on a quiet core: cycles off by %.1f%%\n", NR, name, sum / NR }'
}

if [[ ${ONLY-} != loops ]]; then
    compare_loops "unseen quiet" zen5-quiet-loops.jsonl true
    compare_loops fitted zen5-loops.jsonl '. % 3 != 2'
fi
compare_loops held-back zen5-loops.jsonl '. % 3 == 2'
if [[ ${ONLY-} != loops ]]; then
    compare_programs
    compare_quiet_programs fitted
    compare_quiet_programs unseen
fi
(($# == 0)) || awk -f "$data/plot.awk" "$scratch/points" >"$1"
