// Makes up sequences, and shrinks those that fail.
#include "sim/base/error.h"
#include "sim/base/splitmix.h"
#include "sim/tools/check/sequence.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEQUENCES = 24,
    STEPS = 48,
    SLOTS = 7,
    LONGEST_RUN = 160,
};

uint64_t dice_below(uint64_t *dice, uint64_t limit)
{
    return splitmix_next(dice) % limit;
}

struct generator {
    const struct sequence_rules *rules;
    const struct config *config;
    uint64_t dice, slots;
};

static char random_slot(struct generator *generator)
{
    return (char)('a' + dice_below(&generator->dice, generator->slots));
}

static uint64_t random_period(struct generator *generator)
{
    const struct sequence_rules *rules = generator->rules;
    return rules->least_period +
           dice_below(&generator->dice, 64 / rules->period_unit + 8) * rules->period_unit;
}

static void write_open(struct generator *generator, char slot, FILE *stream)
{
    uint64_t *dice = &generator->dice;
    fprintf(stream, "open %c ", slot);
    if (generator->rules->random_event(generator->config, dice, stream))
        fprintf(stream, " period=%" PRIu64, random_period(generator));
    uint64_t owner = dice_below(dice, 6);
    if (owner == 0)
        fprintf(stream, " leader=%c", random_slot(generator));
    else if (owner < 3)
        fprintf(stream, " task=%d", owner == 1 ? 0 : 2);
    fputs(" optional", stream);
}

static void write_step(struct generator *generator, FILE *stream)
{
    static const char *const verbs[] = {"open",    "open",   "enable",  "enable", "enable",   "enable",
                                        "disable", "close",  "read",    "period", "throttle", "tick",
                                        "tick",    "rotate", "migrate", "switch", "run",      "run",
                                        "run",     "run",    "run",     "run",    "run",      "run"};
    static const char *const manners[] = {"", "", "", " kernel", " masked", " kernel masked"};
    uint64_t *dice = &generator->dice;
    const char *verb = DICE_PICK(dice, verbs);
    if (strcmp(verb, "open") == 0) {
        write_open(generator, random_slot(generator), stream);
        return;
    }
    fputs(verb, stream);
    if (strcmp(verb, "run") == 0) {
        fprintf(stream, " %" PRIu64, 1 + dice_below(dice, LONGEST_RUN + 2 * generator->rules->least_period));
        fputs(DICE_PICK(dice, manners), stream);
    } else if (strcmp(verb, "switch") == 0) {
        fprintf(stream, " %d", dice_below(dice, 2) ? 1 : (int32_t)dice_below(dice, SEQUENCE_TASKS));
    } else if (!strstr("tick rotate migrate", verb)) {
        fprintf(stream, " %c", random_slot(generator));
    }
    if (strcmp(verb, "period") == 0)
        fprintf(stream, " %" PRIu64, random_period(generator));
}

static void generate(struct generator *generator, char *steps[STEPS])
{
    generator->slots = 1 + dice_below(&generator->dice, SLOTS);
    for (size_t index = 0; index < STEPS; index++) {
        size_t size = 0;
        FILE *stream = open_memstream(&steps[index], &size);
        char slot = (char)('a' + index / 2);
        if (index >= 2 * generator->slots)
            write_step(generator, stream);
        else if (index % 2)
            fprintf(stream, "enable %c", slot);
        else
            write_open(generator, slot, stream);
        fclose(stream);
    }
}

// Runs the steps that are in the set.
static void try_steps(const struct sequence_setup *setup, char *const steps[STEPS], uint64_t set,
                      struct verdict *verdict)
{
    char text[SEQUENCE_TEXT_SIZE] = "";
    size_t length = 0;
    for (size_t index = 0; index < STEPS && length < sizeof text; index++)
        if (set >> index & 1)
            length += (size_t)snprintf(text + length, sizeof text - length, "%s%s", length ? "; " : "",
                                       steps[index]);
    if (sequence_run(setup, text, NULL, verdict))
        verdict_add(verdict, "set-up", "the events of a sequence have names", failure());
}

// Leaves out runs of steps, ever shorter, for as long as the same rule is broken.
static void shrink(const struct sequence_setup *setup, char *const steps[STEPS], struct finding *finding)
{
    struct verdict *attempt = allocate(1, sizeof *attempt);
    uint64_t kept = (UINT64_C(1) << STEPS) - 1;
    for (uint32_t length = STEPS / 2; length;) {
        uint64_t before = kept;
        for (uint32_t first = 0; first < STEPS; first += length) {
            uint64_t fewer = kept & ~(((UINT64_C(1) << length) - 1) << first);
            attempt->finding_count = 0;
            if (fewer && fewer != kept)
                try_steps(setup, steps, fewer, attempt);
            if (!attempt->finding_count || !findings_alike(finding, attempt->findings))
                continue;
            kept = fewer;
            *finding = attempt->findings[0];
        }
        if (length > 1 || kept == before)
            length /= 2;
    }
    free(attempt);
}

void sequence_run_random(const struct sequence_setup *setup, struct verdict *verdict)
{
    struct config config;
    if (config_load(&config, setup->cpu, NULL, 0)) {
        verdict_add(verdict, "set-up", "the CPU's config loads", failure());
        return;
    }
    // Each CPU gets other sequences.
    struct generator generator = {setup->rules, &config, setup->seed, 0};
    for (const char *letter = config.name; *letter; letter++)
        generator.dice = dice_below(&generator.dice, UINT64_MAX) + (uint8_t)*letter;
    for (size_t number = 0; number < SEQUENCES && (verdict->keep_going || !verdict->finding_count);
         number++) {
        char *steps[STEPS];
        generate(&generator, steps);
        size_t earlier = verdict->finding_count;
        try_steps(setup, steps, UINT64_MAX, verdict);
        if (verdict->finding_count > earlier)
            shrink(setup, steps, &verdict->findings[earlier]);
        for (size_t index = 0; index < STEPS; index++)
            free(steps[index]);
    }
    config_free(&config);
}
