// What a sample says about its instruction's access to memory: the address, the source and the latency.
#include "models/amd/registers.h"
#include "sim/check/trial.h"

#define HIT(level) (PERF_MEM_LVL_##level | PERF_MEM_LVL_HIT)

struct source {
    const char *name;
    uint64_t level;                // PERF_MEM_LVL_* bits
    uint64_t number, other_number; // the PERF_MEM_LVLNUM_* that fit, if the driver gives one
};

static const struct source IN_L1 = {"an L1 hit", HIT(L1), PERF_MEM_LVLNUM_L1, 0};
static const struct source IN_L2 = {"an L2 hit", HIT(L2), PERF_MEM_LVLNUM_L2, 0};
static const struct source IN_L3 = {"an L3 hit", HIT(L3), PERF_MEM_LVLNUM_L3, PERF_MEM_LVLNUM_ANY_CACHE};
static const struct source IN_MEMORY = {"local memory", HIT(LOC_RAM), PERF_MEM_LVLNUM_RAM, 0};
static const struct source IN_FLIGHT = {"a fill buffer", HIT(LFB), PERF_MEM_LVLNUM_LFB, 0};
static const struct source PAST_L1 = {"an L1 miss", PERF_MEM_LVL_L1 | PERF_MEM_LVL_MISS, PERF_MEM_LVLNUM_L1,
                                      0};
static const struct source UNKNOWN = {"an unknown level", 0, 0, 0};

static bool happened(const struct sampled_instruction *instruction, uint32_t signal)
{
    return instruction->signals & SIGNAL_BIT(signal);
}

// Erratum 1293. The driver goes by the model number, even if the erratum is switched off.
static bool distrusts_source(const struct chip_config *chip)
{
    return chip->errata.ibs_1293 || (chip->cpu.family == 0x19 && chip->cpu.model <= 0xf);
}

static const struct source *true_source(const struct trial *trial, const struct sampled_instruction *access)
{
    if (happened(access, SIGNAL_DATA_FROM_L2))
        return &IN_L2;
    if (happened(access, SIGNAL_DATA_FROM_L3))
        return &IN_L3;
    if (happened(access, SIGNAL_DATA_FROM_MEMORY))
        return &IN_MEMORY;
    bool pending = happened(access, DETAIL_LINE_PENDING);
    bool misses = pending || happened(access, SIGNAL_STORE_MISS);
    if (trial->power)
        return misses ? &PAST_L1 : &IN_L1;
    if (!misses && !happened(access, DETAIL_PREFETCH_MISS))
        return &IN_L1;
    const struct source *unnamed = pending ? &IN_FLIGHT : &UNKNOWN;
    uint32_t traits = access->record.decoded.traits;
    if (distrusts_source(&trial->session->config.chip) && (pending || traits & IS_PREFETCH))
        return unnamed;
    bool in_memory = happened(access, DETAIL_LINE_FROM_MEMORY);
    if (!in_memory && !happened(access, DETAIL_LINE_FROM_L3) && !happened(access, SIGNAL_STORE_L2_MISS))
        return &IN_L2;
    // Beyond the L2, IBS names the source of loads and prefetches only.
    return !(traits & (IS_LOAD | IS_PREFETCH)) ? unnamed : in_memory ? &IN_MEMORY : &IN_L3;
}

static bool names_source(union perf_mem_data_src found, const struct source *source)
{
    // Before Zen4, IBS cannot tell the L3 from a neighbour's cache.
    uint64_t ignored = PERF_MEM_LVL_NA | (source == &IN_L3 ? PERF_MEM_LVL_REM_CCE1 : 0);
    uint64_t number = found.mem_lvl_num;
    return (found.mem_lvl & ~ignored) == source->level && !found.mem_remote &&
           !(found.mem_snoop & PERF_MEM_SNOOP_HITM) &&
           (!number || number == PERF_MEM_LVLNUM_NA || number == source->number ||
            number == source->other_number);
}

