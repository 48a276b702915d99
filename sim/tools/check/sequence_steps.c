// Reads a sequence, and takes its steps.
#include "sim/base/error.h"
#include "sim/tools/check/sequence.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_WORDS = 16,
    MAX_SETTINGS = 32,
    MAX_RUN = 1000000,
};

struct step {
    char *text, *copy;
    char *words[MAX_WORDS + 1]; // in `copy`; they end with NULL
};

static void refuse(struct sequence *sequence, const char *reason)
{
    if (!sequence->malformed)
        fail("in the step \"%s\": %s", sequence->step, reason);
    sequence->failed = sequence->malformed = true;
}

// Returns the end of the number, or NULL.
static const char *read_number(const char *text, uint64_t *number)
{
    char *end = NULL;
    errno = 0;
    if (text && isdigit((unsigned char)*text))
        *number = strtoull(text, &end, 0);
    return errno ? NULL : end;
}

// As 5, or 3<<17|1.
static uint64_t number_from(struct sequence *sequence, const char *text, uint64_t most)
{
    uint64_t number = 0;
    for (;; text++) {
        uint64_t term = 0;
        uint64_t shift = 0;
        text = read_number(text, &term);
        if (text && strncmp(text, "<<", 2) == 0)
            text = read_number(text + 2, &shift);
        if (!text || shift >= 64)
            break;
        number |= term << shift;
        if (!*text && number <= most)
            return number;
        if (*text != '|')
            break;
    }
    refuse(sequence, TEXT("a number up to %" PRIu64 " is needed", most));
    return 0;
}

static struct sequence_event *slot_named(struct sequence *sequence, const char *name)
{
    if (name && name[0] >= 'a' && name[0] <= 'z' && !name[1])
        return &sequence->events[name[0] - 'a'];
    refuse(sequence, "an event is named by one letter");
    return sequence->events;
}

static bool is_word(const char *word, const char *wanted)
{
    return word && strcmp(word, wanted) == 0;
}

// ---- open

static bool set_flag(struct perf_event_attr *attr, const char *word)
{
    struct perf_event_attr before = *attr;
    attr->pinned |= is_word(word, "pinned");
    attr->exclusive |= is_word(word, "exclusive");
    attr->inherit |= is_word(word, "inherit");
    attr->freq |= is_word(word, "freq");
    attr->enable_on_exec |= is_word(word, "enable_on_exec");
    attr->exclude_idle |= is_word(word, "exclude_idle");
    attr->exclude_hv |= is_word(word, "exclude_hv");
    return memcmp(&before, attr, sizeof before) != 0;
}

static void set_term(struct sequence *sequence, struct sequence_event *event, const char *key,
                     const char *text)
{
    struct perf_event_attr *attr = &event->attr;
    const struct {
        const char *key;
        __u64 *field;
    } fields[] = {{"period", &attr->sample_period},  {"fields", &attr->sample_type},
                  {"config", &attr->config},         {"config1", &attr->config1},
                  {"config2", &attr->config2},       {"branches", &attr->branch_sample_type},
                  {"regs", &attr->sample_regs_intr}, {NULL, NULL}};
    size_t index = 0;
    while (fields[index].key && !is_word(key, fields[index].key))
        index++;
    if (fields[index].key)
        *fields[index].field = number_from(sequence, text, UINT64_MAX);
    else if (is_word(key, "type"))
        attr->type = (uint32_t)number_from(sequence, text, UINT32_MAX);
    else if (is_word(key, "task"))
        event->task = (uint32_t)number_from(sequence, text, SEQUENCE_TASKS - 1);
    else if (is_word(key, "leader"))
        event->leader = slot_named(sequence, text);
    else if (text || !set_flag(attr, key))
        refuse(sequence, TEXT("%s is unknown, or given twice", key));
}

static void describe_event(struct sequence *sequence, struct sequence_event *event, const char *name)
{
    struct event_list list = {0};
    if (!name || event_list_parse_for_driver(&list, name, sequence->driver, &sequence->config))
        refuse(sequence, name ? failure() : "an event is needed");
    else
        *event = (struct sequence_event){.attr = list.events[0].attr, .leader = event, .task = 1};
    event->attr.size = sizeof event->attr;
    event->cpu = sequence->cpu;
    snprintf(event->name, sizeof event->name, "%c (%s)", (char)('a' + (event - sequence->events)),
             name ? name : "");
    event_list_free(&list);
}

