// The machine under a sequence: real chips and a real driver, and a loop of made-up instructions.
#include "sim/base/error.h"
#include "sim/tools/check/sequence.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    USER_TEXT = 0x10000000,
    TASK_SPACING = 0x100000,
    DATA_OFFSET = 0x8000,
    BLOCK_SPACING = 64,
    BLOCK_LENGTH = 4, // an addition, a load, a store and a taken branch
    MOST_IDLE_INTERRUPTS = 8,
};

static const struct {
    uint32_t word;
    uint16_t traits;
} block_ends[] = {
    {0x48000035, IS_CALL},               // bl
    {0x4e800020, IS_RETURN},             // blr
    {0x41820034, IS_CONDITIONAL},        // beq
    {0x4e800421, IS_CALL | IS_INDIRECT}, // bctrl
    {0x4e800420, IS_INDIRECT},           // bctr
    {0x4bfffeb4, 0},                     // b, back to the start
};

enum {
    BLOCKS = sizeof block_ends / sizeof block_ends[0]
};

void sequence_fail(struct sequence *sequence, const char *subject, const char *expected, const char *actual)
{
    if (sequence->failed)
        return;
    sequence->failed = true;
    struct finding *finding =
        verdict_add(sequence->verdict, subject,
                    sequence->purpose ? TEXT("%s: %s", sequence->purpose, expected) : expected, actual);
    if (finding)
        finding_text(finding->step, "%s", sequence->step ? sequence->step : "");
}

// ---- The program

static struct record record_at(const struct sequence *sequence, uint64_t position)
{
    uint64_t text = sequence->privilege == PRIVILEGE_USER
                        ? USER_TEXT + (uint64_t)sequence->task * TASK_SPACING
                        : sequence->rules->kernel_text;
    uint64_t block = position / BLOCK_LENGTH % BLOCKS;
    uint64_t place = position % BLOCK_LENGTH;
    uint64_t address = text + block * BLOCK_SPACING + place * 4;
    struct record record = {
        .address = address,
        .next = address + 4,
        .decoded = {.instruction_class = CLASS_FIXED,
                    .length = 4,
                    .ops = 1,
                    .targets = {NO_TARGET, NO_TARGET, NO_TARGET},
                    .updated_base = NO_TARGET},
        .privilege = (uint8_t)sequence->privilege,
    };
    if (place == BLOCK_LENGTH - 1) {
        record.decoded.instruction_class = CLASS_BRANCH;
        record.decoded.traits = block_ends[block].traits;
        record.word = block_ends[block].word;
        record.next = text + (block + 1) % BLOCKS * BLOCK_SPACING;
        record.taken = true;
    } else if (place) {
        record.decoded.instruction_class = CLASS_MEMORY;
        record.decoded.traits = place == 1 ? IS_LOAD : IS_STORE;
        record.data_size = sizeof(uint64_t);
        record.data_address = text + DATA_OFFSET + place * sizeof(uint64_t);
    }
    return record;
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct sequence *sequence = context;
    uint64_t offset = address % TASK_SPACING;
    if (sequence->unreadable || size != sizeof(uint32_t) || offset / BLOCK_SPACING >= BLOCKS ||
        offset % BLOCK_SPACING != (uint64_t)(BLOCK_LENGTH - 1) * 4)
        return false;
    memcpy(bytes, &block_ends[offset / BLOCK_SPACING].word, size);
    return true;
}

// ---- The truth

static void follow_branches(struct sequence_cpu *cpu, const struct span *span)
{
    for (uint64_t seq = span->first; seq < span->completed && !cpu->history_paused; seq++) {
        const struct record *record = span_slot(span, seq)->record;
        if (!record->taken)
            continue;
        memmove(cpu->branches + 1, cpu->branches, (RECENT_BRANCHES - 1) * sizeof *record);
        cpu->branches[0] = *record;
        cpu->branch_count += cpu->branch_count < RECENT_BRANCHES;
        if (span->privilege != PRIVILEGE_USER)
            cpu->branch_count = 0;
    }
}

static void on_span(void *context, const struct span *span)
{
    struct sequence_cpu *cpu = context;
    struct sequence *sequence = cpu->sequence;
    follow_branches(cpu, span);
    FOR_EACH_OPEN (event, sequence) {
        bool excluded =
            span->privilege == PRIVILEGE_USER ? event->attr.exclude_user : event->attr.exclude_kernel;
        if (!event->placed || event->throttled || &sequence->cpus[event->cpu] != cpu || !event->has_meaning ||
            !cpu->thawed[event->meaning.unit] || (excluded && sequence->rules->exact_counts))
            continue;
        uint64_t count = span_count(span, event->meaning.choice);
        event->counted += count;
        event->in_period += count;
    }
}

