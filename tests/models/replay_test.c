// A core that copies the timings which it remembers must give what one does that works out each anew.
#include "tests/models/twin_runs.h"

enum {
    BLOCKS = 12,
    LONGEST_BLOCK = 24,
    REGISTERS = 12,
    FLAGS = 99,
};

static const struct {
    const char *cpu, *settings[5];
} machines[] = {
    {"ppc970", {NULL}},
    {"power6", {NULL}},
    {"power7", {"core.window=40"}},
    {"power8", {"l1d.size=4K"}},
    {"power9", {"core.store_queue=3", "core.issue_queue=12"}},
    {"power10", {"core.window=32", "core.fetch_buffer=16"}},
    {"zen2", {"core.load_caution=5", "core.complete_width=2"}},
    {"zen3", {"latency.float_bypass=2", "units.fixed=1"}},
    {"zen4", {NULL}},
    {"zen4", {"memory.line_size=16"}},
    {"zen4", {"core.fetch_width=3", "core.long_block_cycles=3"}},
    {"zen4", {"core.fetch_blocks=2", "noise.sibling_busy=20", "l1d.size=2K", "l1d.ways=32"}},
    {"zen3", {"core.window=32"}},
    {"zen3", {"core.window=640", "core.issue_queue=0", "core.store_queue=200"}},
};

static uint8_t any_register(void)
{
    return (uint8_t)(below(4) ? 1 + below(REGISTERS) : NO_SOURCE);
}

static struct record any_instruction(void)
{
    static const struct {
        uint8_t weight, instruction_class, operation;
        uint16_t traits;
    } kinds[] = {
        {60, CLASS_FIXED, .traits = 0},
        {10, CLASS_FIXED, .traits = IS_FUSIBLE},
        {10, CLASS_MOVE, .traits = 0},
        {5, CLASS_FIXED, OPERATION_ADDRESS, 0},
        {5, CLASS_MULTIPLY, .traits = 0},
        {3, CLASS_DIVIDE, .traits = IS_VARIABLE},
        {6, CLASS_FLOAT, .traits = 0},
        {6, CLASS_FLOAT, OPERATION_FLOAT_MULTIPLY, 0},
        {2, CLASS_FLOAT_DIVIDE, .traits = 0},
        {3, CLASS_SPECIAL, .traits = 0},
        {1, CLASS_BARRIER, OPERATION_LOAD_FENCE, 0},
        {1, CLASS_FIXED, .traits = IS_MICROCODED},
        {35, CLASS_MEMORY, .traits = IS_LOAD},
        {25, CLASS_MEMORY, .traits = IS_STORE},
        {6, CLASS_FIXED, .traits = IS_LOAD},
        {4, CLASS_FIXED, .traits = IS_LOAD | IS_STORE},
        {2, CLASS_MEMORY, .traits = IS_PREFETCH},
        {1, CLASS_FIXED, .traits = IS_LOAD | IS_STORE | IS_ATOMIC},
    };
    uint32_t kind;
    do
        kind = below(COUNT_OF(kinds));
    while (below(60) >= kinds[kind].weight);
    struct record made = {.decoded = {.traits = kinds[kind].traits,
                                      .instruction_class = kinds[kind].instruction_class,
                                      .operation = kinds[kind].operation,
                                      .length = 4,
                                      .ops = below(12) ? 1 : 2,
                                      .updated_base = NO_TARGET,
                                      .targets = {1 + below(REGISTERS), FLAGS, NO_TARGET}}};
    made.decoded.sources[0] = any_register();
    if (made.decoded.traits & (IS_LOAD | IS_STORE | IS_PREFETCH)) {
        made.decoded.address_sources[0] = any_register();
        made.data_size = 4 << below(3);
        // Some share a few words. Others have a line of their own, which a stray access may evict.
        bool alone = below(made.decoded.traits == IS_STORE ? 30 : 2) == 0;
        made.data_address = DATA + (alone ? 128 * below(48) : 4 * below(40));
    }
    return made;
}

