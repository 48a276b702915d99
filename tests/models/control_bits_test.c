#include "models/control_bits.h"
#include "models/pmu/amd_ibs/registers.h"
#include "models/pmu/power/registers.h"
#include "tests/support/test.h"

#define BIT(number) (UINT64_C(1) << (number))

static const struct {
    enum pmu_generation pmu;
    uint32_t number;
    uint64_t value, ignored;
    const char *name;
} writes[] = {
    // From real machines.
    {PMU_POWER9, SPR_MMCR0, 0x82008090, 0, NULL},
    {PMU_POWER9, SPR_MMCRA, 0x80000000000, 0, NULL},
    {PMU_POWER7_PLUS, SPR_MMCRA, 0x60000000, 0, NULL},
    {PMU_AMD_IBS, MSR_IBS_OP_CTL, 0x9e009e8968, 0, NULL},
    {PMU_AMD_IBS, MSR_IBS_FETCH_CTL, 0x02170007ffffffff, 0, NULL},

    {PMU_POWER9, SPR_MMCR0, 0x80002000, 0x2000, "TRIGGER"},
    {PMU_POWER9, SPR_MMCR0, 0x400000, 0x400000, "TBEE"},
    {PMU_POWER9, SPR_MMCR0, 0x200, 0x200, "PMCCEXT"},
    {PMU_POWER10, SPR_MMCR0, 0x200, 0, NULL},
    {PMU_PPC970, SPR_MMCR0, 0x1f3e, 0, NULL},
    {PMU_POWER7, SPR_MMCR0, 0x100000, 0x100000, "EBE"},
    {PMU_POWER9, SPR_MMCR0, BIT(40), BIT(40), NULL},
    {PMU_POWER8, SPR_MMCR1, BIT(47) | 0x1e, BIT(47), "DC_QUAL"},
    {PMU_POWER7, SPR_MMCR1, BIT(47), 0, NULL},
    {PMU_POWER9, SPR_MMCR2, BIT(63) | BIT(3), BIT(3), NULL},
    {PMU_POWER10, SPR_MMCR3, 1, 1, NULL},
    {PMU_POWER9, SPR_MMCRA, 0xc0000000, 0xc0000000, "IFM"},
    {PMU_POWER10, SPR_MMCRA, 0xc0000000, 0, NULL},
    {PMU_POWER9, SPR_MMCRA, 0x13451, 0, NULL}, // mem-loads
    {PMU_POWER9, SPR_MMCRA, 0x11251, 0x1200, "THR_CTL"},
    {PMU_POWER9, SPR_BESCR, BIT(63) | BIT(33), BIT(33), NULL},
    {PMU_POWER9, SPR_SIAR, UINT64_MAX, 0, NULL},
    {PMU_AMD_IBS, MSR_IBS_OP_CTL, BIT(16), BIT(16), "L3MissOnly"},
    {PMU_AMD_IBS, MSR_IBS_OP_CTL, BIT(63), BIT(63), "LdLatEn"},
    {PMU_AMD_IBS, MSR_IBS_OP_CTL, BIT(30), BIT(30), NULL},
    {PMU_AMD_IBS, MSR_IBS_FETCH_CTL, BIT(59), BIT(59), "L3MissOnly"},
};

TEST_EACH(a_bit_acts_or_is_named, COUNT_OF(writes))
{
    struct chip_config config = {.cpu = {.pmu = writes[_i].pmu, .ibs_caps = 0x3ff}};
    uint64_t ignored = control_ignored_bits(&config, writes[_i].number, writes[_i].value);
    ck_assert_uint_eq(ignored, writes[_i].ignored);
    if (ignored)
        ck_assert_pstr_eq(control_field_of(&config, writes[_i].number, ignored).name, writes[_i].name);
}
