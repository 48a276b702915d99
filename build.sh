#!/bin/bash
# Installs the Debian 12 packages that are missing, and builds build/pmusim.
#   ./build.sh demo        then profiles a bundled program
#   ./build.sh test        then runs the linters and every test, and most tests again under ASan and UBSan
#   ./build.sh sanitize    then runs every test under ASan and UBSan
set -euo pipefail
cd "$(dirname "$(realpath "$0")")"

build_packages=(
    check
    g++
    g++-powerpc64-linux-gnu
    g++-powerpc64le-linux-gnu
    gcc
    gcc-powerpc64le-linux-gnu
    libc6-dev
    libc6-dev-ppc64el-cross
    libcapstone-dev
    libcsv-dev
    libdw-dev
    libelf-dev
    libinih-dev
    libjansson-dev
    libsystemc-dev
    libunicorn-dev
    linux-source-6.12
    make
    meson
    nettle-dev
    ninja-build
    pkgconf
    xz-utils
)
demo_packages=(
    linux-perf
)
test_packages=(
    autofdo
    chromium
    clang-format
    clang-tidy
    groff-base
    iproute2
    libxml2-utils
    linux-source-6.1
    munge
    procps
    qemu-user
    shellcheck
    slurm-client
    slurmctld
    slurmd
)

apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "build.sh: this is not Debian, so install the like of these yourself: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        # shellcheck disable=SC2016 # the braces are dpkg-query's
        grep -qx installed < <(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        echo "build.sh: there is no sudo; as root, run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
    echo "build.sh: installing ${missing[*]}"
    if ! apt_get install --no-install-recommends "${missing[@]}" 2>/dev/null; then
        echo "build.sh: updating the package lists, and trying again"
        apt_get update
        apt_get install --no-install-recommends "${missing[@]}"
    fi
}

build() {
    [[ -f build/build.ninja ]] || meson setup build
    meson compile -C build
}

build_sanitized() {
    [[ -f build-sanitized/build.ninja ]] || meson setup build-sanitized --native-file tests/sanitizers.ini
    meson compile -C build-sanitized -j "$(nproc)"
}

demo() {
    local job=(--cpu power7 -e cycles:u -g -- build/traces/workloads/sprintf-rand)
    echo "\$ build/pmusim skew --html build/demo.html ${job[*]}"
    build/pmusim skew --html build/demo.html "${job[@]}"
    printf '\n%s\n' "\$ build/pmusim record -o build/demo.perf.data ${job[*]}"
    build/pmusim record -o build/demo.perf.data "${job[@]}"
    local report=(perf report -i build/demo.perf.data --stdio --no-children -g none)
    printf '\n%s\n' "\$ ${report[*]}"
    "${report[@]}" | grep -vx '#\?' | sed -n 1,20p
    printf '\n%s\n' "Open $PWD/build/demo.html in a browser for the plots and the annotated code."
    echo "For such a page about your own POWER or x86-64 program (built with -g, for source lines), run:"
    printf '    %q skew -g --html skew.html -- ./PROGRAM [ARG...]\n' "$PWD/build/pmusim"
}

# Lists the project's files that pass the given tests of find. This works in a tarball too, without git.
find_sources() {
    find . \( -path './build*' -type d -o -name .git \) -prune -o -type f \( "$@" \) -print0
}

check_format() {
    find_sources -name '*.[ch]' -o -name '*.[ch]pp' | xargs -0 clang-format --dry-run --Werror
}

check_scripts() {
    find_sources -name '*.sh' -o -name '*.bash' -o -path ./.ci/run | xargs -0 shellcheck
}

# Covers what Meson compiles for the host. Guest programs and the driver's shim have other compilers.
check_code() {
    sed -n 's|^ *"file": "\.\./\(.*\.c\(pp\)\?\)",\?$|\1|p' build/compile_commands.json | sort -u |
        xargs -d '\n' -n 4 -P "$(nproc)" clang-tidy -p build --quiet 2>&1 | sed '/ warnings\? generated\.$/d'
}

# Adds up Check's summaries. A Meson test without one, such as a suite that timed out, counts as one test.
count_tests() {
    awk -v failed="$1" '{
        checks = bad = 0
        if (match($0, /%: Checks: [0-9]+, Failures: [0-9]+, Errors: [0-9]+/)) {
            split(substr($0, RSTART, RLENGTH), figures, /[^0-9]+/)
            checks = figures[2]
            bad = figures[3] + figures[4]
        }
        if ($0 ~ /"result": "SKIP"/) next
        if ($0 !~ /"result": "OK"/ && !bad) bad = 1
        if (checks < bad || !checks) checks = bad ? bad : 1
        passed += checks - bad
        failed += bad
    } END { printf "%d passed, %d failed\n", passed, failed }' "${@:2}" /dev/null
}

failed_steps=()
test_logs=()
suites_passed=true
declare -A background

# Runs a step on whatever CPU time the tests leave over, and keeps its output for finish().
start() {
    local niceness=$1 step=$2
    (renice -n "$niceness" -p "$BASHPID" >/dev/null || true; "$step") >"build/$step.log" 2>&1 &
    background[$step]=$!
}

finish() {
    echo "build.sh: ${1/_/ }"
    wait "${background[$1]}" && return
    cat "build/$1.log"
    failed_steps+=("${1/_/ }")
    return 1
}

run_suites() {
    local log=$1/meson-logs/testlog.json
    echo "build.sh: tests in $1"
    rm -f "$log"
    # Some tests compare their own build's output with the plain build's.
    PMUSIM_PLAIN=$PWD/build/pmusim meson test -C "$@" --no-rebuild --print-errorlogs --num-processes "$(nproc)" ||
        suites_passed=false
    if [[ -s $log ]]; then
        test_logs+=("$log")
    else
        failed_steps+=("tests in $1")
    fi
}

summarize() {
    local step
    for step in "${failed_steps[@]}"; do
        echo "build.sh: FAILED: $step (see above)"
    done
    count_tests "${#failed_steps[@]}" "${test_logs[@]}"
    $suites_passed && ((${#failed_steps[@]} == 0))
}

run_tests() {
    local linter linters=(check_format check_scripts check_code)
    start 10 build_sanitized
    for linter in "${linters[@]}"; do
        start 19 "$linter"
    done
    run_suites build
    if finish build_sanitized; then
        run_suites build-sanitized --no-suite unsanitized
    fi
    for linter in "${linters[@]}"; do
        finish "$linter" || true
    done
    summarize
}

case "$*" in
"")
    install_missing "${build_packages[@]}"
    build
    ;;
demo)
    install_missing "${build_packages[@]}" "${demo_packages[@]}"
    build
    demo
    ;;
test)
    install_missing "${build_packages[@]}" "${demo_packages[@]}" "${test_packages[@]}"
    build
    run_tests
    ;;
sanitize)
    install_missing "${build_packages[@]}" "${demo_packages[@]}" "${test_packages[@]}"
    build
    build_sanitized
    run_suites build-sanitized
    summarize
    ;;
*)
    echo "usage: ./build.sh [demo | test | sanitize]" >&2
    exit 2
    ;;
esac
