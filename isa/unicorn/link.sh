#!/bin/bash
# Usage: link.sh OUTPUT.O WRAPPERS.A... -- UNICORN.A...
#
# Links Unicorn into one object, in which a call of X from another of its files goes to our __wrap_X if there is
# one. Doing this ahead of the final link lets a wrapper call the real X by its own name, with any linker.
set -euo pipefail

output=$1
wrappers=()
while shift && [[ $1 != -- ]]; do
    wrappers+=("$1")
done
shift

mapfile -t wraps < <(nm --defined-only "${wrappers[@]}" | sed -n 's/.* T __wrap_/--wrap=/p')
ld -r "${wraps[@]}" -o "$output" --whole-archive "$@"
