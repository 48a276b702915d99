#include "models/pmu/power/generation.h"

#include "models/stream.h"

#define BIT(number) (UINT64_C(1) << (number))
#define ISA207                                                                                               \
    .counters = 6, .has_isa207 = true, .sdar_rule = SDAR_BY_MMCRA_MODE,                                      \
    .sampled = {                                                                                             \
        .problem_state = BIT(25), .hypervisor = BIT(24), .siar_valid = BIT(22), .sdar_valid = BIT(21)}

static const struct power_generation generations[] = {
    [PMU_PPC970] = {.counters = 8, .marks_only = true, .sampled = {.sdar_valid = BIT(31)}},
    [PMU_POWER5_PLUS] = {.counters = 6,
                         .limited_pmc56 = true,
                         .has_slot_field = true,
                         .sampled = {.problem_state = BIT(27), .hypervisor = BIT(28), .sdar_valid = BIT(31)}},
    [PMU_POWER6] = {.counters = 6,
                    .limited_pmc56 = true,
                    .sdar_rule = SDAR_BY_MMCRA_BITS,
                    .sampled = {.problem_state = BIT(41), .hypervisor = BIT(42), .sdar_valid = BIT(43)}},
    [PMU_POWER7] = {.counters = 6,
                    .sdar_rule = SDAR_BY_MMCRA_BITS,
                    .sampled = {.problem_state = BIT(41), .hypervisor = BIT(42), .sdar_valid = BIT(43)}},
    [PMU_POWER7_PLUS] = {.counters = 6,
                         .sdar_rule = SDAR_BY_MMCRA_BITS,
                         .sampled = {.problem_state = BIT(41),
                                     .hypervisor = BIT(42),
                                     .siar_valid = BIT(28),
                                     .sdar_valid = BIT(27)}},
    [PMU_POWER8] = {ISA207, .branch_filters = 2, .latency_mantissa = {19, 7}, .threshold = {32, 10}},
    [PMU_POWER9] = {ISA207, .branch_filters = 2, .latency_mantissa = {19, 7}, .threshold = {45, 10}},
    [PMU_POWER10] = {ISA207, .has_isa31 = true, .branch_filters = 4, .latency_mantissa = {19, 8},
                     .threshold = {45, 11}},
};

const struct power_generation *power_generation_of(enum pmu_generation generation)
{
    return &generations[generation];
}

// The driver's mem-loads, mem-stores and mem_access events fix three of these: real POWER8 profiles of
// mem_access hold reloads and no L1 hit. The others are assumed.
uint64_t power_eligible_signals(uint32_t sampling_mode, uint32_t eligibility)
{
    static const struct {
        uint32_t mode, eligibility;
        enum signal signal;
    } choices[] = {
        {0, 0, SIGNAL_INSTRUCTION}, {0, 1, SIGNAL_LOAD_OR_STORE}, {0, 4, SIGNAL_INSTRUCTION},
        {0, 5, SIGNAL_LOAD},        {0, 7, SIGNAL_STORE},         {1, 0, SIGNAL_LOAD_MISS},
        {2, 0, SIGNAL_BRANCH},      {2, 1, SIGNAL_MISPREDICT},    {2, 4, SIGNAL_TAKEN_BRANCH},
    };
    for (uint32_t row = 0; row < sizeof choices / sizeof choices[0]; row++)
        if (choices[row].mode == sampling_mode && choices[row].eligibility == eligibility)
            return SIGNAL_BIT(choices[row].signal);
    return 0;
}