// An x86 instruction that both loads and stores counts as a load.
static uint64_t true_operation(const struct trial *trial, const struct record *record)
{
    uint32_t traits = record->data_size ? record->decoded.traits : 0;
    if (traits & (IS_LOAD | (trial->power ? 0 : IS_PREFETCH)))
        return PERF_MEM_OP_LOAD;
    return traits & IS_STORE ? PERF_MEM_OP_STORE : 0;
}

static uint64_t true_translation(const struct sampled_instruction *access)
{
    if (!happened(access, SIGNAL_DERAT_MISS))
        return PERF_MEM_TLB_L1 | PERF_MEM_TLB_HIT;
    return PERF_MEM_TLB_L2 | (happened(access, SIGNAL_DTLB_MISS) ? PERF_MEM_TLB_MISS : PERF_MEM_TLB_HIT);
}

static void judge_source(struct trial *trial, const struct sampled_instruction *access)
{
    union perf_mem_data_src found = {.val = trial->sample->sample->data_source};
    uint64_t operation = true_operation(trial, &access->record);
    const char *verb = operation == PERF_MEM_OP_LOAD ? "a load" : "a store";
    const struct source *source = true_source(trial, access);
    const char *actual =
        TEXT("0x%" PRIx64 ": mem_op 0x%x, mem_lvl 0x%x, mem_lvl_num %u, mem_snoop 0x%x, "
             "mem_dtlb 0x%x",
             (uint64_t)found.val, (uint32_t)found.mem_op, (uint32_t)found.mem_lvl,
             (uint32_t)found.mem_lvl_num, (uint32_t)found.mem_snoop, (uint32_t)found.mem_dtlb);
    uint64_t address = access->record.address;
    if ((found.mem_op & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE)) != operation)
        trial_fail(trial, "data source", address, operation ? verb : "neither a load nor a store", actual);
    else if (operation && !names_source(found, source))
        trial_fail(trial, "data source", address, TEXT("%s, with %s as its source", verb, source->name),
                   actual);
    else if (operation && !trial->power && found.mem_dtlb != true_translation(access))
        trial_fail(trial, "data source", address, TEXT("mem_dtlb 0x%" PRIx64, true_translation(access)),
                   actual);
}

static void expect_data_address(struct trial *trial, uint64_t expected, const char *reason)
{
    uint64_t found = trial->sample->sample->address;
    found = found == UINT64_MAX ? 0 : found;
    trial->data_addresses += found != 0;
    bool hidden = trial->sample->event->parsed->attr.exclude_kernel && is_kernel_address(expected);
    if (found == (hidden ? 0 : expected))
        return;
    trial_fail(trial, hidden ? "leak" : "data address", trial->sample->sample->ip,
               hidden     ? "no kernel data address in a :u profile"
               : expected ? TEXT("0x%" PRIx64 ", %s", expected, reason)
                          : TEXT("none: %s", reason),
               TEXT("0x%" PRIx64, trial->sample->sample->address));
}

// MMCRA keeps seven or eight bits of a latency.
static void judge_power_weight(struct trial *trial)
{
    const struct slot *slot = &trial->tagged;
    union perf_sample_weight found = {.full = trial->sample->sample->weight};
    uint64_t latency = slot->finish - slot->issue;
    uint64_t to_finish = field_get(trial_register(trial, SPR_SIER2), SIER2_FINISH_CYCLES);
    uint64_t to_dispatch = field_get(trial_register(trial, SPR_SIER2), SIER2_DISPATCH_CYCLES);
    if (found.var1_dw > latency || found.var1_dw < latency - latency / 32)
        trial_fail(trial, "weight", trial->sample->sample->ip,
                   TEXT("a latency of %" PRIu64 " cycles", latency), TEXT("%u", found.var1_dw));
    else if (trial->power->has_isa31 && (found.var2_w != to_finish || found.var3_w != to_dispatch))
        trial_fail(trial, "weight", trial->sample->sample->ip,
                   TEXT("%" PRIu64 " cycles to finish and %" PRIu64 " to dispatch", to_finish, to_dispatch),
                   TEXT("%u and %u", found.var2_w, found.var3_w));
}

