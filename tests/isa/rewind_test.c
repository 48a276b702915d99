#include "tests/isa/guest.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_STEPS = 1 << 20
};

static const struct {
    enum isa isa;
    const char *oracle;
    const char *source;
    const char *flags;
} targets[] = {
    {ISA_POWER_LITTLE, "qemu-ppc64le", "guests/mixed.c", "-lm"},
    {ISA_POWER_LITTLE, "qemu-ppc64le -cpu power10", "../conformance/guests/vectors.c", "-mcpu=power10"},
    {ISA_X86_64, "qemu-x86_64 -cpu max", "guests/mixed.c", "-lm"}};

static struct step {
    struct record record;
    uint64_t registers_before;
} steps[MAX_STEPS];

static void assert_output_is_the_oracles(const char *oracle)
{
    shell_ok("%s ./guest | diff - out >&2 && rm out", oracle);
}

static size_t single_step(enum isa isa)
{
    struct executor *executor = open_guest(isa);
    struct batch batch;
    size_t count = 0;
    do {
        if (count == MAX_STEPS)
            ck_abort_msg("the guest runs too long");
        steps[count].registers_before = hash_registers(isa, executor);
        executor_run(executor, 1, PRIVILEGE_USER, &batch);
        steps[count++].record = batch.records[0];
        executor_commit(executor, 0);
    } while (batch.stop == STOP_LIMIT || serve_guest(isa, executor, &batch));
    executor_close(executor);
    return count;
}

static uint32_t random_below(uint32_t limit)
{
    return (uint32_t)lrand48() % limit;
}

static void assert_stands_at(enum isa isa, struct executor *executor, size_t position)
{
    ck_assert_uint_eq(executor_get(executor, REGISTER_PC), steps[position].record.address);
    ck_assert_uint_eq(hash_registers(isa, executor), steps[position].registers_before);
}

static void assert_records_from(size_t position, const struct record *const *records, size_t count)
{
    for (size_t index = position; index < position + count; index++)
        if (memcmp(records[index], &steps[index].record, sizeof(struct record)) != 0)
            ck_abort_msg("record %zu, at %#lx, differs", index, steps[index].record.address);
}

TEST_EACH(random_batches_and_rewinds_give_the_records_and_registers_of_single_steps, COUNT_OF(targets))
{
    static const struct record *records[MAX_STEPS];
    enum isa isa = targets[_i].isa;
    compile_guest(isa, targets[_i].source, targets[_i].flags);
    size_t total = single_step(isa);
    assert_output_is_the_oracles(targets[_i].oracle);

    struct executor *executor = open_guest(isa);
    size_t position = 0;
    uint32_t kept = 0;
    for (bool running = true; running;) {
        struct batch batch;
        executor_run(executor, 1 + random_below(1U << random_below(12)), PRIVILEGE_USER, &batch);
        for (uint32_t index = 0; index < batch.count; index++)
            records[position++] = &batch.records[index];
        kept += batch.count;
        assert_records_from(position - kept, records, kept);
        if (random_below(8) == 0) {
            uint32_t count = 1 + random_below(kept);
            executor_rewind(executor, count);
            position -= count;
            kept = 0;
            assert_stands_at(isa, executor, position);
            continue;
        }
        if (batch.stop != STOP_LIMIT)
            kept = 0;
        kept = kept < MAX_UNCOMMITTED ? kept - random_below(kept / 8 + 1) : MAX_UNCOMMITTED;
        executor_commit(executor, kept);
        running = batch.stop == STOP_LIMIT || serve_guest(isa, executor, &batch);
    }
    ck_assert_uint_eq(position, total);
    assert_output_is_the_oracles(targets[_i].oracle);
    executor_close(executor);
}

static int by_address(const void *one, const void *other)
{
    uint64_t left = ((const struct step *)one)->record.address,
             right = ((const struct step *)other)->record.address;
    return (left > right) - (left < right);
}

static bool is_alike(const struct record *one, const struct record *other)
{
    uint16_t traits = one->decoded.traits;
    return memcmp(&one->decoded, &other->decoded, sizeof(one->decoded)) == 0 &&
           one->data_size == other->data_size && (one->taken == other->taken || (traits & IS_CONDITIONAL)) &&
           (one->next == other->next || one->taken != other->taken || (traits & (IS_INDIRECT | IS_RETURN)));
}