static void on_frozen(void *context, enum pmu_unit unit, bool frozen)
{
    ((struct sequence_cpu *)context)->thawed[unit] = !frozen;
}

static void on_history_paused(void *context, bool paused)
{
    ((struct sequence_cpu *)context)->history_paused = paused;
}

static void on_abandoned(void *context, enum pmu_unit unit, const char *reason)
{
    (void)reason;
    FOR_EACH_OPEN (event, ((struct sequence_cpu *)context)->sequence)
        event->restarts += event->meaning.unit == unit;
}

// ---- What the driver sees

static struct chip *chip_of(const struct sequence *sequence)
{
    return sequence->cpus[driver_cpu(sequence->driver)].chip;
}

uint64_t sequence_register(const struct sequence *sequence, uint32_t number)
{
    return peek_register(chip_of(sequence), number);
}

static void refuse_register(struct sequence *sequence, uint32_t number)
{
    const char *name = pmu_register_name(number);
    sequence_fail(sequence, "crash", "only the registers that this CPU has",
                  name ? TEXT("an access to %s", name) : TEXT("an access to register 0x%" PRIx32, number));
}

// Returns whether the register is forged.
static bool apply_forgery(const struct sequence *sequence, uint32_t number, uint64_t *value)
{
    bool forged = false;
    for (size_t index = 0; index < sequence->forged_count; index++) {
        if (sequence->forged[index].number != number)
            continue;
        *value = (*value & ~sequence->forged[index].mask) | sequence->forged[index].value;
        forged = true;
    }
    return forged;
}

uint64_t sequence_forged_register(const struct sequence *sequence, uint32_t number)
{
    uint64_t value = sequence_register(sequence, number);
    apply_forgery(sequence, number, &value);
    return value;
}

static uint64_t read_register(void *context, uint32_t number)
{
    struct sequence *sequence = context;
    uint64_t value = 0;
    bool exists = chip_read_register(chip_of(sequence), number, &value);
    if (!apply_forgery(sequence, number, &value) && !exists)
        refuse_register(sequence, number);
    return value;
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    struct sequence *sequence = context;
    sequence->writes[1] = sequence->writes[0];
    sequence->writes[0] = value;
    if (!chip_write_register(chip_of(sequence), number, value))
        refuse_register(sequence, number);
}

static uint64_t read_bhrb(void *context, uint32_t index)
{
    return chip_read_bhrb(chip_of(context), index);
}

static void clear_bhrb(void *context)
{
    chip_clear_bhrb(chip_of(context));
}

static uint64_t clock_ns(void *context)
{
    return chip_cycle(chip_of(context));
}

static void log_line(void *context, enum driver_log_level level, const char *line)
{
    struct sequence *sequence = context;
    size_t length = strlen(sequence->log);
    if (level > DRIVER_LOG_DEBUG)
        snprintf(sequence->log + length, sizeof sequence->log - length, "%s\n", line);
    if (level >= (sequence->tolerant ? DRIVER_LOG_WARN_ON : DRIVER_LOG_ERROR))
        sequence_fail(sequence, "warning", "the driver logs no warning or error", line);
}

static bool overflow(void *context, void *cookie, const struct driver_sample *sample)
{
    return sequence_end_period(context, cookie, sample);
}

static bool account_interrupt(void *context, void *cookie)
{
    return sequence_end_period(context, cookie, NULL);
}