static void judge_eligibility(struct trial *trial, const struct sampled_instruction *marked)
{
    static const struct register_field sampling_mode = {24, 2};
    static const struct register_field eligibility = {26, 3};
    const struct session_event *event = trial->sample->event;
    uint64_t code = event->parsed->attr.config;
    if (!(marked->signals &
          power_eligible_signals(field_get(code, sampling_mode), field_get(code, eligibility))))
        trial_fail(trial, "marking", marked->record.address,
                   TEXT("only instructions that %s may mark", event->name), "another kind");
}

static void judge_power_access(struct trial *trial, const struct sample_truth *truth)
{
    if (!trial_is_marking(trial))
        expect_data_address(trial, trial_register(trial, SPR_SDAR), "which SDAR holds");
    else if (trial_chip_says(trial, trial->power->sampled.sdar_valid))
        expect_data_address(trial, truth->sampled.data_address, "which the marked instruction accessed");
    else
        expect_data_address(trial, 0, "the chip says that SDAR is not the marked instruction's");
    if (!trial->power->has_isa207 || !trial_is_marking(trial) || !truth->sampled.known)
        return;
    judge_eligibility(trial, &truth->instruction);
    judge_source(trial, &truth->instruction);
    if (sample_has(trial->sample, PERF_SAMPLE_WEIGHT_STRUCT))
        judge_power_weight(trial);
}

static void judge_ibs_weight(struct trial *trial, const struct sampled_instruction *access)
{
    union perf_sample_weight found = {.full = trial->sample->sample->weight};
    uint64_t data3 = trial_register(trial, MSR_IBS_OP_DATA3);
    bool missed = true_operation(trial, &access->record) == PERF_MEM_OP_LOAD && (data3 & DATA3_CACHE_MISS);
    uint64_t latency = missed ? field_get(data3, DATA3_MISS_LATENCY) : 0;
    uint64_t to_retire = field_get(trial_register(trial, MSR_IBS_OP_DATA), DATA_TAG_TO_RETIRE);
    if (found.var1_dw != latency || (missed && found.var2_w != to_retire))
        trial_fail(trial, "weight", access->record.address,
                   TEXT("a miss of %" PRIu64 " cycles, and %" PRIu64 " to retire", latency, to_retire),
                   TEXT("%u and %u", found.var1_dw, found.var2_w));
}

static void judge_ibs_access(struct trial *trial, const struct sample_truth *truth)
{
    const struct session *session = trial->session;
    const struct sampled_instruction *access = &truth->instruction;
    uint64_t address = truth->sampled.data_address;
    expect_data_address(trial, address, address ? "which the tagged op accessed" : "the op accessed nothing");
    judge_source(trial, access);
    if (sample_has(trial->sample, PERF_SAMPLE_WEIGHT_STRUCT))
        judge_ibs_weight(trial, access);
    if ((trial->sample->event->parsed->attr.config & OP_L3_MISS_ONLY) &&
        !happened(access, SIGNAL_DATA_FROM_MEMORY) && !happened(access, DETAIL_LINE_FROM_MEMORY))
        trial_fail(trial, "data source", access->record.address, "only ops that missed the L3", "another op");
    uint64_t physical = address ? chip_physical_address(&session->config.chip,
                                                        session->machine.cpu->perf.address_space, address)
                                : 0;
    if (sample_has(trial->sample, PERF_SAMPLE_PHYS_ADDR) &&
        trial->sample->sample->physical_address != physical)
        trial_fail(trial, "physical address", access->record.address, TEXT("0x%" PRIx64, physical),
                   TEXT("0x%" PRIx64, trial->sample->sample->physical_address));
}

void judge_memory(struct trial *trial)
{
    if (sample_has(trial->sample, PERF_SAMPLE_ADDR))
        (trial->power ? judge_power_access : judge_ibs_access)(trial, trial->sample->truth);
}
