// A block that has been translated again for one kind of skip must still suit every other run.
#include "isa/engine.h"
#include "tests/isa/guest.h"
#include "tests/support/test.h"

enum {
    PASS = 5,    // instructions
    COUNTER = 4, // r4 or rsp
};

// Each pass adds 1 to the word at DATA + 64.
static const struct {
    enum isa isa;
    const char *source;
} loops[] = {
    {ISA_POWER_LITTLE, "1: lis 3,0x2000; ld 4,64(3); addi 4,4,1; std 4,64(3); b 1b"},
    {ISA_X86_64, "1: mov ebx,0x20000000; mov rsp,[rbx+64]; inc rsp; mov [rbx+64],rsp; jmp 1b"},
};

static struct line_log lines;

static struct batch skip_passes(struct executor *executor, uint32_t passes, bool logs)
{
    struct batch batch;
    for (uint32_t pass = 0; pass < passes; pass++)
        executor_skip_observed(executor, PASS, &(struct skip_observer){.lines = logs ? &lines : NULL},
                               &batch);
    return batch;
}

static enum block_kind kind_of_loop(const struct executor *executor)
{
    return find_block(&executor->code_space, CODE, false)->kind;
}

// After ten passes. The cases are each ISA, without and with a log.
static struct executor *open_hot_loop(int32_t which)
{
    struct executor *executor = open_assembly(loops[which / 2].isa, loops[which / 2].source);
    skip_passes(executor, 10, which % 2);
    ck_assert_int_eq(kind_of_loop(executor), which % 2 ? BLOCK_HOT_LOGGING : BLOCK_HOT);
    return executor;
}

TEST_EACH(hot_code_logs_its_lines, 2 * COUNT_OF(loops))
{
    static const uint64_t expected[] = {CODE + LINE_CODE, DATA + 64 + LINE_LOADED, DATA + 64 + LINE_STORED};
    struct executor *executor = open_hot_loop(_i);
    lines = (struct line_log){0};
    skip_passes(executor, 3, true);
    ck_assert_uint_eq(lines.count, COUNT_OF(expected));
    ck_assert_mem_eq(lines.lines, expected, sizeof(expected));
    executor_close(executor);
}

TEST_EACH(hot_code_gives_records_and_is_rewound, 2 * COUNT_OF(loops))
{
    struct executor *executor = open_hot_loop(_i);
    struct batch batch;
    executor_run(executor, 4 * PASS, PRIVILEGE_USER, &batch);
    for (const struct record *pass = batch.records; pass < batch.records + batch.count; pass += PASS) {
        ck_assert_uint_eq(pass->address, CODE);
        ck_assert_uint_eq(pass[1].data_address, DATA + 64);
        ck_assert_uint_eq(pass[3].data_address, DATA + 64);
    }
    executor_rewind(executor, 3 * PASS);
    skip_passes(executor, 1, _i % 2);
    ck_assert_uint_eq(executor_get(executor, COUNTER), 12);
    executor_close(executor);
}

TEST_EACH(hot_code_sees_a_page_change, 4 * COUNT_OF(loops))
{
    struct executor *executor = open_hot_loop(_i / 2);
    bool logs = _i % 2;
    skip_passes(executor, 1, logs);
    ck_assert_int_eq(memory_protect(executor_memory(executor), DATA, MEMORY_GRAIN, MEMORY_READ), 0);
    struct batch batch = skip_passes(executor, 1, logs);
    ck_assert_int_eq(batch.stop, STOP_FAULT);
    ck_assert_uint_eq(batch.fault.address, DATA + 64);
    ck_assert_uint_eq(batch.count, 3);
    ck_assert_uint_eq(executor_get(executor, COUNTER), 12);
    executor_close(executor);
}

TEST_EACH(hot_code_changes_its_kind_only_after_a_long_time, 2 * COUNT_OF(loops))
{
    struct executor *executor = open_hot_loop(_i);
    enum block_kind first = kind_of_loop(executor);
    skip_passes(executor, 100, _i % 2 == 0);
    ck_assert_int_eq(kind_of_loop(executor), first);
    skip_passes(executor, 200, _i % 2 == 0);
    ck_assert_int_eq(kind_of_loop(executor), _i % 2 ? BLOCK_HOT : BLOCK_HOT_LOGGING);
    ck_assert_uint_eq(executor_get(executor, COUNTER), 310);
    executor_close(executor);
}
