// Programs IBS's registers by hand, and feeds the core made-up instructions.
#include "models/pmu/amd_ibs/registers.h"
#include "tests/models/bare_chip.h"

#define ZEN5 "cpu.ibs_caps=0x81bff"

enum {
    TAGGED = 15, // the op that a limit of 16 tags
    SOURCE_L3 = 1,
    SOURCE_DRAM = 3,
};

TEST(ibs_tags_the_op_that_reaches_the_limit)
{
    make_chip("zen3", NULL);
    chip_write_register(chip, MSR_IBS_OP_CTL, OP_ENABLE | OP_COUNT_OPS | 48 / 16 | field_put(5, OP_COUNT));
    ck_assert(chip_run(chip, records, LENGTH, true).interrupted);
    ck_assert(peek(MSR_IBS_OP_CTL) & OP_VALID);
    ck_assert_uint_eq(peek(MSR_IBS_OP_RIP), records[48 - 5 - 1].address);
}

TEST_EACH(zen2_reloads_the_fetch_count_only_when_the_enable_bit_rises, 2)
{
    make_chip(_i ? "zen2" : "zen3", NULL);
    chip_write_register(chip, MSR_IBS_FETCH_CTL, FETCH_ENABLE | 2);
    ck_assert(chip_run(chip, records, LENGTH, true).interrupted);
    chip_write_register(chip, MSR_IBS_FETCH_CTL, FETCH_ENABLE | 2);
    ck_assert_uint_eq(field_get(peek(MSR_IBS_FETCH_CTL), FETCH_COUNT), _i ? 2 : 0);
}

TEST(the_nmi_is_due_the_interrupt_delay_after_the_tagged_op_retires)
{
    make_chip("zen3", NULL);
    chip_write_register(chip, MSR_IBS_OP_CTL, OP_ENABLE | OP_COUNT_OPS | 1);
    chip_run(chip, records, TAGGED + 1, true);
    ck_assert_uint_eq(chip_interrupt_due(chip), chip_cycle(chip) + 30);
}

// Overflows the count of cycles while the core is empty, so that the first group is the next.
static uint64_t tag_by_cycles(uint32_t instructions)
{
    chip_write_register(chip, MSR_IBS_OP_CTL, OP_ENABLE | 1);
    chip_wait(chip, 16);
    chip_run(chip, records, instructions, true);
    ck_assert(peek(MSR_IBS_OP_CTL) & OP_VALID);
    return (peek(MSR_IBS_OP_RIP) - CODE) / 4;
}

TEST(counting_cycles_tags_each_op_of_the_next_group_alike)
{
    make_chip("zen3", "core.dispatch_width=4");
    chip_set_interrupts(chip, false, NEVER);
    uint32_t tags[16] = {0};
    for (int32_t round = 0; round < 400; round++)
        tags[tag_by_cycles(16)]++;
    // The standard deviation is 8.7.
    for (int32_t place = 0; place < 4; place++)
        ck_assert_msg(tags[place] > 65 && tags[place] < 135, "op %d has %u tags", place, tags[place]);
    ck_assert_uint_eq(tags[0] + tags[1] + tags[2] + tags[3], 400);
}

TEST(cycles_that_overflow_during_a_system_instruction_tag_it)
{
    make_chip("zen3", "latency.special=200");
    records[0].decoded.instruction_class = CLASS_SYSTEM;
    chip_run(chip, records, 1, true);
    chip_write_register(chip, MSR_IBS_OP_CTL, OP_ENABLE | 96 / 16);
    chip_run(chip, records, 1, true);
    ck_assert(peek(MSR_IBS_OP_CTL) & OP_VALID);
    ck_assert_uint_eq(peek(MSR_IBS_OP_RIP), CODE);
}

// Says whether the tagged op gave a sample.
static bool sample_op(uint64_t filters)
{
    chip_write_register(chip, MSR_IBS_OP_CTL, OP_ENABLE | OP_COUNT_OPS | filters | 1);
    chip_run(chip, records, TAGGED + 1, true);
    return peek(MSR_IBS_OP_CTL) & OP_VALID;
}

static const struct {
    const char *latency;
    uint16_t traits;
    uint32_t threshold;
    bool sampled;
} latencies[] = {
    {"memory.latency=200", IS_LOAD, 0, true},   {"memory.latency=200", IS_LOAD, 1, false},
    {"memory.latency=1500", IS_LOAD, 7, true},  {"memory.latency=1500", IS_LOAD, 15, false},
    {"memory.latency=200", IS_STORE, 0, false}, {"memory.latency=200", IS_PREFETCH, 0, false},
};