// A loop whose branches, addresses and divisions now and then do something else.
static void make_program(uint64_t seed)
{
    struct record code[BLOCKS][LONGEST_BLOCK];
    uint32_t lengths[BLOCKS];
    start_program(seed);
    version_length = seed % 2 ? LENGTH : 0;
    for (uint32_t block = 0; block < BLOCKS; block++) {
        lengths[block] = 2 + below(LONGEST_BLOCK - 1);
        for (uint32_t index = 0; index < lengths[block]; index++)
            code[block][index] = any_instruction();
        code[block][lengths[block] - 1] =
            (struct record){.taken = 1,
                            .decoded = {.traits = IS_CONDITIONAL | IS_VARIABLE,
                                        .instruction_class = CLASS_BRANCH,
                                        .length = 4,
                                        .ops = 1,
                                        .updated_base = NO_TARGET,
                                        .sources = {FLAGS},
                                        .targets = {NO_TARGET, NO_TARGET, NO_TARGET}}};
    }
    for (uint32_t count = 0, block = 0, index = 0; count < LENGTH; count++) {
        struct record *record = &program[count];
        *record = code[block][index];
        record->address = CODE + (block * LONGEST_BLOCK + index) * UINT64_C(4);
        if (record->data_size && !below(400))
            record->data_address = DATA + UINT64_C(4) * below(below(3) ? 40 : 1 << 14);
        if (record->decoded.instruction_class == CLASS_DIVIDE && !below(10))
            record->decoded.quotient_bits = 32;
        if (++index == lengths[block]) {
            record->taken = below(300) != 0;
            block = (block + (below(60) ? 1 : 2)) % BLOCKS;
            index = 0;
        }
        record->next = CODE + (block * LONGEST_BLOCK + index) * UINT64_C(4);
    }
}

TEST_EACH(a_replay_changes_no_cycle, COUNT_OF(machines))
{
    ck_assert_double_gt(compare_runs(machines[_i].cpu, machines[_i].settings, make_program, _i), 0.1);
    ck_assert(machines[_i].cpu[0] != 'z' || spans_with_backlog > 20);
}

// Branches with short patterns, which now and then slip. A few calls go to far code, which evicts the loop's.
static void make_branches(uint64_t seed)
{
    const uint64_t functions = CODE + 0x800;
    start_program(seed);
    version_length = seed % 2 ? LENGTH : 0;
    for (uint32_t lap = 0; emitted < LENGTH; lap++) {
        for (uint32_t block = 0; block < 6; block++) {
            emit_chain(1 + block);
            if ((lap % (2 + block % 2) == 0) == (below(block ? 400 : 40) != 0)) {
                emit_jump(IS_CONDITIONAL, pc + 8);
            } else {
                emit(CLASS_BRANCH, IS_CONDITIONAL);
                emit_chain(1);
            }
            uint64_t link = pc + 4;
            uint64_t callee = !below(500) ? below(200) : lap % 6 ? (lap + block) % 3 : 3 + block;
            emit_jump(IS_CALL | IS_INDIRECT, functions + 128 * callee);
            emit_chain(3);
            emit_jump(IS_RETURN | IS_INDIRECT, below(2000) ? link : link + 4);
            emit_chain(pc == link ? 2 : 1);
        }
        // After a barrier the pipeline's state is one that it has been in before.
        emit(lap % 3 ? CLASS_NOP : CLASS_BARRIER, IS_VARIABLE);
        emit_jump(0, CODE);
    }
}

TEST_EACH(a_replay_predicts_and_fetches_as_the_stages_do, 4)
{
    static const char *const cpus[] = {"zen3", "power10", "power8", "zen4"};
    const char *settings[] = {_i % 2 ? "predictor.entries=64" : "predictor.entries=1024",
                              _i ? "predictor.history_bits=64" : "predictor.history_bits=32",
                              _i ? "predictor.tables=4" : "predictor.tables=1",
                              "predictor.target_history=on",
                              "l1i.size=2K",
                              "l1i.ways=4",
                              NULL};
    ck_assert_double_gt(compare_runs(cpus[_i], settings, make_branches, _i), 0.1);
}

// The store changes its size and its register, whose numbers differ in the same bits.
static void make_changing_store(uint64_t seed)
{
    start_program(seed);
    while (emitted < LENGTH) {
        bool is_long = below(2);
        emit_chain(130);
        struct record *store = emit_access(IS_STORE, DATA);
        store->data_size = is_long ? 8 : 4;
        store->decoded.sources[0] = is_long ? 1 : 13;
        emit_jump(0, CODE);
    }
}

