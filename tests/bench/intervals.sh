#!/bin/bash
# Usage: tests/bench/intervals.sh [RUNS [SAMPLES [CPU:WORKLOAD...]]]
# Holds skew's 95% intervals to their word, for the default event. Each workload runs for SAMPLES samples (default
# 300) with RUNS seeds (default 100) at period 10007, and with a tenth as many at 10009 and at 10037.
#   covered   how many of the first runs have an interval that holds their mean, for the worst figure
#   agree     the share of the pairs of runs at two periods whose intervals overlap, for the worst figure
# The status is 1 if either is further below 95% than chance explains: for 100 runs, below 88.
# BUILD names the build folder.
set -euo pipefail
shopt -s inherit_errexit

runs=${1:-100}
samples=${2:-300}
if ! [[ $runs =~ ^[1-9][0-9]+$ && $samples =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 [RUNS [SAMPLES [CPU:WORKLOAD...]]], with at least 10 runs" >&2
    exit 2
fi
cases=("${@:3}")
((${#cases[@]})) || cases=(power9:calls power7:uneven-calls power8:sprintf-rand power10:memory-mix
    power6:count-loop zen3:calls-x86)
build=${BUILD:-$(dirname "$(realpath "$0")")/../../build}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints a report for each seed from FIRST to LAST.
measure() {
    local cpu=$1 workload=$2 period=$3 first=$4 last=$5
    for ((seed = first; seed <= last; seed++)); do
        "$build/pmusim" skew --cpu "$cpu" --seed "$seed" -c "$period" --max-samples "$samples" --json -o - \
            -- "$build/traces/workloads/$workload" 1000000000
    done
}

status=0
for case in "${cases[@]}"; do
    measure "${case%:*}" "${case#*:}" 10007 1 "$runs" >"$scratch/first"
    measure "${case%:*}" "${case#*:}" 10009 $((runs + 1)) $((runs + runs / 10)) >"$scratch/second"
    measure "${case%:*}" "${case#*:}" 10037 $((2 * runs + 1)) $((2 * runs + runs / 10)) >"$scratch/third"
    verdict=$(jq -nr --slurpfile first "$scratch/first" --slurpfile second "$scratch/second" \
        --slurpfile third "$scratch/third" -f "$(dirname "$(realpath "$0")")/intervals.jq")
    printf '%-24s %s\n' "$case" "$verdict"
    [[ $verdict == ok* ]] || status=1
done
exit $status