int32_t sequence_boot(struct sequence *sequence, const struct sequence_setup *setup,
                      struct driver_machine machine)
{
    const struct chip_config *chip = &sequence->config.chip;
    for (struct sequence_cpu *cpu = sequence->cpus; cpu < sequence->cpus + sequence->cpu_count; cpu++) {
        struct chip_observer observer = {cpu, on_span, .frozen = on_frozen, .abandoned = on_abandoned,
                                         .history_paused = on_history_paused};
        cpu->sequence = sequence;
        cpu->chip = chip_create(chip, &(struct chip_options){setup->seed, MAX_CYCLES, observer});
        if (!cpu->chip)
            return fail("there is not enough memory for the caches of %s", sequence->config.name);
        chip_set_privilege(cpu->chip, PRIVILEGE_KERNEL);
    }
    sequence->driver = driver_load(pmu_at(&sequence->config, 0)->driver, setup->kernel, setup->shim_include);
    if (!sequence->driver)
        return -1;
    machine.secondary_cpus = sequence->cpu_count - 1;
    machine.pvr = (uint32_t)chip->cpu.pvr;
    machine.bare_metal = chip->machine.bare_metal;
    machine.family = (uint32_t)chip->cpu.family;
    machine.model = (uint32_t)chip->cpu.model;
    machine.stepping = (uint32_t)chip->cpu.stepping;
    machine.ibs_capabilities = (uint32_t)chip->cpu.ibs_caps;
    machine.kernel_text =
        (struct driver_range){sequence->rules->kernel_text, sequence->rules->kernel_text + DATA_OFFSET};
    struct driver_host host = {sequence,    read_register, write_register, read_bhrb, clear_bhrb,
                               read_memory, clock_ns,      log_line,       overflow,  account_interrupt,
                               NULL};
    if (driver_boot(sequence->driver, &machine, &host) &&
        (!sequence->tolerant || driver_failed(sequence->driver)))
        return -1;
    for (size_t task = 1; task < SEQUENCE_TASKS; task++)
        sequence->tasks[task] = driver_task_create(sequence->driver);
    sequence->task = 1;
    driver_set_current_task(sequence->driver, sequence->tasks[1]);
    return 0;
}

void sequence_free(struct sequence *sequence)
{
    driver_unload(sequence->driver);
    for (size_t cpu = 0; cpu < SEQUENCE_CPUS; cpu++)
        chip_destroy(sequence->cpus[cpu].chip);
    config_free(&sequence->config);
}

// ---- Running

bool sequence_interrupt(struct sequence *sequence, bool soft_masked)
{
    struct chip *chip = chip_of(sequence);
    struct driver_registers registers = {
        .ip = record_at(sequence, sequence->position).address,
        .privilege = sequence->privilege == PRIVILEGE_USER ? DRIVER_USER : DRIVER_KERNEL,
        .interrupts_off = soft_masked,
    };
    chip_acknowledge_interrupt(chip);
    chip_set_privilege(chip, PRIVILEGE_KERNEL);
    return driver_interrupt(sequence->driver, &registers, NULL) == 0;
}

static void take_interrupts(struct sequence *sequence)
{
    struct chip *chip = chip_of(sequence);
    for (uint32_t taken = 0; !sequence->failed && !driver_failed(sequence->driver); taken++) {
        uint64_t due = chip_interrupt_due(chip);
        if (!driver_take_pending_interrupt(sequence->driver) && due == NEVER)
            return;
        if (due != NEVER && due > chip_cycle(chip))
            chip_wait(chip, due - chip_cycle(chip));
        if (taken == MOST_IDLE_INTERRUPTS)
            sequence_fail(sequence, "interrupt storm", "about one interrupt for each period",
                          "one after another, with no instruction between");
        else if (!sequence_interrupt(sequence, false) && !driver_failed(sequence->driver))
            sequence_fail(sequence, "warning", "the driver claims its own interrupt", "it does not");
    }
}

void sequence_execute(struct sequence *sequence, uint64_t instructions, enum privilege privilege, bool masked)
{
    struct chip *chip = chip_of(sequence);
    struct record *records = allocate(instructions, sizeof *records);
    sequence->privilege = privilege;
    for (uint64_t index = 0; index < instructions; index++)
        records[index] = record_at(sequence, sequence->position + index);
    if (!masked)
        take_interrupts(sequence);
    for (uint64_t left = instructions; left && !sequence->failed && !driver_failed(sequence->driver);) {
        chip_set_privilege(chip, privilege);
        chip_set_interrupts(chip, !masked, NEVER);
        uint64_t unfinished = chip_run(chip, records + instructions - left, (uint32_t)left, true).unfinished;
        sequence->position += left - unfinished;
        left = unfinished;
        if (!masked)
            take_interrupts(sequence);
    }
    chip_set_privilege(chip, PRIVILEGE_KERNEL);
    free(records);
    // Once the driver has enabled the PMU again, it counts on until the replayed interrupt can be taken.
    FOR_EACH_OPEN (event, sequence)
        if (masked && sequence->rules->exact_counts && event->period && event->in_period > event->period)
            event->restarts += (uint32_t)(event->in_period - event->period);
    if (!masked && !driver_failed(sequence->driver))
        sequence_judge_progress(sequence);
}