static void open_event(struct sequence *sequence, struct sequence_event *event, char **words)
{
    if (event->handle)
        sequence_close(sequence, event);
    describe_event(sequence, event, words[0]);
    bool must_refuse = false;
    bool may_refuse = false;
    bool judged = true;
    for (char **word = words + 1; !sequence->failed && *word; word++) {
        const char *key = strsep(word, "=");
        must_refuse |= is_word(key, "refused");
        may_refuse |= is_word(key, "optional");
        judged &= !is_word(key, "unjudged");
        if (!is_word(key, "refused") && !is_word(key, "optional") && !is_word(key, "unjudged"))
            set_term(sequence, event, key, *word);
    }
    if (sequence->failed)
        return;
    event->leader = event->leader->handle ? event->leader->leader : event;
    event->task = event->leader->task;
    event->cpu = event->leader->cpu;
    event->attr.sample_type |= event->attr.branch_sample_type ? PERF_SAMPLE_BRANCH_STACK : 0;
    int32_t error = sequence_open(sequence, event);
    event->has_meaning &= judged;
    if (!error && must_refuse)
        sequence_fail(sequence, "refusal", "the request is refused", "it is accepted");
    else if (error > 0 && !must_refuse && !may_refuse)
        sequence_fail(sequence, "refusal", "the request is accepted",
                      TEXT("it is refused: %s", strerror(error)));
}

// ---- forge and expect

struct equation {
    const char *name;
    uint64_t mask, value;
};

// NAME=VALUE or NAME&MASK=VALUE
static struct equation read_equation(struct sequence *sequence, char *text)
{
    char *left = strsep(&text, "=");
    struct equation equation = {strsep(&left, "&"), UINT64_MAX, number_from(sequence, text, UINT64_MAX)};
    if (left)
        equation.mask = number_from(sequence, left, UINT64_MAX);
    return equation;
}

static uint32_t register_named(struct sequence *sequence, const char *name)
{
    FOR_EACH_PMU (pmu, &sequence->config)
        for (const struct pmu_register *entry = pmu->registers; entry->name; entry++)
            if (is_word(name, entry->name))
                return entry->number;
    refuse(sequence, TEXT("%s is unknown", name));
    return 0;
}

static uint64_t property_of(struct sequence *sequence, const struct sequence_event *event, const char *name)
{
    static const char *const fields[] = {
        [DRIVER_FIELD_COUNT] = "count",      [DRIVER_FIELD_SAMPLE_PERIOD] = "period",
        [DRIVER_FIELD_PERIOD_LEFT] = "left", [DRIVER_FIELD_LOST_SAMPLES] = "lost",
        [DRIVER_FIELD_USER_INDEX] = "index", [DRIVER_FIELD_PREVIOUS] = "previous"};
    if (is_word(name, "placed"))
        return event->placed;
    for (size_t field = 0; field < sizeof fields / sizeof fields[0]; field++)
        if (is_word(fields[field], name))
            return event->handle ? driver_event_get(sequence->driver, event->handle, field) : 0;
    refuse(sequence, TEXT("an event has no %s", name));
    return 0;
}

static uint64_t value_named(struct sequence *sequence, const char *name)
{
    const struct last_sample *last = &sequence->last;
    union perf_mem_data_src source = {.val = last->source};
    const struct {
        const char *name;
        uint64_t value;
    } values[] = {{"samples", last->samples},
                  {"drops", last->drops},
                  {"ip", last->ip},
                  {"misc", last->misc},
                  {"period", last->period},
                  {"addr", last->address},
                  {"phys_addr", last->physical},
                  {"data_src", last->source},
                  {"weight", last->weight},
                  {"branches", last->branches},
                  {"raw_size", last->raw_size},
                  {"mem_op", source.mem_op},
                  {"mem_lvl", source.mem_lvl},
                  {"mem_lvl_num", source.mem_lvl_num},
                  {"mem_snoop", source.mem_snoop},
                  {"mem_lock", source.mem_lock},
                  {"mem_dtlb", source.mem_dtlb},
                  {"mem_remote", source.mem_remote},
                  {"mem_hops", source.mem_hops}};
    for (size_t index = 0; index < sizeof values / sizeof values[0]; index++)
        if (is_word(name, values[index].name))
            return values[index].value;
    if (strncmp(name, "raw", strlen("raw")) == 0)
        return last->raw[number_from(sequence, name + strlen("raw"), KEPT_WORDS - 1)];
    if (strncmp(name, "reg", strlen("reg")) == 0)
        return last->registers[number_from(sequence, name + strlen("reg"), KEPT_WORDS - 1)];
    if (name[0] && name[1] == '.')
        return property_of(sequence, slot_named(sequence, (char[]){name[0], 0}), name + 2);
    return sequence_register(sequence, register_named(sequence, name));
}