TEST(a_replay_notices_changed_code)
{
    ck_assert_double_gt(compare_runs("zen4", (const char *[]){NULL}, make_changing_store, 0), 0.1);
}

// Each version begins elsewhere, and then has a nop or a multiplication in the same place. Nothing
// waits for either, so the versions pass through the same states.
static void make_versions(uint64_t seed)
{
    const uint32_t lap = 132;
    emitted = 0;
    version_length = (100 + seed) * lap;
    while (emitted < LENGTH) {
        pc = emitted % version_length < 16 * lap ? CODE + 0x1000 : CODE;
        emit(emitted / version_length % 2 ? CLASS_MULTIPLY : CLASS_NOP, 0);
        emit_chain(lap - 3);
        emit(CLASS_BARRIER, 0);
        emit_jump(0, CODE);
    }
}

TEST(a_replay_notices_another_version_of_the_code)
{
    ck_assert_double_gt(compare_runs("zen4", (const char *[]){NULL}, make_versions, 0), 0.1);
}

// Two ways of the same length, one of them slower. Now and then a branch to the next instruction is taken.
static void make_forks(uint64_t seed)
{
    start_program(seed);
    version_length = LENGTH;
    while (emitted < LENGTH) {
        const uint64_t other_way = CODE + 0x400;
        emit_chain(10);
        emit(CLASS_BRANCH, IS_CONDITIONAL)->taken = !below(50);
        bool strays = !below(50);
        emit_jump(IS_INDIRECT, strays ? other_way : pc + 4);
        emit(strays ? CLASS_MULTIPLY : CLASS_FIXED, 0);
        emit_jump(0, other_way + 8);
        emit_chain(120);
        emit_jump(0, CODE);
    }
}

TEST(a_replay_notices_another_way_through_the_same_code)
{
    ck_assert_double_gt(compare_runs("zen4", (const char *[]){NULL}, make_forks, 0), 0.1);
}

static void sum_up_completed(void *sum, const struct span *span)
{
    struct slot copy;
    for (uint64_t seq = span->first; seq < span->completed; seq++) {
        const struct slot *slot = span_peek(span, seq, &copy);
        *(uint64_t *)sum = *(uint64_t *)sum * 31 + slot->signals + slot->fetch + 3 * slot->complete;
    }
}

// A loop, and then code that is never the same twice. The first is replayed, and the second fills
// the room. Both stay in the instruction cache, but for a rare call of new code. Returns a hash of the slots.
static uint64_t run_changing_code(const struct config *config, uint64_t quantum, uint64_t *replayed)
{
    uint64_t sum = 0;
    struct chip_observer observer = {.context = &sum, .span = sum_up_completed};
    struct chip *chip = chip_create(&config->chip, &(struct chip_options){1, quantum, observer});
    chip_set_privilege(chip, PRIVILEGE_USER);
    for (uint32_t round = 0; round < 120; round++) {
        start_program(round);
        emit_jump(IS_VARIABLE, CODE + 4096 + round * 64);
        emit_jump(IS_VARIABLE, CODE);
        while (emitted < LENGTH) {
            bool changes = emitted / 132 % 12 == 0;
            for (uint32_t place = 0; place < 130; place++)
                emit(changes && below(2) ? CLASS_NOP : CLASS_FIXED, IS_VARIABLE);
            emit(CLASS_BARRIER, 0);
            emit_jump(0, CODE);
        }
        chip_run(chip, program, LENGTH, true);
    }
    *replayed = chip_replayed(chip);
    chip_destroy(chip);
    return sum;
}

TEST(a_core_that_has_no_more_room_for_segments_starts_afresh)
{
    struct config config;
    ck_assert_int_eq(
        config_load(&config, "zen4", (const char *[]){"core.window=32", "core.fetch_buffer=16"}, 2), 0);
    uint64_t replayed = 0, right = run_changing_code(&config, SHORT_QUANTUM, &replayed);
    ck_assert_uint_eq(run_changing_code(&config, MAX_CYCLES, &replayed), right);
    ck_assert_uint_gt(replayed, UINT64_C(60) * LENGTH);
    config_free(&config);
}
