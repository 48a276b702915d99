// Register values here are worked out by hand from each chip's layout.
#include "models/pmu/power/events.h"
#include "tests/support/test.h"

#include <string.h>

static const struct {
    enum pmu_generation generation;
    struct power_selectors selectors;
    uint32_t pmc;
    struct signal_choice choice;
} settings[] = {
    {PMU_PPC970, {.mmcr0 = 0x0f12}, 1, {SIGNAL_CYCLE, false}},
    {PMU_PPC970, {.mmcr0 = 0x0f12}, 2, {SIGNAL_INSTRUCTION, false}},
    {PMU_PPC970, {.mmcr0 = 0x0810}, 1, {SIGNAL_NONE, false}},
    {PMU_PPC970, {.mmcr1 = 0x3c}, 8, {SIGNAL_CYCLE, false}},
    {PMU_PPC970, {.mmcr1 = 0x3c}, 7, {SIGNAL_UNMODELLED, false}},
    {PMU_PPC970, {.mmcr1 = 0x80000000c8000000}, 3, {SIGNAL_BRANCH, false}},
    {PMU_PPC970, {.mmcr1 = 0x40000000c8000000}, 3, {SIGNAL_UNMODELLED, false}}, // another unit on TTM0
    {PMU_PPC970, {.mmcr1 = 0x0003000000000000}, 3, {SIGNAL_LOAD_MISS, false}},
    {PMU_PPC970, {.mmcr1 = 0x0003000200000000}, 3, {SIGNAL_UNMODELLED, false}}, // the sum of another lane

    {PMU_POWER5_PLUS, {.mmcr1 = 0x1e000000}, 1, {SIGNAL_CYCLE, false}},
    {PMU_POWER5_PLUS, {.mmcr1 = 0x0030000000008600}, 3, {SIGNAL_STORE_MISS, false}},
    {PMU_POWER5_PLUS, {.mmcr1 = 0x00300000a6000000}, 1, {SIGNAL_STORE_MISS, false}},
    {PMU_POWER5_PLUS, {.mmcr1 = 0x0030000086000000}, 1, {SIGNAL_UNMODELLED, false}}, // an even lane
    {PMU_POWER5_PLUS, {0}, 5, {SIGNAL_INSTRUCTION, false}},

    {PMU_POWER6, {.mmcr1 = 0x8000000080000000}, 1, {SIGNAL_LOAD_MISS, false}},
    {PMU_POWER6, {.mmcr1 = 0x80000000000000a0}, 4, {SIGNAL_LOAD_MISS, false}},
    {PMU_POWER6, {.mmcr1 = 0x8000000000000080}, 4, {SIGNAL_UNMODELLED, false}},
    {PMU_POWER6, {.mmcr1 = 0x5000800032000000}, 1, {SIGNAL_STORE_L2_MISS, false}},
    {PMU_POWER6, {.mmcr1 = 0x5000600032000000}, 1, {SIGNAL_UNMODELLED, false}}, // another nest subunit

    {PMU_POWER7_PLUS, {.mmcr1 = 0x1e000000}, 1, {SIGNAL_CYCLE, false}},
    {PMU_POWER7, {.mmcr1 = 0x0c00000400800000}, 2, {SIGNAL_LOAD, false}},
    {PMU_POWER7, {.mmcr1 = 0x0c00000000800000}, 2, {SIGNAL_UNMODELLED, false}}, // not combined
    {PMU_POWER7, {.mmcr1 = 0x6000000082000000}, 1, {SIGNAL_STORE, false}},
    {PMU_POWER7, {.mmcr1 = 0x6000200082000000}, 1, {SIGNAL_UNMODELLED, false}}, // another L2 select

    {PMU_POWER8, {.mmcr1 = 0xe0}, 4, {SIGNAL_INSTRUCTION, true}},
    {PMU_POWER8, {.mmcr1 = 0xf6f6f6f6}, 1, {SIGNAL_IERAT_MISS, false}},
    {PMU_POWER8, {.mmcr1 = 0xf6f6f6f6}, 4, {SIGNAL_MISPREDICT, false}},
    {PMU_POWER8, {.mmcr1 = 0xc000000000000000}, 1, {SIGNAL_NONE, false}},
    {PMU_POWER8, {0}, 6, {SIGNAL_CYCLE, false}},
    {PMU_POWER8, {0}, 7, {SIGNAL_NONE, false}},

    {PMU_POWER9, {.mmcr1 = 0x6000008080000000}, 1, {SIGNAL_STORE, false}},
    {PMU_POWER9, {.mmcr1 = 0x6000000080000000}, 1, {SIGNAL_LOAD_MISS, false}},

    {PMU_POWER10, {.mmcr1 = 0x0006000000000080, .mmcr2 = 0x8}, 4, {SIGNAL_STORE, false}},
    {PMU_POWER10, {.mmcr1 = 0x0006000000000080}, 4, {SIGNAL_UNMODELLED, false}},
    {PMU_POWER10, {.mmcr1 = 0x000c000000000040, .mmcr3 = 0x81a0}, 4, {SIGNAL_DATA_FROM_L3, false}},
    {PMU_POWER10, {.mmcr1 = 0x000c000000000040, .mmcr3 = 0x01a0}, 4, {SIGNAL_DATA_FROM_L2, false}},
};

