// A replay must leave the caches, the ERATs and the store queue as the stages would, and wait for them as
// long.
#include "tests/models/twin_runs.h"

// Each lap goes on to new lines of some arrays. Two other lines stay in use, unless a prefetch evicts them.
static void make_streams(uint64_t seed)
{
    const uint64_t array = 1 << 13, other = DATA + 8 * array;
    start_program(seed);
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
    start_program(seed);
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

// Each lap begins by using the line, or else the page, that the last one prefetched. That was sooner or
// later, which shows in nothing but the wait.
static void make_waits(uint64_t seed)
{
    const bool of_page = seed % 4 == 3;
    start_program(seed);
    for (uint64_t lap = 0; emitted < LENGTH; lap++) {
        uint64_t place = DATA + (of_page ? lap % 8 * (4096 + 64) : lap * 64);
        uint64_t next = of_page ? DATA + (lap + 1) % 8 * (4096 + 64) + 64 : place + 64;
        uint32_t when = below(2);
        emit_access(seed % 2 ? IS_STORE : IS_LOAD, place);
        for (uint32_t half = 0; half < 2; half++) {
            emit(CLASS_BARRIER, 0);
            emit_access(IS_PREFETCH, half == when ? next : place);
            emit_chain(65);
        }
        emit(CLASS_BARRIER, 0);
        emit_jump(0, CODE);
    }
}

TEST(a_replay_waits_for_a_line_or_a_page_as_long_as_the_stages_do)
{
    const char *settings[] = {"memory.latency=400",
                              "tlb.miss_penalty=400",
                              "tlb.entries=4",
                              "tlb.ways=4",
                              "derat.entries=4",
                              "derat.ways=4",
                              "prefetch.streams=0",
                              "prefetch.stride_depth=0",
                              "latency.barrier=5",
                              "core.store_queue=1",
                              NULL};
    ck_assert_double_gt(compare_runs("zen4", settings, make_waits, 0), 0.5);
}

// Each lap loads what the last one stored, but the two name the same register only by chance.
static void make_forwards(uint64_t seed)
{
    start_program(seed);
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

// A load whose line is always there, but which now and then begins in the line before it.
static void make_straddles(uint64_t seed)
{
    start_program(seed);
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
    start_program(seed);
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

// Blocks in pages of their own follow each other by chance, and now and then a fifth needs a place in the
// ERAT.
static void make_code_pages(uint64_t seed)
{
    start_program(seed);
    while (emitted < LENGTH) {
        emit_chain(130);
        emit(CLASS_BARRIER, 0);
        emit_jump(IS_VARIABLE, CODE + (UINT64_C(4096) + 640) * (below(40) ? below(4) : 4));
    }
}

TEST(a_replayed_fetch_keeps_its_page_in_the_erat)
{
    const char *settings[] = {"ierat.entries=4", "ierat.ways=4", NULL};
    ck_assert_double_gt(compare_runs("zen4", settings, make_code_pages, 0), 0.5);
}

// Three lines share a set of two. The first is loaded in each lap, and between the other two only in a
// replay.
TEST(a_replayed_load_keeps_its_line_in_the_cache)
{
    const uint32_t block = 100, lap = 12 * block, stray = 20 * lap + 5 * block, first_load = block / 2;
    for (uint32_t count = 0; count < LENGTH; count++) {
        bool branches = (count + 1) % block == 0;
        bool strays = count == stray || count == stray + lap, loads = strays || count % lap == first_load;
        program[count] = (struct record){.address = CODE + count % lap * UINT64_C(4),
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
            program[count].decoded.instruction_class = CLASS_BARRIER;
    }
    struct config config;
    const char *settings[] = {"l1d.ways=2", "noise.interval=0", "memory.latency=60", "tlb.miss_penalty=1"};
    ck_assert_int_eq(config_load(&config, "zen4", settings, COUNT_OF(settings)), 0);
    ck_assert_uint_gt(run_program(&config, MAX_CYCLES, keep_completed, twin_slots[0]), LENGTH / 2);
    ck_assert(slot_has(&twin_slots[0][stray + lap], SIGNAL_LOAD_MISS));
    ck_assert(slot_has(&twin_slots[0][22 * lap + first_load], SIGNAL_LOAD_HIT));
    config_free(&config);
}

// A reservation stands for the first half of each lap.
TEST(a_replayed_larx_reserves_its_line)
{
    const uint32_t half = 1000, step = 700;
    pc = CODE;
    while (emitted < LENGTH) {
        emit_access(IS_ATOMIC | (emitted / half % 2 ? IS_STORE : IS_LOAD), DATA);
        for (uint32_t block = 0; block < 9; block++) {
            emit_chain(110);
            emit_jump(0, block == 8 && emitted / half % 2 ? CODE : pc + 4);
        }
    }
    struct config config;
    ck_assert_int_eq(config_load(&config, "power9", NULL, 0), 0);
    struct chip_options options = {.seed = 1, .quantum = MAX_CYCLES};
    struct chip *chip = chip_create(&config.chip, &options), *peer = chip_create(&config.chip, &options);
    chip_join(peer, chip);
    chip_set_address_space(chip, 1);
    chip_set_privilege(chip, PRIVILEGE_USER);
    for (uint32_t next = 0; next + step <= LENGTH; next += step) {
        chip_run(chip, program + next, step, false);
        uint64_t completed = chip_completed(chip);
        ck_assert_int_eq(chip_has_reservation(chip), completed != 0 && (completed - 1) / half % 2 == 0);
    }
    ck_assert_uint_gt(chip_replayed(chip), LENGTH / 3);
    chip_destroy(peer);
    chip_destroy(chip);
    config_free(&config);
}
