#!/bin/bash
# Installs the Debian 12 packages that are missing, and builds build/pmusim.
#   ./build.sh demo    then profiles a bundled program
#   ./build.sh test    then runs the linters and every test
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
    libxml2-utils
    linux-source-6.1
    qemu-user
    shellcheck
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

demo() {
    local job=(--cpu power7 -g -- build/traces/workloads/sprintf-rand)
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
    } END { printf "%d passed, %d failed\n", passed, failed }' build/meson-logs/testlog.json
}

run_tests() {
    local linter failed_linters=() status=0
    for linter in check_format check_scripts check_code; do
        echo "build.sh: ${linter/_/ }"
        "$linter" || failed_linters+=("${linter/_/ }")
    done
    meson test -C build --no-rebuild --print-errorlogs --num-processes "$(nproc)" || status=1
    for linter in "${failed_linters[@]}"; do
        echo "build.sh: FAILED: $linter (see above)"
        status=1
    done
    count_tests "${#failed_linters[@]}"
    return "$status"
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
*)
    echo "usage: ./build.sh [demo | test]" >&2
    exit 2
    ;;
esac
