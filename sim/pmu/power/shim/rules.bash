# What this PMU adds to a module: see sim/driver/scripts/rules.bash.
# shellcheck disable=SC2034,SC2154
[[ $kind == power ]] || return 0

shims+=(power)
arch=arch/powerpc
driver=$arch/perf
configuration+=(BITS=64 CONFIG_PPC64=y CONFIG_PPC_PERF_CTRS=y)
events=tools/perf/pmu-events/arch/powerpc
inputs+=("$driver" "$events")
pmu_code+=("$driver" "$arch/kernel/pmc.c" "$arch/kvm/*perf*" "$arch/include/asm/*perf*" "$arch/include/asm/*pm[cu]*")
source_hooks+=(add_branch_decoders)

# They are the second half of this file. The first half writes to the kernel's text.
add_branch_decoders() {
    local decoders=$arch/lib/code-patching.c
    mkdir -p "overlay/linux/$arch/lib"
    awk '/^bool is_conditional_branch/ { wanted = 1 } { print (wanted || /^#include/ ? $0 : "") }' \
        "linux/$decoders" >"overlay/linux/$decoders"
    sources+=("overlay/linux/$decoders")
}