static void expect(struct sequence *sequence, char *text)
{
    struct equation equation = read_equation(sequence, text);
    uint64_t found = value_named(sequence, equation.name) & equation.mask;
    const char *what =
        equation.mask == UINT64_MAX ? equation.name : TEXT("%s & 0x%" PRIx64, equation.name, equation.mask);
    if (found != equation.value)
        sequence_fail(sequence, equation.name, TEXT("%s = 0x%" PRIx64, what, equation.value),
                      TEXT("0x%" PRIx64, found));
}

static void forge(struct sequence *sequence, char **words)
{
    for (sequence->forged_count = 0; *words && sequence->forged_count < MAX_FORGED; words++) {
        struct equation equation = read_equation(sequence, *words);
        sequence->forged[sequence->forged_count].number = register_named(sequence, equation.name);
        sequence->forged[sequence->forged_count].mask = equation.mask;
        sequence->forged[sequence->forged_count++].value = equation.value;
    }
    if (*words)
        refuse(sequence, TEXT("at most %d registers can be forged", MAX_FORGED));
}

static void write_register(struct sequence *sequence, char *text)
{
    struct equation equation = read_equation(sequence, text);
    uint32_t number = register_named(sequence, equation.name);
    chip_write_register(sequence->cpus[sequence->cpu].chip, number,
                        (sequence_register(sequence, number) & ~equation.mask) | equation.value);
}

// ---- The steps

static void run(struct sequence *sequence, char **words)
{
    uint64_t instructions = number_from(sequence, words[0], MAX_RUN);
    bool kernel = !sequence->task;
    bool masked = false;
    for (char **word = words + 1; words[0] && *word; word++) {
        kernel |= is_word(*word, "kernel");
        masked |= is_word(*word, "masked");
        if (!is_word(*word, "kernel") && !is_word(*word, "masked"))
            refuse(sequence, TEXT("%s is unknown", *word));
    }
    sequence_execute(sequence, instructions, kernel ? PRIVILEGE_KERNEL : PRIVILEGE_USER, masked);
}

static void interrupt(struct sequence *sequence, bool foreign)
{
    if (sequence_interrupt(sequence) == foreign && !driver_failed(sequence->driver))
        sequence_fail(sequence, "interrupt",
                      foreign ? "the driver does not claim it" : "the driver claims it",
                      foreign ? "it does" : "it does not");
}

static void change_period(struct sequence *sequence, struct sequence_event *event, const char *text)
{
    uint64_t period = number_from(sequence, text, INT64_MAX);
    if (period < sequence->rules->least_period || period % sequence->rules->period_unit)
        refuse(sequence, "this PMU cannot have that period");
    else if (event->period)
        sequence_set_period(sequence, event, period);
}

// A step on an event that is not open does nothing, so that any step can be left out of a sequence.
static void take_event_step(struct sequence *sequence, const char *verb, char **words)
{
    struct sequence_event *event = slot_named(sequence, words[0]);
    if (sequence->failed)
        return;
    if (is_word(verb, "open"))
        open_event(sequence, event, words + 1);
    else if (!event->handle)
        return;
    else if (is_word(verb, "enable") || is_word(verb, "disable"))
        sequence_enable(sequence, event, is_word(verb, "enable"));
    else if (is_word(verb, "add"))
        sequence_add_alone(sequence, event);
    else if (is_word(verb, "close"))
        sequence_close(sequence, event);
    else if (is_word(verb, "read"))
        sequence_read(sequence, event);
    else if (is_word(verb, "throttle"))
        event->throttle_next = true;
    else
        change_period(sequence, event, words[1]);
}

