// Random POWER programs, against qemu-user's list of the instructions that they execute.
#include "tests/properties/random_machine.h"
#include "tests/properties/random_program.h"
#include "tests/support/pmusim.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    INSTRUCTION_BYTES = 4,
    BHRB_PAIRS = 16, // register branches take two of its 32 slots
};

struct trace {
    uint64_t *addresses;
    size_t length;
};

// Up to the label `report`, whose address stands last, past the length.
static struct trace trace_random_program(void)
{
    build_random_program(&power_language, STEADY_PROGRAM);
    uint64_t end = find_symbol("program", "report").address;
    const char *log =
        run_seeded(QEMU_STEPWISE "qemu-ppc64le -d exec,nochain -D log program >hash && cut -d/ -f2 log");
    struct trace trace = {keep(malloc(strlen(log))), 0};
    char *rest = (char *)log;
    while ((trace.addresses[trace.length] = strtoull(strsep(&rest, "\n"), NULL, 16)) != end)
        trace.length++;
    return trace;
}

static bool is_taken(const struct trace *trace, size_t index)
{
    return trace->addresses[index + 1] != trace->addresses[index] + INSTRUCTION_BYTES;
}

TEST_EACH(the_instructions_counted_are_those_that_qemu_executes, 8)
{
    dice_start(_i);
    struct trace trace = trace_random_program();
    const struct random_machine *machine =
        random_machine(ANY_OF(power_cpus), (const char *const[]){"errata.", NULL});
    run_seeded(text_of("pmusim stat --json -o counts.json -e instructions:u --stop-at report %s -- ./program",
                       machine->options));
    uint64_t counted = count_at(keep(json_load_file("counts.json", 0, NULL)), "counts.0.value");
    assert_property(counted == trace.length, "%" PRIu64 " instructions, not %zu", counted, trace.length);
}
END_TEST

// `recorded` holds the places in the trace of the taken branches that the BHRB saw, oldest first.
static bool is_suffix(const struct perf_sample *sample, const struct trace *trace, const size_t *recorded,
                      size_t count)
{
    if (sample->branch_count > count)
        return false;
    for (size_t age = 0; age < sample->branch_count; age++) {
        const uint64_t *branch = &trace->addresses[recorded[count - 1 - age]];
        bool cut = age + 1 == sample->branch_count && sample->branches[age].from == 0;
        if (sample->branches[age].to != branch[1] || (sample->branches[age].from != branch[0] && !cut))
            return false;
    }
    return true;
}

// Where a point of a sample's truth lies in the trace, which must agree about its address.
static size_t place_of(const struct trace *trace, const json_t *truth, const char *name)
{
    const json_t *point = json_at(truth, name);
    assert_property(json_is_object(point), "no %s in %s", name, (char *)keep(json_dumps(truth, 0)));
    size_t trigger = count_at(truth, "counted") + count_at(truth, "missed") - 1;
    size_t place = trigger + count_at(point, "seq") - count_at(truth, "trigger.seq");
    assert_property(place <= trace->length && trace->addresses[place] == address_at(point, "addr"),
                    "qemu executed something else as instruction %zu than the %s of %s", place, name,
                    (char *)keep(json_dumps(truth, 0)));
    return place;
}

TEST_EACH(a_branch_stack_is_a_suffix_of_the_branches_that_qemu_takes, 16)
{
    static const char *const cpus[] = {"power8", "power9", "power10"};
    dice_start(_i);
    struct trace trace = trace_random_program();
    const struct random_machine *machine =
        random_machine(ANY_OF(cpus), (const char *const[]){"errata.", "bhrb.", "kernel.", NULL});
    const char *options = text_of("-e instructions:u -c %" PRIu64
                                  " -j any,u --stop-at report --set kernel.hz=0 --set kernel.page_faults=off "
                                  "--set errata.siar_not_latched=off --set errata.stale_sample=off %s",
                                  roll_between(1, 300), machine->options);
    run_seeded(text_of("pmusim record %s -- ./program", options));
    struct recording recording = pmusim_record("%s -- ./program", options);
    assert_property(recording.count > 0, "no samples");

    size_t *recorded = keep(calloc(trace.length, sizeof *recorded));
    size_t count = 0, resumed = 0;
    FOR_EACH_SAMPLE (each, recording) {
        if (address_at(each->truth, "nip.addr") == trace.addresses[trace.length])
            break;
        // Recording pauses when SIAR holds, and resumes at the NIP.
        size_t before = count, last = place_of(&trace, each->truth, "siar");
        place_of(&trace, each->truth, "trigger");
        for (size_t index = resumed; index <= last; index++)
            if (is_taken(&trace, index))
                recorded[count++] = index;
        resumed = place_of(&trace, each->truth, "nip");
        size_t fewest = count - before < BHRB_PAIRS ? count - before : BHRB_PAIRS;
        assert_property(each->sample.branch_count >= fewest &&
                            is_suffix(&each->sample, &trace, recorded, count),
                        "the %zu branches of sample %td are not the last up to instruction %zu",
                        (size_t)each->sample.branch_count, each - recording.samples, last);
    }
}
END_TEST
