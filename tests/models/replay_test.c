// A core that copies the timings which it remembers must give what one does that works out each anew.
#include "models/chip.h"
#include "sim/config/config.h"
#include "tests/support/test.h"

enum {
    LENGTH = 120000,
    BLOCKS = 12,
    LONGEST_BLOCK = 24,
    REGISTERS = 12,
    FLAGS = 99,
    CODE = 0x10000000,
    DATA = 0x20000000,
    SHORT_QUANTUM = 20, // leaves no room for a replay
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

static struct record records[LENGTH];
static struct slot slots[2][LENGTH];
static uint64_t random_state;
static uint32_t version_length; // the code stays the same for so many records, if that is not 0

static uint32_t below(uint32_t limit)
{
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(random_state >> 33) % limit;
}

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
    random_state = seed;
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
        struct record *record = &records[count];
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

static void keep_completed(void *context, const struct span *span)
{
    for (uint64_t seq = span->first; seq < span->completed; seq++) {
        ((struct slot *)context)[seq] = *span_slot(span, seq);
        if (span_slot(span, seq)->signals & span->absent_signals)
            ck_abort_msg("instruction %u has a signal that is said to be absent", (uint32_t)seq);
    }
}

static bool is_same(const struct slot *one, const struct slot *other)
{
    bool loads = slot_has(one, SIGNAL_LOAD);
    return one->record == other->record && one->signals == other->signals && one->fetch == other->fetch &&
           one->dispatch == other->dispatch && one->issue == other->issue && one->finish == other->finish &&
           one->complete == other->complete && one->ops == other->ops &&
           one->open_misses == other->open_misses && (!loads || one->data_delay == other->data_delay);
}

// A cycle belongs to the oldest instruction that has not completed before it.
static void check_shares(const struct span *span, const struct slot *right, enum signal signal)
{
    static struct event_share shares[MAX_SPAN + 1];
    const struct event_share *share = shares;
    const struct event_share *end = shares + span_shares(span, (struct signal_choice){signal, false}, shares);
    uint64_t done = span->from.cycle;
    for (uint64_t seq = span->first; seq <= span->completed; seq++) {
        bool completes = seq < span->completed;
        uint64_t until = completes ? right[seq].complete : span->to.cycle;
        uint64_t events = signal == SIGNAL_CYCLE ? until - done : completes && slot_has(&right[seq], signal);
        done = until;
        if (!events)
            continue;
        if (share == end || share->seq != seq || share->events != events ||
            share->record != (seq < span->end ? &records[seq] : NULL))
            ck_abort_msg("instruction %u has a wrong share of signal %d", (uint32_t)seq, signal);
        share++;
    }
    if (share != end)
        ck_abort_msg("there are too many shares of signal %d", signal);
}

static uint64_t spans_with_backlog;

// Looks at the slots so seldom that the core need not write most of them. The context has the right ones.
static void glance(void *context, const struct span *span)
{
    const struct slot *right = context;
    uint64_t next = span->completed;
    if ((next > span->first && is_before(span->to, (struct moment){right[next - 1].complete, next})) ||
        (next < span->end && !is_before(span->to, (struct moment){right[next].complete, next + 1})))
        ck_abort_msg("a span says that %u instructions have completed", (uint32_t)next);
    if (span->end < LENGTH && right[span->end].fetch <= span->to.cycle)
        ck_abort_msg("a span passes the fetch of instruction %u", (uint32_t)span->end);
    spans_with_backlog += span->backlog != NULL;
    check_shares(span, right, SIGNAL_CYCLE);
    check_shares(span, right, SIGNAL_TAKEN_BRANCH);
    struct slot copy;
    if (next > span->first && !is_same(span_peek(span, next - 1, &copy), &right[next - 1]))
        ck_abort_msg("instruction %u differs at a peek", (uint32_t)next - 1);
    if (below(25))
        return;
    if (below(2))
        check_shares(span, right, SIGNAL_LOAD_OR_STORE);
    for (uint64_t seq = span->first; seq < span->completed; seq++)
        if (!is_same(span_slot(span, seq), &right[seq]))
            ck_abort_msg("instruction %u differs at a glance", (uint32_t)seq);
}

// With an interrupt now and then. Returns how many instructions were replayed.
static uint64_t run(const struct config *config, uint64_t quantum,
                    void (*on_span)(void *, const struct span *), struct slot *kept)
{
    struct chip_observer observer = {.context = kept, .span = on_span};
    struct chip *chip = chip_create(&config->chip, &(struct chip_options){1, quantum, observer});
    chip_look_ahead(chip);
    chip_set_privilege(chip, PRIVILEGE_USER);
    bool interrupted = true;
    for (uint32_t next = 0, offered = 0; chip_completed(chip) < LENGTH;) {
        if (interrupted)
            chip_set_interrupts(chip, false, chip_cycle(chip) + 20011);
        offered = offered + 700 < LENGTH ? offered + 700 : LENGTH;
        bool has_one_version = version_length && next / version_length == (offered - 1) / version_length;
        chip_set_code_version(chip, has_one_version ? 1 + next / version_length : 0);
        struct chip_outcome outcome = chip_run(chip, records + next, offered - next, offered == LENGTH);
        interrupted = outcome.interrupted;
        offered -= interrupted ? outcome.unfinished : 0;
        next = offered - outcome.left;
    }
    uint64_t replayed = chip_replayed(chip);
    chip_destroy(chip);
    return replayed;
}

// Returns the share of instructions that were replayed.
static double compare_runs(const char *cpu, const char *const *settings, void (*make)(uint64_t seed),
                           uint64_t first_seed)
{
    const uint64_t programs = 4;
    size_t count = 0;
    while (settings[count])
        count++;
    struct config config;
    ck_assert_int_eq(config_load(&config, cpu, settings, count), 0);
    uint64_t replayed = 0;
    for (uint64_t seed = first_seed * programs; seed < (first_seed + 1) * programs; seed++) {
        make(seed);
        ck_assert_uint_eq(run(&config, SHORT_QUANTUM, keep_completed, slots[0]), 0);
        replayed += run(&config, MAX_CYCLES, keep_completed, slots[1]);
        uint32_t same = 0;
        while (same < LENGTH && is_same(&slots[0][same], &slots[1][same]))
            same++;
        ck_assert_msg(same == LENGTH, "program %d differs at instruction %u", (int32_t)seed, same);
        run(&config, MAX_CYCLES, glance, slots[0]);
    }
    config_free(&config);
    return (double)replayed / (double)(programs * LENGTH);
}

TEST_EACH(a_replay_changes_no_cycle, COUNT_OF(machines))
{
    ck_assert_double_gt(compare_runs(machines[_i].cpu, machines[_i].settings, make_program, _i), 0.1);
    ck_assert(machines[_i].cpu[0] != 'z' || spans_with_backlog > 20);
}

static uint32_t emitted;
static uint64_t pc;

static struct record *emit(uint8_t instruction_class, uint16_t traits)
{
    static struct record beyond;
    struct record *record = emitted < LENGTH ? &records[emitted++] : &beyond;
    *record = (struct record){
        .address = pc,
        .next = pc + 4,
        .decoded = {.traits = traits,
                    .instruction_class = instruction_class,
                    .length = 4,
                    .ops = 1,
                    .updated_base = NO_TARGET,
                    .sources = {1},
                    .targets = {instruction_class == CLASS_FIXED ? 1 : NO_TARGET, NO_TARGET, NO_TARGET}}};
    pc += 4;
    return record;
}

static void emit_chain(uint32_t length)
{
    while (length--)
        emit(CLASS_FIXED, 0);
}

static void emit_jump(uint16_t traits, uint64_t target)
{
    struct record *branch = emit(CLASS_BRANCH, traits);
    branch->taken = 1;
    pc = branch->next = target;
}

static struct record *emit_access(uint16_t traits, uint64_t address)
{
    struct record *access = emit(CLASS_MEMORY, traits);
    access->data_address = address;
    access->data_size = 8;
    return access;
}

// Branches with short patterns, which now and then slip. A few calls go to far code, which evicts the loop's.
static void make_branches(uint64_t seed)
{
    const uint64_t functions = CODE + 0x800;
    emitted = 0;
    pc = CODE;
    random_state = seed;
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

// Each lap goes on to new lines of some arrays. Two other lines stay in use, unless a prefetch evicts them.
static void make_streams(uint64_t seed)
{
    const uint64_t array = 1 << 13, other = DATA + 8 * array;
    emitted = 0;
    pc = CODE;
    random_state = seed;
    for (uint64_t lap = 0; emitted < LENGTH; lap++) {
        uint64_t place = lap * 128 % (2 * array);
        // A stray load shows which line of the set was the older.
        emit_access(IS_LOAD, other + (below(20) ? 0 : array * (1 + below(4))));
        emit_access(IS_LOAD, other);
        emit_chain(40);
        emit_access(IS_LOAD, DATA + place);
        emit_access(IS_LOAD, DATA + 16 * array + place + (seed % 4 ? 256 : 0));
        if (lap % 16 == 0)
            emit_access(seed % 2 ? IS_LOAD | IS_STORE : IS_STORE, DATA + 4 * array + place / 16);
        emit_access(IS_LOAD, DATA + place + 8);
        emit_chain(40);
        emit_access(IS_LOAD, other + 640);
        emit_jump(0, CODE);
    }
}

TEST_EACH(a_replay_trains_the_prefetchers_as_the_stages_do, 4)
{
    const char *settings[] = {"memory.latency=60",
                              "l1d.size=8K",
                              _i % 2 ? "l1d.ways=2" : "l1d.ways=4",
                              "prefetch.stream_l1_depth=6",
                              "prefetch.stride_depth=6",
                              NULL};
    ck_assert_double_gt(compare_runs(_i < 2 ? "zen4" : "power10", settings, make_streams, _i), 0.1);
}

// Every lap misses the L1, with lines in an order that no prefetcher follows. Its late load may find its line
// pending, or lose its miss to the early one after it, and a store's late address may hold a load back.
static void make_misses(uint64_t seed)
{
    const uint32_t lines = seed % 2 ? 96 : 512;
    emitted = 0;
    pc = CODE;
    random_state = seed;
    version_length = LENGTH;
    while (emitted < LENGTH) {
        uint64_t first = DATA + UINT64_C(384) * below(lines), second = DATA + UINT64_C(384) * below(lines);
        emit_access(IS_LOAD, first)->decoded.targets[0] = 1;
        emit_chain(20);
        emit_access(IS_STORE, below(8) ? DATA + 64 : first + 8)->decoded.address_sources[0] = 1;
        emit_access(IS_LOAD, DATA + (below(100) ? 80 : 64));
        emit_access(IS_LOAD, below(4) ? first : second)->decoded.address_sources[0] = 1;
        emit_access(seed % 4 == 2 ? IS_PREFETCH : IS_LOAD, below(30) ? first + 16 : second);
        emit_chain(50);
        emit_access(seed % 4 == 3 ? IS_LOAD | IS_STORE : IS_STORE, below(10) ? DATA + 96 : second + 124);
        emit_chain(56);
        emit(CLASS_BARRIER, 0);
        emit_jump(0, CODE);
    }
}

TEST_EACH(a_replay_misses_as_the_stages_do, 4)
{
    static const char *const cpus[] = {"zen3", "power10", "power7", "zen4"};
    const char *settings[] = {"l1d.size=2K",  "l1d.ways=4",        "derat.entries=8",
                              "derat.ways=8", "memory.latency=60", NULL};
    ck_assert_double_gt(compare_runs(cpus[_i], settings, make_misses, _i), 0.5);
}

// Each lap loads what the last one stored, but the two name the same register only by chance.
static void make_forwards(uint64_t seed)
{
    emitted = 0;
    pc = CODE;
    random_state = seed;
    while (emitted < LENGTH) {
        struct record *load = emit_access(IS_LOAD, DATA);
        load->decoded.address_sources[0] = 2;
        load->decoded.targets[0] = 1;
        emit_chain(130);
        emit_access(IS_STORE, DATA)->decoded.address_sources[0] = 2 + below(2);
        emit_jump(0, CODE);
    }
}

TEST(a_replay_tells_a_renamed_load_from_a_forwarded_one)
{
    const char *settings[] = {"latency.renamed_forward=1", "latency.store_forward=8", NULL};
    ck_assert_double_gt(compare_runs("zen4", settings, make_forwards, 0), 0.1);
}

// The store changes its size and its register, whose numbers differ in the same bits.
static void make_changing_store(uint64_t seed)
{
    emitted = 0;
    pc = CODE;
    random_state = seed;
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
    emitted = 0;
    pc = CODE;
    random_state = seed;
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

// A load whose line is always there, but which now and then begins in the line before it.
static void make_straddles(uint64_t seed)
{
    emitted = 0;
    pc = CODE;
    random_state = seed;
    while (emitted < LENGTH) {
        emit_access(IS_LOAD, DATA + 32 - (below(50) ? 0 : 4))->decoded.targets[0] = 1;
        emit_chain(130);
        emit_jump(0, CODE);
    }
}

TEST(a_replay_notices_an_access_across_two_short_lines)
{
    const char *settings[] = {"memory.line_size=32", NULL};
    ck_assert_double_gt(compare_runs("zen4", settings, make_straddles, 0), 0.1);
}

// Each block loads from a page of its own, and a stray load now and then takes one's place in the ERAT.
static void make_pages(uint64_t seed)
{
    emitted = 0;
    pc = CODE;
    random_state = seed;
    for (uint64_t block = 0; emitted < LENGTH; block = (block + 1) % 4) {
        uint64_t page = below(100) ? block : 4;
        emit_access(IS_LOAD, DATA + page * (4096 + 64));
        emit_chain(130);
        emit_jump(0, block == 3 ? CODE : pc + 4);
    }
}

TEST(a_replay_notices_that_a_page_has_left_the_erat)
{
    const char *settings[] = {"derat.entries=4", "derat.ways=4", "memory.page_size=4K", NULL};
    ck_assert_double_gt(compare_runs("zen4", settings, make_pages, 0), 0.1);
}

// Three lines share a set of two. The first is loaded in each lap, and between the other two only in a
// replay.
TEST(a_replayed_load_keeps_its_line_in_the_cache)
{
    const uint32_t block = 100, lap = 12 * block, stray = 20 * lap + 5 * block, first_load = block / 2;
    for (uint32_t count = 0; count < LENGTH; count++) {
        bool branches = (count + 1) % block == 0;
        bool strays = count == stray || count == stray + lap, loads = strays || count % lap == first_load;
        records[count] = (struct record){.address = CODE + count % lap * UINT64_C(4),
                                         .next = CODE + (count + 1) % lap * UINT64_C(4),
                                         .data_address = DATA + (strays ? count * UINT64_C(4096) : 0),
                                         .data_size = loads ? 8 : 0,
                                         .taken = branches,
                                         .decoded = {.traits = loads ? IS_LOAD : 0,
                                                     .instruction_class = branches ? CLASS_BRANCH
                                                                          : loads  ? CLASS_MEMORY
                                                                                   : CLASS_NOP,
                                                     .length = 4,
                                                     .ops = 1,
                                                     .updated_base = NO_TARGET,
                                                     .targets = {NO_TARGET, NO_TARGET, NO_TARGET}}};
        // After a barrier the pipeline's state is the same as in any other lap.
        if (count % lap == 8 * block)
            records[count].decoded.instruction_class = CLASS_BARRIER;
    }
    struct config config;
    const char *settings[] = {"l1d.ways=2", "noise.interval=0", "memory.latency=60", "tlb.miss_penalty=1"};
    ck_assert_int_eq(config_load(&config, "zen4", settings, COUNT_OF(settings)), 0);
    ck_assert_uint_gt(run(&config, MAX_CYCLES, keep_completed, slots[0]), LENGTH / 2);
    ck_assert(slot_has(&slots[0][stray + lap], SIGNAL_LOAD_MISS));
    ck_assert(slot_has(&slots[0][22 * lap + first_load], SIGNAL_LOAD_HIT));
    config_free(&config);
}