static void take_step(struct sequence *sequence, char **words)
{
    const char *verb = *words++;
    if (strstr(" open enable disable add close read throttle period ", TEXT(" %s ", verb)))
        take_event_step(sequence, verb, words);
    else if (is_word(verb, "run"))
        run(sequence, words);
    else if (is_word(verb, "switch"))
        sequence_switch(sequence, (uint32_t)number_from(sequence, *words, SEQUENCE_TASKS - 1), sequence->cpu);
    else if (is_word(verb, "migrate"))
        sequence_switch(sequence, sequence->task, !sequence->cpu);
    else if (is_word(verb, "rotate"))
        sequence_rotate(sequence);
    else if (is_word(verb, "tick"))
        sequence_tick(sequence);
    else if (is_word(verb, "interrupt"))
        interrupt(sequence, is_word(*words, "foreign"));
    else if (is_word(verb, "forge"))
        forge(sequence, words);
    else if (is_word(verb, "expect") || is_word(verb, "write"))
        for (; *words; words++)
            (is_word(verb, "expect") ? expect : write_register)(sequence, *words);
    else if (!is_word(verb, "set") && !is_word(verb, "unprivileged"))
        refuse(sequence, "there is no such step");
}

// Cuts up the text.
static size_t split(struct sequence *sequence, char *text, struct step **steps)
{
    size_t count = 0;
    while (text) {
        char *whole = strsep(&text, ";\n");
        whole += strspn(whole, " \t\r");
        if (!*whole)
            continue;
        *steps = reallocate(*steps, count + 1, sizeof **steps);
        struct step *step = &(*steps)[count++];
        *step = (struct step){whole, format_text("%s", whole), {0}};
        char *rest = NULL;
        for (size_t index = 0; index <= MAX_WORDS && (!index || step->words[index - 1]); index++)
            step->words[index] = strtok_r(index ? NULL : step->copy, " \t\r", &rest);
        sequence->step = whole;
        if (step->words[MAX_WORDS])
            refuse(sequence, "it has too many words");
    }
    return count;
}

// `set` and `unprivileged` describe the machine, wherever they stand.
static void start(struct sequence *sequence, const struct sequence_setup *setup, const struct step *steps,
                  size_t count)
{
    const char *settings[MAX_SETTINGS] = {"l2.size=64K", "l2.ways=8", "l3.size=256K", "l3.ways=8"};
    size_t setting_count = 0;
    bool unprivileged = false;
    while (settings[setting_count])
        setting_count++;
    for (const char *const *setting = setup->rules->settings; *setting; setting++)
        settings[setting_count++] = *setting;
    sequence->cpu_count = 1;
    for (const struct step *step = steps; step < steps + count; step++) {
        sequence->step = step->text;
        unprivileged |= is_word(step->words[0], "unprivileged");
        if (is_word(step->words[0], "migrate"))
            sequence->cpu_count = SEQUENCE_CPUS;
        if (is_word(step->words[0], "set") &&
            (!step->words[1] || step->words[2] || setting_count == MAX_SETTINGS))
            refuse(sequence, "one setting is needed, and there is room for only a few");
        else if (is_word(step->words[0], "set"))
            settings[setting_count++] = step->words[1];
    }
    sequence->step = NULL;
    if (sequence->malformed || config_load(&sequence->config, setup->cpu, settings, setting_count))
        sequence->failed = sequence->malformed = true;
    else if (sequence_boot(sequence, setup, unprivileged))
        sequence_fail(sequence, "set-up", "the driver starts", failure());
}

int32_t sequence_run(const struct sequence_setup *setup, const char *steps, const char *purpose,
                     struct verdict *verdict)
{
    struct sequence *sequence = allocate(1, sizeof *sequence);
    sequence->rules = setup->rules;
    sequence->verdict = verdict;
    sequence->purpose = purpose;
    size_t earlier_findings = verdict->finding_count;
    char *text = format_text("%s", steps);
    struct step *list = NULL;
    size_t count = split(sequence, text, &list);
    if (!count)
        sequence->malformed = fail("the sequence has no step");
    else if (!sequence->malformed)
        start(sequence, setup, list, count);
    for (size_t index = 0; index < count && !sequence->failed; index++) {
        sequence->step = list[index].text;
        take_step(sequence, list[index].words);
        // A driver that has crashed gives no answer, so nothing else that was found counts.
        if (driver_failed(sequence->driver) && !sequence->malformed) {
            verdict->finding_count = earlier_findings;
            sequence->failed = false;
            sequence_fail(sequence, "crash", "the run ends normally", driver_failure(sequence->driver));
        }
    }
    if (verdict->finding_count > earlier_findings)
        snprintf(verdict->findings[earlier_findings].sequence, SEQUENCE_TEXT_SIZE, "%s", steps);
    int32_t status = sequence->malformed ? -1 : 0;
    for (size_t index = 0; index < count; index++)
        free(list[index].copy);
    sequence_free(sequence);
    free(sequence);
    free(list);
    free(text);
    return status;
}
