#!/bin/bash
# Usage: extract.sh LIBUNICORN.A OUTPUT.O STAND-INS.A
#
# Makes one object of Unicorn's 64-bit POWER and x86 parts, in which every call of a function X goes to our
# __wrap_X if there is one. Linking the archive itself would not do: in 2.0.1 the 32-bit and 64-bit POWER FPU helpers
# have the same names, the linker picks the 32-bit ones, and `1.0 < 2.0` is silently false.
set -euo pipefail

archive=$1
output=$2
stand_ins=$3
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Members' names repeat. Each target's run of them starts with a unicorn*.o, and the common ones come last.
count=0
wanted=false
while read -r size name offset; do
    member=$work/$((++count))-$name
    if [[ $name == unicorn*.o ]] || $wanted; then
        dd if="$archive" of="$member" bs=1M iflag=skip_bytes,count_bytes skip=$((offset)) count="$size" status=none
    fi
    if [[ $name == unicorn*.o ]]; then
        wanted=true
        [[ $(nm "$member") =~ T\ (ppc64|x86)_uc_init ]] || { wanted=false && rm "$member"; }
    fi
done < <(LC_ALL=C ar tvO "$archive" | awk '{ print $3, $(NF - 1), $NF }')

mapfile -t wraps < <(nm --defined-only "$stand_ins" 2>/dev/null | sed -n 's/.* T __wrap_/--wrap=/p')
# Both targets define this, alike.
for member in "$work"/*-tcg-all.c.o; do
    objcopy --weaken-symbol=cpu_interrupt_handler "$member"
done
ld -r -S "${wraps[@]}" -o "$work/all" "$work"/*.o

# uc_open names every target; those left out are never asked for.
mapfile -t absent < <(nm -u "$work/all" |
    sed -En 's/.* U (.*_(uc_init|context_reg_(read|write)))$/--defsym=\1=uc_version/p')
ld -r "${absent[@]}" -o "$output" "$work/all"
