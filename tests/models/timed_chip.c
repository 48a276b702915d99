#include "tests/models/timed_chip.h"

#include "sim/config/config.h"

#include <stdio.h>

struct chip *timed_chip;
struct slot timed[MOST_INSTRUCTIONS];

static struct record added[MOST_INSTRUCTIONS];
static uint32_t added_count;

static void keep_completed(void *context, const struct span *span)
{
    (void)context;
    for (uint64_t seq = span->first; seq < span->completed; seq++)
        timed[span_slot(span, seq)->record - added] = *span_slot(span, seq);
}

void start_timing(const char *cpu, const char *settings, uint64_t seed)
{
    char text[1024];
    const char *words[48] = {"noise.interval=0"};
    size_t count = 1;
    snprintf(text, sizeof text, "%s", settings);
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    struct config config;
    ck_assert_int_eq(config_load(&config, cpu, words, count), 0);
    chip_destroy(timed_chip);
    timed_chip = chip_create(
        &config.chip, &(struct chip_options){.seed = seed, .quantum = 1000, .observer.span = keep_completed});
    config_free(&config);
    chip_set_privilege(timed_chip, PRIVILEGE_USER);
    for (uint64_t offset = 0; offset < 4096; offset += 64)
        add_op(CLASS_NOP, OPERATION_OF_CLASS, NO_TARGET, NO_SOURCE)->address = TIMED_CODE + offset;
    run_added();
}

struct record *add_op(enum instruction_class instruction_class, enum operation operation, uint8_t target,
                      uint8_t source)
{
    uint64_t address = TIMED_CODE + added_count % 16 * UINT64_C(4);
    added[added_count] = (struct record){.address = address,
                                         .next = address + 4,
                                         .decoded = {.instruction_class = instruction_class,
                                                     .operation = operation,
                                                     .length = 4,
                                                     .ops = 1,
                                                     .sources = {source},
                                                     .targets = {target, NO_TARGET, NO_TARGET},
                                                     .updated_base = NO_TARGET}};
    return &added[added_count++];
}

static struct record *add_access(struct record *access, uint16_t traits, uint8_t base, uint64_t address)
{
    access->decoded.traits = traits;
    access->decoded.address_sources[0] = base;
    access->data_address = address;
    access->data_size = 8;
    return access;
}

struct record *add_load(uint8_t target, uint8_t base, uint64_t address)
{
    return add_access(add_op(CLASS_MEMORY, OPERATION_OF_CLASS, target, NO_SOURCE), IS_LOAD, base, address);
}

struct record *add_store(uint8_t source, uint8_t base, uint64_t address)
{
    return add_access(add_op(CLASS_MEMORY, OPERATION_OF_CLASS, NO_TARGET, source), IS_STORE, base, address);
}

struct record *add_branch(uint16_t traits, uint64_t address, uint64_t target)
{
    struct record *branch = add_op(CLASS_BRANCH, OPERATION_OF_CLASS, NO_TARGET, FLAGS);
    branch->decoded.traits = traits;
    branch->address = address;
    branch->next = target ? target : address + 4;
    branch->taken = target != 0;
    return branch;
}

uint32_t run_added(void)
{
    uint32_t count = added_count;
    added_count = 0;
    return count - chip_run(timed_chip, added, count, true).unfinished;
}

uint64_t count_signal(uint32_t signal, uint32_t first, uint32_t end)
{
    uint64_t count = 0;
    for (uint32_t index = first; index < end; index++)
        count += slot_has(&timed[index], signal);
    return count;
}
