// The expected words follow the layouts in the comments of linux/perf_event.h.
#include "tests/support/test.h"
#include "traces/perf_swap.h"

#include <errno.h>

static union perf_record record;
static struct perf_sample_storage storage;

static const struct perf_count counts[] = {{100, 1, 7}, {200, 2, 8}};
static const struct perf_reading reading = {50, 25, counts, 2};
static const uint64_t registers[PERF_REGISTER_COUNT] = {[0] = 60, [2] = 62, [63] = 63};
static const uint64_t chain[] = {PERF_CONTEXT_USER, 0x1000};
static const struct perf_branch_entry branches[] = {{.from = 0x10, .to = 0x20, .mispred = 1}};

static const struct perf_event_attr every_field = {
    .sample_type = PERF_SAMPLE_ENCODABLE & ~(uint64_t)PERF_SAMPLE_WEIGHT,
    .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
    .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX,
    .sample_regs_user = 0x5,
    .sample_stack_user = 16,
    .sample_regs_intr = UINT64_C(1) << 63,
    .sample_id_all = 1,
};

static const struct perf_sample full_sample = {
    .misc = PERF_RECORD_MISC_USER,
    .origin = {.pid = 3, .tid = 4, .time = 5, .id = 1, .stream_id = 9, .cpu = 2},
    .ip = 0x1000,
    .address = 0x2000,
    .period = 11,
    .reading = {50, 25, counts, 2},
    .chain = chain,
    .chain_length = 2,
    .raw = "abcde",
    .raw_size = 5,
    .branches = branches,
    .branch_count = 1,
    .branch_hardware_index = 31,
    .user_registers = {PERF_SAMPLE_REGS_ABI_64, registers},
    .interrupt_registers = {PERF_SAMPLE_REGS_ABI_64, registers},
    .user_stack = "ABC",
    .user_stack_size = 3,
    .weight = 12,
    .data_source = 13,
    .transaction = 14,
    .physical_address = 15,
    .data_page_size = 4096,
    .code_page_size = 65536,
};

#define assert_words(size, words, ...)                                                                       \
    do {                                                                                                     \
        const uint64_t expected[] = {__VA_ARGS__};                                                           \
        ck_assert_int_eq(size, sizeof expected);                                                             \
        ck_assert_mem_eq(words, expected, sizeof expected);                                                  \
    } while (0)

TEST(a_sample_has_its_fields_in_the_order_of_the_abi)
{
    memset(&record, 0xff, sizeof record);
    assert_words(perf_encode_sample(&record, &every_field, &full_sample), record.words,
                 0x0140000200000009,                             // 320 bytes, user, SAMPLE
                 1, 0x1000, 0x400000003, 5, 0x2000, 1, 9, 2, 11, // identifier to period
                 2, 100, 1, 200, 2,                              // counts
                 2, PERF_CONTEXT_USER, 0x1000,                   // chain
                 0x646362610000000c, 0x65,                       // raw, padded to 12 bytes
                 1, 31, 0x10, 0x20, 1,                           // branches
                 2, 60, 62,                                      // user registers
                 16, 0x434241, 0, 3,                             // user stack
                 12, 13, 14,                                     // weight to transaction
                 2, 63,                                          // interrupt registers
                 15, 4096, 65536);
}

// Pairs of halves keep their order, raw data stay bytes, and bit fields start from the top.
TEST(a_big_endian_sample_has_each_field_reversed)
{
    static union perf_record big;
    int32_t size = perf_encode_sample(&record, &every_field, &full_sample);
    perf_copy_to_big_endian(&big, &record, &every_field);
    perf_swap_words(&big, (size_t)size);
    assert_words(size, big.words, 0x0000000900020140,                      // SAMPLE, user, 320 bytes
                 1, 0x1000, 0x300000004, 5, 0x2000, 1, 9, 0x200000000, 11, // identifier to period
                 2, 100, 1, 200, 2, 2, PERF_CONTEXT_USER, 0x1000,          // counts and chain
                 0x0000000c61626364, 0x6500000000000000,                   // raw
                 1, 31, 0x10, 0x20, 0x8000000000000000,                    // branches
                 2, 60, 62, 16, 0x434241, 0, 3, 12, 13, 14, 2, 63, 15, 4096, 65536);
}

TEST(a_decoded_sample_encodes_to_the_same_bytes)
{
    static union perf_record again;
    struct perf_sample sample;
    int32_t size = perf_encode_sample(&record, &every_field, &full_sample);
    ck_assert_int_eq(perf_decode_sample(&record, &every_field, &sample, &storage), 0);
    ck_assert_uint_eq(sample.user_registers.values[2], 62);
    ck_assert_int_eq(perf_encode_sample(&again, &every_field, &sample), size);
    ck_assert_mem_eq(&again, &record, size);
}

TEST(a_sample_of_any_other_size_is_damaged)
{
    struct perf_sample sample;
    int32_t size = perf_encode_sample(&record, &every_field, &full_sample);
    for (int32_t claimed = 0; claimed < size + 32; claimed++) {
        record.header.size = (uint16_t)claimed;
        ck_assert_int_eq(perf_decode_sample(&record, &every_field, &sample, &storage),
                         claimed == size ? 0 : -EBADMSG);
    }
}

TEST(registers_without_an_abi_take_one_word)
{
    struct perf_event_attr attr = {.sample_type = PERF_SAMPLE_REGS_USER, .sample_regs_user = 0xff};
    assert_words(perf_encode_sample(&record, &attr, &(struct perf_sample){0}), record.words,
                 0x0010000000000009, 0);
}

TEST(a_sample_past_the_largest_size_is_refused)
{
    static const uint64_t long_chain[8190];
    struct perf_event_attr attr = {.sample_type = PERF_SAMPLE_CALLCHAIN};
    struct perf_sample sample = {.chain = long_chain, .chain_length = 8189};
    ck_assert_int_eq(perf_encode_sample(&record, &attr, &sample), 65528);
    sample.chain_length++;
    ck_assert_int_eq(perf_encode_sample(&record, &attr, &sample), -E2BIG);
}

TEST(other_records_end_with_their_origin_only_under_sample_id_all)
{
    struct perf_event_attr attr = every_field;
    assert_words(perf_encode_lost(&record, &attr, &full_sample.origin, 77), record.words, 0x0048000000000002,
                 1, 77, 0x400000003, 5, 1, 9, 2, 1);
    attr.sample_id_all = 0;
    assert_words(perf_encode_throttle(&record, &attr, &full_sample.origin, PERF_RECORD_THROTTLE),
                 record.words, 0x0020000000000005, 5, 1, 9);
}

TEST(read_gives_the_value_first_unless_it_is_of_a_group)
{
    uint64_t words[16];
    uint64_t format =
        PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | PERF_FORMAT_LOST;
    assert_words(perf_encode_reading(words, sizeof words, 0, &reading), words, 100);
    assert_words(perf_encode_reading(words, sizeof words, format, &reading), words, 100, 50, 25, 1, 7);
    assert_words(perf_encode_reading(words, sizeof words, format | PERF_FORMAT_GROUP, &reading), words, 2, 50,
                 25, 100, 1, 7, 200, 2, 8);
    ck_assert_int_eq(perf_encode_reading(words, 39, format, &reading), -ENOSPC);
}
