#!/bin/bash
# Usage: compiled-programs.sh [-r RANDOM_PROGRAMS] [-s SEED] [-n BUILDS] [-j JOBS] [TARGET...]
# Builds the programs in guests/, and some random ones (default 4), with GCC and Clang at -O2, -O3 and -Ofast
# for each target. Each must print, while pmusim samples it, what it prints under qemu-user or on the host.
# -n tries only that many builds, drawn by the seed. BUILD names the build folder.
set -euo pipefail
export LC_ALL=C

here=$(dirname "$(realpath "$0")")
pmusim=$(realpath "${BUILD:-$here/../../build}")/pmusim
declare -A cpus=([power8]=power8 [power9]=power9 [power10]=power10 [x86-64-v2]=zen2 [x86-64-v3]=zen4 [znver3]=zen3)

usage() {
    echo "usage: $0 [-r RANDOM_PROGRAMS] [-s SEED] [-n BUILDS] [-j JOBS] [TARGET...]" >&2
    echo "targets: ${!cpus[*]}" >&2
    exit 2
}

# compile TARGET COMPILER LEVEL SOURCE OUTPUT
compile() {
    local command=("$2") flags=("-march=$1")
    [[ $4 == *.cpp ]] && command=("${2/%cc/}++")
    if [[ $1 == power* ]]; then
        flags=("-mcpu=$1" -mfloat128)
        [[ $2 == gcc ]] && command=("powerpc64le-linux-gnu-${command[0]}")
        [[ $2 == clang ]] && flags+=(--target=powerpc64le-linux-gnu)
    fi
    "${command[@]}" "${flags[@]}" "$3" -w -pthread "$4" -lm -o "$5"
}

host_has() {
    local flag
    for flag; do
        grep -qw "$flag" /proc/cpuinfo || return 1
    done
}

# run_reference TARGET PROGRAM
run_reference() {
    if [[ $1 == power* ]]; then
        # glibc uses mffscrni, which a real POWER8 takes for mffs and qemu-user 7.2's refuses.
        qemu-ppc64le -cpu "${1/power8/power9}" -L /usr/powerpc64le-linux-gnu "$2"
    elif host_has avx2 bmi2 fma && { [[ $1 != znver3 ]] || host_has sse4a vaes; }; then
        "$2"
    else
        qemu-x86_64 -cpu max "$2"
    fi
}

# try TARGET COMPILER LEVEL SOURCE: leaves its folder behind if it fails.
try() {
    local name fault=
    name=$1-$2$3-$(basename "$4")
    mkdir "$scratch/$name"
    cd "$scratch/$name"
    if ! compile "$@" program 2>log; then
        fault="does not compile"
    elif ! run_reference "$1" ./program >expected 2>log || [[ ! -s expected ]]; then
        fault="fails outside pmusim"
    elif ! "$pmusim" record --cpu "${cpus[$1]}" -c 8009 -o perf.data -- ./program >output 2>log; then
        fault="fails"
    elif ! diff expected output >>log; then
        fault="prints something else"
    elif grep -q warning log || ! grep -Eq '[1-9][0-9,]+ samples' log; then
        fault="was not sampled cleanly"
    fi
    if [[ $fault ]]; then
        printf 'FAILED %s %s\n%s\n' "$name" "$fault" "$(head -8 log)"
    else
        echo "ok $name"
        rm -r "$PWD"
    fi
}

list_builds() {
    local target compiler level source
    for target; do
        for compiler in gcc clang; do
            for level in -O2 -O3 -Ofast; do
                for source in "$here"/guests/*.c* "$scratch"/random-*.c; do
                    echo "$target $compiler $level $source"
                done
            done
        done
    done
}

random_programs=4
seed=1
builds=
parallel=1
while getopts r:s:n:j: option; do
    [[ ${OPTARG:-} =~ ^(0|[1-9][0-9]*)$ ]] || usage
    case $option in
    r) random_programs=$OPTARG ;;
    s) seed=$OPTARG ;;
    n) builds=$OPTARG ;;
    j) parallel=$OPTARG ;;
    *) usage ;;
    esac
done
shift $((OPTIND - 1))
(($#)) || set -- "${!cpus[@]}"
for target; do
    [[ $target && ${cpus[$target]:-} ]] || usage
done

scratch=$(mktemp -d)
shopt -s nullglob
gcc -O1 "$here/random_c.c" -o "$scratch/random_c"
for ((number = seed; number < seed + random_programs; number++)); do
    "$scratch/random_c" "$number" >"$scratch/random-$number.c"
done
list_builds "$@" >"$scratch/builds"
if [[ $builds ]]; then
    shuf -n "$builds" --random-source=<(echo "$seed $*" | sha512sum | cut -c-128 | tr a-f A-F | basenc -d --base16
        seq 100000) -o "$scratch/builds" "$scratch/builds"
fi

{
    running=0
    while read -r target compiler level source; do
        try "$target" "$compiler" "$level" "$source" </dev/null &
        ((++running < parallel)) || { wait -n || true; running=$((running - 1)); }
    done <"$scratch/builds"
    wait
} | tee "$scratch/results"

passed=$(grep -c '^ok ' "$scratch/results" || true)
total=$(wc -l <"$scratch/builds")
echo "$passed of $total builds agree"
if ((passed < total)); then
    echo "the others are in $scratch"
    exit 1
fi
rm -r "$scratch"
