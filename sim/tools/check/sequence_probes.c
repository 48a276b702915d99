// The steps that look at the machine, or tamper with it.
#include "sim/tools/check/sequence.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

struct equation {
    const char *name;
    uint64_t mask, value;
    bool negated;
};

// NAME=VALUE, NAME&MASK=VALUE, or either with !=
static struct equation read_equation(struct sequence *sequence, char *text)
{
    char *left = strsep(&text, "=");
    char *end = left + strlen(left);
    bool negated = end > left && end[-1] == '!';
    end[-negated] = '\0';
    struct equation equation = {strsep(&left, "&"), UINT64_MAX, sequence_number(sequence, text, UINT64_MAX),
                                negated};
    if (left)
        equation.mask = sequence_number(sequence, left, UINT64_MAX);
    return equation;
}

static uint32_t register_named(struct sequence *sequence, const char *name)
{
    FOR_EACH_PMU (pmu, &sequence->config)
        for (const struct pmu_register *entry = pmu->registers; entry->name; entry++)
            if (is_word(name, entry->name))
                return entry->number;
    sequence_refuse(sequence, TEXT("%s is unknown", name));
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
    sequence_refuse(sequence, TEXT("an event has no %s", name));
    return 0;
}

uint64_t sequence_call_kernel(struct sequence *sequence, const char *name)
{
    uint64_t result = 0;
    int32_t error = name ? driver_call_kernel(sequence->driver, name, &result) : ENOENT;
    if (error == ENOENT)
        sequence_refuse(sequence, "this machine's kernel has no such call");
    sequence->skipped |= error == ENOSYS;
    return result;
}

static uint64_t pmu_count(const struct sequence *sequence)
{
    size_t count = 0;
    driver_pmus(sequence->driver, &count);
    return count;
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
                  {"from", last->newest_branch.from},
                  {"to", last->newest_branch.to},
                  {"hw_idx", last->branch_index},
                  {"errno", (uint64_t)sequence->open_error},
                  {"pmus", pmu_count(sequence)},
                  {"alert", chip_interrupt_due(sequence->cpus[sequence->cpu].chip) != NEVER},
                  {"write_before_last", sequence->writes[1]},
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
        return last->raw[sequence_number(sequence, name + strlen("raw"), KEPT_WORDS - 1)];
    if (strncmp(name, "reg", strlen("reg")) == 0)
        return last->registers[sequence_number(sequence, name + strlen("reg"), KEPT_WORDS - 1)];
    if (strncmp(name, "kernel.", strlen("kernel.")) == 0)
        return sequence_call_kernel(sequence, name + strlen("kernel."));
    if (name[0] && name[1] == '.')
        return property_of(sequence, sequence_slot(sequence, (char[]){name[0], 0}), name + 2);
    return sequence_register(sequence, register_named(sequence, name));
}

void sequence_expect(struct sequence *sequence, char *text)
{
    struct equation equation = read_equation(sequence, text);
    uint64_t found = value_named(sequence, equation.name) & equation.mask;
    const char *what =
        equation.mask == UINT64_MAX ? equation.name : TEXT("%s & 0x%" PRIx64, equation.name, equation.mask);
    if ((found == equation.value) == equation.negated && !sequence->skipped)
        sequence_fail(sequence, equation.name,
                      TEXT("%s %s 0x%" PRIx64, what, equation.negated ? "!=" : "=", equation.value),
                      TEXT("0x%" PRIx64, found));
}

void sequence_expect_message(struct sequence *sequence, char *text)
{
    if (!strstr(sequence->log, text))
        sequence_fail(sequence, "message", TEXT("the driver prints %s", text), "it does not");
}

void sequence_expect_file(struct sequence *sequence, char *text)
{
    const char *path = strsep(&text, "=");
    const char *found = "";
    size_t count = 0;
    const struct driver_attribute *files = driver_attributes(sequence->driver, &count);
    for (size_t index = 0; index < count; index++)
        if (is_word(path, TEXT("%s/%s/%s", files[index].pmu, files[index].group, files[index].name)))
            found = files[index].text;
    if (!text)
        sequence_refuse(sequence, "PATH=TEXT is needed");
    else if (!is_word(found, text))
        sequence_fail(sequence, "sysfs",
                      *text ? TEXT("%s reads %s", path, text) : TEXT("there is no %s", path),
                      *found ? TEXT("it reads %s", found) : "it is missing or empty");
}

static struct equation read_assignment(struct sequence *sequence, char *text)
{
    struct equation equation = read_equation(sequence, text);
    if (equation.negated)
        sequence_refuse(sequence, "only expect takes !=");
    return equation;
}

void sequence_forge(struct sequence *sequence, char **words)
{
    for (sequence->forged_count = 0; *words && sequence->forged_count < MAX_FORGED; words++) {
        struct equation equation = read_assignment(sequence, *words);
        sequence->forged[sequence->forged_count].number = register_named(sequence, equation.name);
        sequence->forged[sequence->forged_count].mask = equation.mask;
        sequence->forged[sequence->forged_count++].value = equation.value;
    }
    if (*words)
        sequence_refuse(sequence, TEXT("at most %d registers can be forged", MAX_FORGED));
}

void sequence_write(struct sequence *sequence, char *text)
{
    struct equation equation = read_assignment(sequence, text);
    uint32_t number = register_named(sequence, equation.name);
    chip_write_register(sequence->cpus[sequence->cpu].chip, number,
                        (sequence_register(sequence, number) & ~equation.mask) | equation.value);
}
