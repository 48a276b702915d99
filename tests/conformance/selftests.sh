#!/bin/bash
# Builds Linux's POWER PMU selftests, unmodified, and runs them under pmusim. Prints one Markdown row a test.
#
#     tests/conformance/selftests.sh BUILD [TEST...]
#
# BUILD is Meson's build folder. A TEST is a name such as ebb/cycles_test; without any, all are run.
# CPUS chooses the configs, and OUTPUT the folder for the programs and their logs.
# With RUN_LONG=1 the tests that are too long are run as well.
# With STOCK=1 the EBB tests get no slow adder, and take minutes each.
# The status is 1 if a test failed, and 2 if the tests could not be built.
set -eu -o pipefail
export LC_ALL=C

build=$(realpath "${1:?name the build folder}")
shift
source=$build/sim/driver/linux/tools/testing/selftests/powerpc/pmu
output=$(realpath -m "${OUTPUT:-$build/selftests}")
read -r -a cpus <<< "${CPUS:-power8 power9 power10}"

# These are too long to simulate whole. tests/sim/perf/guests/power.c has short tests of the same things.
too_long=" count_instructions count_stcx_fail ebb/instruction_count_test ebb/lost_exception_test "

# They need samples of PM_ISIDE_MRU_TOUCH and of reloads by prefetch, which the model does not count.
unsupported=" sampling_tests/mmcr1_comb_test sampling_tests/mmcr1_sel_unit_cache_test "

# Most EBB tests spin until 2^30 cycles have passed, up to 50 times. A slow adder makes that few instructions.
slow_core=(--set latency.fixed=10000 --set kernel.time_slice=100000000)
[[ -z ${STOCK:-} ]] || slow_core=()

choose_settings() {
    case $1 in
    # It sleeps for ten seconds, in which each of four children must get its 2^30 cycles.
    ebb/multi_ebb_procs_test) settings=("${slow_core[@]}" --set core.frequency=1G) ;;
    # These choose short periods of their own.
    ebb/back_to_back_ebbs_test | ebb/no_handler_test) settings=() ;;
    ebb/*) settings=("${slow_core[@]}") ;;
    *) settings=() ;;
    esac
}

list_tests() {
    (cd "$source" && grep -l '^int main' -- *.c */*.c) | sed 's/\.c$//'
}

build_test() {
    local folder
    folder=$(realpath -m "$output/$(dirname "$1")")
    mkdir -p "$folder"
    make -C "$source/$(dirname "$1")" OUTPUT="$folder" ARCH=powerpc CROSS_COMPILE=powerpc64le-linux-gnu- \
        CC=powerpc64le-linux-gnu-gcc USERCFLAGS=-static GIT_VERSION=unknown "$folder/$(basename "$1")" \
        > "$output/build.log" 2>&1 || {
        cat "$output/build.log" >&2
        echo "selftests.sh: $1 did not build" >&2
        exit 2
    }
}

# The condition on the line of the test that chose to skip.
skip_reason() {
    local line
    line=$(sed -n 's/^\[SKIP\] Test skipped on line \([0-9]*\).*/\1/p' "$2" | tail -n 1)
    sed -n "${line:-1}s/^[[:space:]]*SKIP_IF(\(.*\));.*/\1/p" "$source/$1.c" | sed 's/|/\\|/g'
}

# A test that skips also exits with 0, so its own last word decides.
run_test() {
    local log=$output/$1.$2.log status=0
    if [[ -z ${RUN_LONG:-} && $too_long == *" $1 "* ]]; then
        echo "not run: too long"
        return
    fi
    if [[ $unsupported == *" $1 "* ]]; then
        echo "not run: unsupported"
        return
    fi
    choose_settings "$1"
    "$build/pmusim" run --cpu "$2" "${settings[@]}" -- "$output/$1" > "$log" 2>&1 < /dev/null || status=$?
    if ((status == 0)) && grep -q '^skip: ' "$log"; then
        echo "skip: \`$(skip_reason "$1" "$log")\`"
    elif ((status == 0)) && grep -q '^success: ' "$log"; then
        echo pass
    else
        echo "FAIL: status $status"
    fi
}

tests=("$@")
((${#tests[@]})) || mapfile -t tests < <(list_tests)
declare -A totals

printf '| Test |'
printf ' %s |' "${cpus[@]}"
printf '\n|---|'
printf -- '---|%.0s' "${cpus[@]}"
echo
for test in "${tests[@]}"; do
    build_test "$test"
    row="| $test |"
    for cpu in "${cpus[@]}"; do
        result=$(run_test "$test" "$cpu")
        key="$cpu ${result%%:*}"
        totals[$key]=$((${totals[$key]:-0} + 1))
        row+=" $result |"
    done
    echo "$row"
done

echo
failures=0
for cpu in "${cpus[@]}"; do
    echo "$cpu: ${totals[$cpu pass]:-0} pass, ${totals[$cpu skip]:-0} skip, ${totals[$cpu not run]:-0} not run," \
        "${totals[$cpu FAIL]:-0} fail"
    failures=$((failures + ${totals[$cpu FAIL]:-0}))
done
((failures == 0)) || {
    echo "selftests.sh: the logs are in $output" >&2
    exit 1
}