TEST_EACH(the_records_of_an_instruction_are_alike_unless_it_is_variable, COUNT_OF(targets))
{
    compile_guest(targets[_i].isa, targets[_i].source, targets[_i].flags);
    size_t total = single_step(targets[_i].isa), variables = 0;
    qsort(steps, total, sizeof(*steps), by_address);
    for (const struct step *step = steps + 1; step < steps + total; step++) {
        if (step->record.decoded.traits & IS_VARIABLE)
            variables++;
        else if (by_address(step - 1, step) == 0 && !is_alike(&step[-1].record, &step->record))
            ck_abort_msg("the records at %#lx differ", step->record.address);
    }
    ck_assert_uint_lt(variables, total / 4);
}

TEST_EACH(skipping_stops_where_as_many_single_steps_do, COUNT_OF(targets))
{
    enum isa isa = targets[_i].isa;
    compile_guest(isa, "guests/mixed.c",
                  strstr(targets[_i].flags, "power10") ? "-lm -DROUNDS=10 -mcpu=power10" : "-lm -DROUNDS=10");
    size_t total = single_step(isa);
    struct executor *executor = open_guest(isa);
    struct batch batch;
    size_t position = 0;
    do {
        assert_stands_at(isa, executor, position);
        executor_skip(executor, 1 + random_below(5000), &batch);
        position += batch.count;
        if (batch.stop == STOP_SYSTEM)
            ck_assert_uint_eq(batch.records[0].address, steps[position - 1].record.address);
    } while (batch.stop == STOP_LIMIT || serve_guest(isa, executor, &batch));
    ck_assert_uint_eq(position, total);
    executor_close(executor);
}

static uint64_t sum_of_lines;

static void sum_up_lines(struct line_log *log)
{
    for (uint32_t index = 0; index < log->count; index++)
        sum_of_lines = sum_of_lines * 0x100000001b3 + log->lines[index];
    log->count = 0;
}

static size_t next_branch(size_t position, size_t end)
{
    while (position < end && steps[position].record.decoded.instruction_class != CLASS_BRANCH)
        position++;
    return position;
}

static void compare_branches(void *context, const struct record *branches, uint32_t count)
{
    size_t *compared = context;
    for (const struct record *branch = branches; branch < branches + count; branch++) {
        *compared = next_branch(*compared, MAX_STEPS - 1) + 1;
        const struct record *step = &steps[*compared - 1].record;
        if (branch->address != step->address || branch->next != step->next || branch->taken != step->taken ||
            memcmp(&branch->decoded, &step->decoded, sizeof(step->decoded)) != 0 ||
            ((step->decoded.traits & HOLDS_STACK_POINTER) &&
             record_stack_pointer(branch) != record_stack_pointer(step)))
            ck_abort_msg("the branch at %#lx differs", step->address);
    }
}

// Half of the skips log lines. They are short, so that most blocks grow hot unless branches are wanted.
static uint64_t skip_in_short_steps(enum isa isa, bool wants_branches)
{
    struct line_log log = {.full = sum_up_lines};
    struct executor *executor = open_guest(isa);
    struct batch batch;
    size_t position = 0;
    size_t compared = 0;
    sum_of_lines = 0;
    srand48(1);
    do {
        assert_stands_at(isa, executor, position);
        struct skip_observer observer = {.lines = random_below(2) ? &log : NULL,
                                         .branched = wants_branches ? compare_branches : NULL,
                                         .context = &compared};
        executor_skip_observed(executor, 1 + random_below(100), &observer, &batch);
        position += batch.count;
        if (wants_branches)
            ck_assert_uint_eq(next_branch(compared, position), position);
    } while (batch.stop == STOP_LIMIT || serve_guest(isa, executor, &batch));
    executor_close(executor);
    sum_up_lines(&log);
    return sum_of_lines;
}

TEST_EACH(hot_code_does_as_single_steps_do_and_logs_what_plain_code_does, COUNT_OF(targets))
{
    enum isa isa = targets[_i].isa;
    compile_guest(isa, targets[_i].source, targets[_i].flags);
    single_step(isa);
    assert_output_is_the_oracles(targets[_i].oracle);
    uint64_t hot = skip_in_short_steps(isa, false);
    assert_output_is_the_oracles(targets[_i].oracle);
    ck_assert_uint_eq(hot, skip_in_short_steps(isa, true));
}
