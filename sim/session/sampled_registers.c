#include "sim/session/sampled_registers.h"

#include "sim/error.h"

#include <string.h>

#define BITS(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))

// In the order of Linux's PERF_REG_* numbers.
static const char *const power_names[] = {
    "r0",    "r1",    "r2",    "r3",    "r4",   "r5",   "r6",    "r7",   "r8",    "r9",    "r10",     "r11",
    "r12",   "r13",   "r14",   "r15",   "r16",  "r17",  "r18",   "r19",  "r20",   "r21",   "r22",     "r23",
    "r24",   "r25",   "r26",   "r27",   "r28",  "r29",  "r30",   "r31",  "nip",   "msr",   "orig_r3", "ctr",
    "link",  "xer",   "ccr",   "softe", "trap", "dar",  "dsisr", "sier", "mmcra", "mmcr0", "mmcr1",   "mmcr2",
    "mmcr3", "sier2", "sier3", "pmc1",  "pmc2", "pmc3", "pmc4",  "pmc5", "pmc6",  "sdar",  "siar",    NULL};
static const char *const x86_names[] = {"ax",    "bx",  "cx",  "dx",  "si",  "di",  "bp", "sp", "ip",
                                        "flags", "cs",  "ss",  "ds",  "es",  "fs",  "gs", "r8", "r9",
                                        "r10",   "r11", "r12", "r13", "r14", "r15", NULL};

struct register_set {
    const char *const *names;
    uint64_t mask;
    const char *summary;
};

#define POWER_SUMMARY "r0 to r31, nip, msr, orig_r3, ctr, link, xer, ccr, softe, trap, dar, dsisr, sier"

static const struct register_set power = {power_names, BITS(0, 44), POWER_SUMMARY " and mmcra"};
static const struct register_set power9 = {power_names, BITS(0, 47) | BITS(51, 58),
                                           POWER_SUMMARY
                                           ", mmcra, mmcr0 to mmcr2, pmc1 to pmc6, sdar and siar"};
static const struct register_set power10 = {
    power_names, BITS(0, 58),
    POWER_SUMMARY ", sier2, sier3, mmcra, mmcr0 to mmcr3, pmc1 to pmc6, sdar and siar"};
static const struct register_set x86 = {x86_names, BITS(0, 11) | BITS(16, 23),
                                        "ax, bx, cx, dx, si, di, bp, sp, ip, flags, cs, ss and r8 to r15"};

static const struct register_set *registers_of(const struct config *config)
{
    switch (config->chip.cpu.pmu) {
    case PMU_POWER9:
        return &power9;
    case PMU_POWER10:
        return &power10;
    default:
        return config_is_power(config) ? &power : &x86;
    }
}

static uint64_t register_named(const struct register_set *set, const char *name, size_t length)
{
    for (uint32_t number = 0; set->names[number]; number++)
        if (strlen(set->names[number]) == length && strncasecmp(set->names[number], name, length) == 0)
            return UINT64_C(1) << number & set->mask;
    return 0;
}

int32_t choose_sampled_registers(const struct config *config, const char *list, struct perf_event_attr *attr)
{
    const struct register_set *set = registers_of(config);
    attr->sample_regs_intr = *list ? 0 : set->mask;
    while (*list) {
        size_t length = strcspn(list, ",");
        uint64_t named = register_named(set, list, length);
        if (!named)
            return fail("-I: %s has no register \"%.*s\"; it has %s", config->name, (int)length, list,
                        set->summary);
        attr->sample_regs_intr |= named;
        list += length + (list[length] == ',');
    }
    return 0;
}
