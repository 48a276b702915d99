// Reservations and cache blocks. Unicorn 2.1 makes a failed stcx. store, gives a prefetch no address, and
// clears a block behind the back of the store log.
#include "isa/access.h"
#include "isa/power/cpu.h"
#include "isa/power/decoder.h"

#include <signal.h>

enum {
    BLOCK_SIZE = 128,
    QUADWORD = 16,
    MAX_PLAIN_TOUCH = 7, // a higher TH field describes a stream, except for these two
    TOUCH_TRANSIENT = 16,
    TOUCH_NOT_NEEDED = 17,
};

static uint64_t indexed_address(const CPUPPCState *cpu, uint32_t word)
{
    return (field_ra(word) ? cpu->gpr[field_ra(word)] : 0) + cpu->gpr[field_rb(word)];
}

static uint32_t reservation_size(uint32_t word)
{
    static const struct {
        uint16_t load;
        uint16_t store;
    } extended_opcodes[] = {{52, 694}, {116, 726}, {20, 150}, {84, 214}, {276, 182}};
    uint32_t power = 0;
    while (extended_opcodes[power].load != field(word, 21, 30) &&
           extended_opcodes[power].store != field(word, 21, 30))
        power++;
    return 1U << power;
}

// The register for the doubleword at `offset`. The even one of a pair is the more significant.
static uint64_t *data_register(const struct executor *executor, uint32_t word, uint32_t size, uint32_t offset)
{
    bool odd = size == QUADWORD && (offset == 0) == (executor->isa == ISA_POWER_LITTLE);
    return &power_cpu(executor)->gpr[field_rt(word) + odd];
}

static void load_and_reserve(struct executor *executor, uint32_t word, uint64_t address, uint32_t size)
{
    CPUPPCState *cpu = power_cpu(executor);
    uint32_t part = size < sizeof(uint64_t) ? size : sizeof(uint64_t);
    for (uint32_t offset = 0; offset < size; offset += part) {
        cpu->reserve_val = guest_load_sized(executor, address + offset, part);
        *data_register(executor, word, size, offset) = in_guest_order(executor, cpu->reserve_val, part);
    }
    cpu->reserve_addr = address;
    cpu->reserve_val2 = size;
}

// Another process may have stored to shared memory since the larx, which shows as a changed value.
static bool holds_reservation(struct executor *executor, uint64_t address, uint32_t size)
{
    const CPUPPCState *cpu = power_cpu(executor);
    uint32_t part = size < sizeof(uint64_t) ? size : sizeof(uint64_t);
    return cpu->reserve_val2 == size && cpu->reserve_addr == address &&
           guest_load_sized(executor, address + size - part, part) == cpu->reserve_val;
}

static void store_conditional(struct executor *executor, uint32_t word, uint64_t address, uint32_t size)
{
    CPUPPCState *cpu = power_cpu(executor);
    uint32_t part = size < sizeof(uint64_t) ? size : sizeof(uint64_t);
    bool stored = holds_reservation(executor, address, size);
    for (uint32_t offset = 0; stored && offset < size; offset += part)
        guest_store_sized(executor, address + offset,
                          in_guest_order(executor, *data_register(executor, word, size, offset), part), part);
    cpu->crf[0] = (stored ? CR_EQ : 0) | cpu->so;
    cpu->reserve_val2 = 0;
}

static void perform_atomic(struct executor *executor, const struct instruction *instruction, bool loads)
{
    struct record *record = current_record(executor);
    uint32_t word = instruction->record.word;
    uint64_t address = indexed_address(power_cpu(executor), word);
    uint32_t size = reservation_size(word);
    if (size == QUADWORD && field_rt(word) % 2)
        raise_signal(executor, SIGILL, ILL_ILLOPC, instruction->record.address);
    else if (address & (size - 1))
        raise_signal(executor, SIGBUS, BUS_ADRALN, address);
    else if (loads)
        load_and_reserve(executor, word, address, size);
    else
        store_conditional(executor, word, address, size);
    record->data_address = address;
    record->data_size = size;
}

void power_perform_storage(struct executor *executor, const struct instruction *instruction)
{
    enum power_action action = ((const struct power_instruction *)instruction)->opcode->action;
    struct record *record = current_record(executor);
    uint64_t address = indexed_address(power_cpu(executor), instruction->record.word);
    uint64_t block = address - address % BLOCK_SIZE;
    uint32_t hint = field_rt(instruction->record.word);
    switch (action) {
    case ZERO_BLOCK:
        // A skip logs only the line in which an access starts.
        for (uint32_t offset = 0; offset < BLOCK_SIZE; offset += LOGGED_LINE_SIZE)
            guest_write(executor, block + offset, (const uint8_t[LOGGED_LINE_SIZE]){0}, LOGGED_LINE_SIZE);
        break;
    case TOUCH_BLOCK:
        if (hint <= MAX_PLAIN_TOUCH || hint == TOUCH_TRANSIENT || hint == TOUCH_NOT_NEEDED) {
            record->data_address = address;
            record->data_size = 1;
        }
        break;
    case FLUSH_BLOCK:
        guest_load(executor, address, 1);
        break;
    case FLUSH_CODE_BLOCK:
        // The code may have been written through another mapping of the same page.
        guest_load(executor, address, 1);
        memory_drop_code(&executor->memory, block, BLOCK_SIZE);
        break;
    default:
        perform_atomic(executor, instruction, action == LOAD_AND_RESERVE);
    }
}
