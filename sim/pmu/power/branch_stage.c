// The software stage above the BHRB: it filters by kind and privilege, and fills in types.
#include "sim/arch/power/layout.h"
#include "sim/pmu/power/power.h"

#include <string.h>

enum {
    OPCODE_SHIFT = 26,
    OPCODE_CONDITIONAL = 16,
    OPCODE_UNCONDITIONAL = 18,
    ABSOLUTE = 2,
};

static bool is_kernel(uint64_t address)
{
    return address >= KERNEL_TEXT;
}

// The driver gets the target of a relative branch in the kernel wrong, and the shim makes that 0.
static uint64_t direct_target(uint64_t address, uint32_t word)
{
    uint32_t opcode = word >> OPCODE_SHIFT;
    if (opcode != OPCODE_CONDITIONAL && opcode != OPCODE_UNCONDITIONAL)
        return 0;
    uint32_t unused_bits = opcode == OPCODE_CONDITIONAL ? 16 : 6;
    int64_t displacement = (int32_t)((word & ~UINT32_C(3)) << unused_bits) >> unused_bits;
    return (word & ABSOLUTE ? 0 : address) + (uint64_t)displacement;
}

static bool has_privilege(const struct perf_branch_entry *entry, uint64_t request)
{
    uint64_t to = entry->to ? entry->to : entry->from;
    if (!(request & PERF_SAMPLE_BRANCH_KERNEL) && (is_kernel(entry->from) || is_kernel(to)))
        return false;
    return is_kernel(to) || (request & PERF_SAMPLE_BRANCH_USER);
}

static bool keep(const struct branch_stage *stage, struct perf_branch_entry *entry)
{
    uint32_t word = 0;
    // Nothing is known of an entry whose instruction cannot be read, so it stays.
    if (!entry->from || !stage->read_word(stage->context, entry->from, &word))
        return has_privilege(entry, stage->request);
    if (!entry->to && is_kernel(entry->from))
        entry->to = direct_target(entry->from, word);
    uint32_t type = branch_type(word);
    // An interrupt's source is the instruction that it came before, whatever that is.
    uint64_t vector = entry->to - KERNEL_TEXT;
    if (vector == VECTOR_PAGE_FAULT || vector == VECTOR_FAULT || vector == VECTOR_TIMER ||
        vector == VECTOR_PMU) {
        type = PERF_BR_IRQ;
        word = 0;
    }
    // The driver leaves no target where it took out the kernel's half of a pair.
    if (!entry->to && (type == PERF_BR_SYSCALL || !direct_target(entry->from, word)))
        return false;
    if (stage->request & PERF_SAMPLE_BRANCH_TYPE_SAVE)
        entry->type = type;
    return has_privilege(entry, stage->request) && stage->keeps(word, stage->request);
}

size_t power_filter_branches(const struct branch_stage *stage, const struct driver_branch *branches,
                             size_t count, struct perf_branch_entry kept[MAX_SAMPLE_BRANCHES])
{
    size_t length = 0;
    for (size_t index = 0; index < count && length < MAX_SAMPLE_BRANCHES; index++) {
        memcpy(&kept[length], &branches[index], sizeof kept[length]);
        length += keep(stage, &kept[length]);
    }
    return length;
}