TEST_EACH(the_register_bits_choose_the_signal, COUNT_OF(settings))
{
    struct chip_config config = {.cpu.pmu = settings[_i].generation};
    struct signal_choice choice = power_decode_selectors(&config, &settings[_i].selectors, settings[_i].pmc);
    ck_assert_int_eq(choice.signal, settings[_i].choice.signal);
    ck_assert_int_eq(choice.marked, settings[_i].choice.marked);
}

static const struct {
    enum pmu_generation generation;
    uint64_t code;
    const char *name;
} codes[] = {
    {PMU_PPC970, 0x1007, "none"}, // PMC1's own event 7, not cycles
    {PMU_POWER6, 0x30001e, "PM_CYC"},
    {PMU_POWER7, 0x16180, "none"},
    {PMU_POWER8, 0x10401e0, "PM_MRK_INST_CMPL"},
    {PMU_POWER8, 0xc00000000001001e, "PM_CYC"},
    {PMU_POWER8, 0x5001e, "none"},
    {PMU_POWER8, 0xf6, "none"}, // means something else on each counter
    {PMU_POWER9, 0x34340401e0, "PM_MRK_INST_CMPL"},
    {PMU_POWER9, 0x11c040, "PM_DATA_FROM_L2_NO_CONFLICT"},
    {PMU_POWER9, 0x21c040, "none"}, // with prefetches
    {PMU_POWER10, 0x353c0401e0, "PM_MRK_INST_CMPL"},
    {PMU_POWER10, 0x010000046080, "PM_L2_ST"},
    {PMU_POWER10, 0x46080, "none"},
    {PMU_POWER10, 0x10340000003c040, "PM_DATA_FROM_L3"},
    {PMU_AMD_IBS, 0x1e, "none"},
};

TEST_EACH(a_raw_code_names_its_event_whatever_its_options, COUNT_OF(codes))
{
    const struct power_event *event = power_event_by_code(codes[_i].generation, codes[_i].code);
    ck_assert_str_eq(event ? event->name : "none", codes[_i].name);
}

TEST_EACH(names_and_codes_are_unique_and_no_cycle_event_is_marked, PMU_AMD_IBS)
{
    size_t count = 0;
    const struct power_event *events = power_events(_i, &count);
    bool seen[SIGNAL_NONE + 1] = {false};
    int32_t signals = 0;
    for (size_t i = 0; i < count; i++) {
        ck_assert_ptr_eq(power_event_by_code(_i, events[i].code), &events[i]);
        ck_assert(!events[i].choice.marked || events[i].choice.signal < SIGNAL_CYCLE);
        for (size_t j = 0; j < i; j++)
            ck_assert_str_ne(events[i].name, events[j].name);
        signals += events[i].choice.signal != SIGNAL_NONE && !seen[events[i].choice.signal];
        seen[events[i].choice.signal] = true;
    }
    ck_assert_int_ge(signals, _i >= PMU_POWER8 ? 30 : 15);
}

TEST(a_power9_cache_event_counts_only_beside_one_on_pmc4)
{
    struct chip_config config = {.cpu.pmu = PMU_POWER9, .errata.cache_needs_pmc4 = 1};
    struct power_selectors alone = {.mmcr1 = 0x60000000801e0000};
    struct power_selectors with_pmc4 = {.mmcr1 = 0x60060000801e0080};
    ck_assert_int_eq(power_decode_selectors(&config, &alone, 1).signal, SIGNAL_NONE);
    ck_assert_int_eq(power_decode_selectors(&config, &alone, 2).signal, SIGNAL_CYCLE);
    ck_assert_int_eq(power_decode_selectors(&config, &with_pmc4, 1).signal, SIGNAL_LOAD_MISS);
}

TEST(each_early_power9_has_its_own_unusable_events)
{
    struct chip_config config = {.cpu = {.pmu = PMU_POWER9, .pvr = 0x004e1201}};
    struct power_selectors selectors = {.mmcr1 = 0x0c00000034560000}; // 0x10134 and 0x2c056
    ck_assert_int_eq(power_decode_selectors(&config, &selectors, 1).signal, SIGNAL_STORE);
    config.errata.unusable_events = 1;
    ck_assert_int_eq(power_decode_selectors(&config, &selectors, 1).signal, SIGNAL_NONE);
    ck_assert_int_eq(power_decode_selectors(&config, &selectors, 2).signal, SIGNAL_UNMODELLED);
    config.cpu.pvr = 0x004e1202;
    ck_assert_int_eq(power_decode_selectors(&config, &selectors, 1).signal, SIGNAL_STORE);
    ck_assert_int_eq(power_decode_selectors(&config, &selectors, 2).signal, SIGNAL_NONE);
}
