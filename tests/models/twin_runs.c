#include "tests/models/twin_runs.h"

struct record program[LENGTH];
struct slot twin_slots[2][LENGTH];
static uint64_t random_state;
uint32_t version_length;

uint32_t below(uint32_t limit)
{
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(random_state >> 33) % limit;
}

void keep_completed(void *context, const struct span *span)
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
            share->record != (seq < span->end ? &program[seq] : NULL))
            ck_abort_msg("instruction %u has a wrong share of signal %d", (uint32_t)seq, signal);
        share++;
    }
    if (share != end)
        ck_abort_msg("there are too many shares of signal %d", signal);
}

uint64_t spans_with_backlog;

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

uint64_t run_program(const struct config *config, uint64_t quantum,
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
        struct chip_outcome outcome = chip_run(chip, program + next, offered - next, offered == LENGTH);
        interrupted = outcome.interrupted;
        offered -= interrupted ? outcome.unfinished : 0;
        next = offered - outcome.left;
    }
    uint64_t replayed = chip_replayed(chip);
    chip_destroy(chip);
    return replayed;
}

double compare_runs(const char *cpu, const char *const *settings, void (*make)(uint64_t seed),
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
        ck_assert_uint_eq(run_program(&config, SHORT_QUANTUM, keep_completed, twin_slots[0]), 0);
        replayed += run_program(&config, MAX_CYCLES, keep_completed, twin_slots[1]);
        uint32_t same = 0;
        while (same < LENGTH && is_same(&twin_slots[0][same], &twin_slots[1][same]))
            same++;
        ck_assert_msg(same == LENGTH, "program %d differs at instruction %u", (int32_t)seed, same);
        run_program(&config, MAX_CYCLES, glance, twin_slots[0]);
    }
    config_free(&config);
    return (double)replayed / (double)(programs * LENGTH);
}

uint32_t emitted;
uint64_t pc;

void start_program(uint64_t seed)
{
    emitted = 0;
    pc = CODE;
    random_state = seed;
}

struct record *emit(uint8_t instruction_class, uint16_t traits)
{
    static struct record beyond;
    struct record *record = emitted < LENGTH ? &program[emitted++] : &beyond;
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

void emit_chain(uint32_t length)
{
    while (length--)
        emit(CLASS_FIXED, 0);
}

void emit_jump(uint16_t traits, uint64_t target)
{
    struct record *branch = emit(CLASS_BRANCH, traits);
    branch->taken = 1;
    pc = branch->next = target;
}

struct record *emit_access(uint16_t traits, uint64_t address)
{
    struct record *access = emit(CLASS_MEMORY, traits);
    access->data_address = address;
    access->data_size = 8;
    return access;
}
