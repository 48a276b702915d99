#include "tests/models/bare_chip.h"

#include "sim/config/config.h"

struct chip *chip;
struct record records[LENGTH];

void make_chip_with(const char *cpu, const char *const *settings)
{
    const char *all[16] = {"pmu.register_access=5", "pmu.interrupt_delay=30", "latency.fixed=2",
                           "noise.interval=0"};
    size_t count = 0;
    while (all[count])
        count++;
    while (*settings)
        all[count++] = *settings++;
    struct config config;
    ck_assert_int_eq(config_load(&config, cpu, all, count), 0);
    chip_destroy(chip);
    chip = chip_create(&config.chip, &(struct chip_options){.seed = 1, .quantum = 1000});
    config_free(&config);
    chip_set_privilege(chip, PRIVILEGE_USER);
    chip_set_interrupts(chip, true, NEVER);
    for (uint64_t index = 0; index < LENGTH; index++)
        records[index] = (struct record){
            .address = CODE + index % 16 * 4,
            .next = CODE + (index + 1) % 16 * 4,
            .decoded = {.instruction_class = CLASS_FIXED,
                        .length = 4,
                        .ops = 1,
                        .sources = {1},
                        .targets = {1, NO_TARGET, NO_TARGET},
                        .updated_base = NO_TARGET},
        };
}

void make_branch(uint64_t index, uint16_t traits)
{
    records[index].address = CODE + 0x100 * index;
    records[index].next = CODE + 0x100 * index + 0x40;
    records[index].taken = true;
    records[index].decoded.instruction_class = CLASS_BRANCH;
    records[index].decoded.traits = traits;
}

void make_access(uint64_t index, uint16_t traits, uint64_t address)
{
    records[index].data_address = address;
    records[index].data_size = 8;
    records[index].decoded.instruction_class = CLASS_MEMORY;
    records[index].decoded.traits = traits;
    records[index].decoded.sources[0] = NO_SOURCE;
    records[index].decoded.targets[0] = NO_TARGET;
}

uint64_t peek(uint32_t number)
{
    uint64_t value = 0;
    ck_assert(chip_peek_register(chip, number, &value));
    return value;
}