TEST_EACH(zen5_samples_only_loads_slower_than_the_threshold, COUNT_OF(latencies))
{
    make_chip("zen4", ZEN5, latencies[_i].latency);
    make_access(TAGGED, latencies[_i].traits, DATA);
    uint64_t filter = UINT64_C(1) << 63 | (uint64_t)latencies[_i].threshold << 59;
    ck_assert_int_eq(sample_op(filter), latencies[_i].sampled);
    ck_assert_uint_eq(peek(MSR_IBS_OP_CTL) >> 59, filter >> 59);
}

TEST(zen4_has_no_latency_filter)
{
    make_chip("zen4", NULL);
    ck_assert(sample_op(UINT64_C(1) << 63));
    ck_assert_uint_eq(peek(MSR_IBS_OP_CTL) >> 59, 0);
}

TEST_EACH(zen5_gives_the_page_size_even_on_a_tlb_miss, 3)
{
    static const char *const sizes[] = {"memory.page_size=4K", "memory.page_size=2M", "memory.page_size=1G"};
    make_chip("zen4", ZEN5, sizes[_i]);
    make_access(TAGGED, IS_LOAD, UINT64_C(1) << 32);
    ck_assert(sample_op(0));
    ck_assert_uint_eq(peek(MSR_IBS_OP_DATA3) & (0x7c | 1 << 19), 0xc | _i << 4);
}

#define MISS (DATA3_CACHE_MISS | DATA3_L2_MISS)
#define JOINS (MISS | DATA3_NO_NEW_REQUEST)

// No cache has held the line. An earlier access to it, if any, is the instruction before.
static const struct {
    uint16_t earlier, traits;
    uint64_t data3, source;
    bool has_latency;
} cold_accesses[] = {
    {0, IS_LOAD, MISS, SOURCE_DRAM, true},
    {0, IS_PREFETCH, MISS, SOURCE_DRAM, false},
    {0, IS_STORE, MISS, 0, false},
    {0, IS_LOAD | IS_STORE, MISS, SOURCE_DRAM, true},
    {IS_LOAD, IS_LOAD, JOINS, SOURCE_DRAM, true},
    {IS_PREFETCH, IS_LOAD, JOINS, SOURCE_DRAM, true},
    {IS_LOAD, IS_PREFETCH, JOINS, SOURCE_DRAM, false},
    {IS_LOAD, IS_STORE, JOINS, 0, false},
};

TEST_EACH(an_access_to_a_line_in_memory_says_so, COUNT_OF(cold_accesses))
{
    make_chip("zen4", NULL);
    if (cold_accesses[_i].earlier)
        make_access(TAGGED - 1, cold_accesses[_i].earlier, DATA + 8);
    make_access(TAGGED, cold_accesses[_i].traits, DATA);
    ck_assert(sample_op(0));
    uint64_t data3 = peek(MSR_IBS_OP_DATA3);
    ck_assert_uint_eq(data3 & JOINS, cold_accesses[_i].data3);
    ck_assert_uint_eq(peek(MSR_IBS_OP_DATA2), cold_accesses[_i].source);
    ck_assert_int_eq(field_get(data3, DATA3_MISS_LATENCY) != 0, cold_accesses[_i].has_latency);
    ck_assert(cold_accesses[_i].earlier || data3 & DATA3_L1_TLB_MISS);
}

TEST_EACH(a_prefetch_from_the_l3_says_so_and_is_no_l3_miss, 2)
{
    // Neither the L1 nor the L2 can hold two lines that are 64K apart.
    make_chip("zen4", "l1d.size=4K", "l1d.ways=1", "l2.size=64K", "l2.ways=1");
    make_access(0, IS_LOAD, DATA + 0x800);
    make_access(1, IS_LOAD, DATA + 0x10800);
    chip_run(chip, records, 2, true);
    records[0] = records[1] = records[2];
    make_access(TAGGED, IS_PREFETCH, DATA + 0x800);
    ck_assert_int_eq(sample_op(_i ? OP_L3_MISS_ONLY : 0), !_i);
    ck_assert_uint_eq(peek(MSR_IBS_OP_DATA2), _i ? 0 : SOURCE_L3 | DATA2_OWNED);
}
