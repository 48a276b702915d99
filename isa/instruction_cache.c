// Decodes each instruction once. An empty entry has a length of 0.
#include "isa/engine.h"

#include <string.h>

static struct instruction *far_instruction(struct executor *executor, uint64_t address)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    // Neighbours stay together, so that a small program touches little of the table.
    uint64_t start = (address / MEMORY_GRAIN * golden_ratio) >> (64 - FAR_INSTRUCTION_BITS);
    return &executor->far[(start + (address >> executor->alignment_bits)) % (1 << FAR_INSTRUCTION_BITS)];
}

static bool holds(const struct instruction *entry, uint64_t address)
{
    return entry->address == address && entry->decoded.length;
}

size_t fetch_code(const struct executor *executor, uint64_t address, uint8_t *bytes, size_t size)
{
    size_t done = 0;
    uint8_t *host;
    while (done < size && memory_reach(&executor->memory, address + done, MEMORY_EXECUTE, &host) == REACHED) {
        size_t room = MEMORY_GRAIN - (address + done) % MEMORY_GRAIN;
        size_t part = size - done < room ? size - done : room;
        memcpy(bytes + done, host, part);
        done += part;
    }
    return done;
}

static struct instruction decode(struct executor *executor, uint64_t address)
{
    uint8_t bytes[MAX_INSTRUCTION_LENGTH];
    size_t size = fetch_code(executor, address, bytes, sizeof(bytes));
    struct instruction instruction = {.address = address};
    executor->architecture->decode(executor, bytes, size, &instruction);
    instruction.plain = instruction.action == ACTION_NONE && address != executor->breakpoint;
    bool undecoded = instruction.action == ACTION_UNFETCHABLE || instruction.action == ACTION_ILLEGAL;
    memory_mark_code(&executor->memory, address, undecoded ? sizeof(bytes) : instruction.decoded.length);
    return instruction;
}

const struct instruction *instruction_at(struct executor *executor, uint64_t address)
{
    struct instruction *near = near_instruction(executor, address);
    if (holds(near, address))
        return near;
    struct instruction pushed_out = *near;
    const struct instruction *far = far_instruction(executor, address);
    *near = holds(far, address) ? *far : decode(executor, address);
    if (pushed_out.decoded.length)
        *far_instruction(executor, pushed_out.address) = pushed_out;
    return near;
}

void forget_instructions(struct executor *executor, uint64_t address, uint64_t size)
{
    for (; size; size--, address++) {
        struct instruction *entries[] = {near_instruction(executor, address),
                                         far_instruction(executor, address)};
        for (size_t index = 0; index < 2; index++)
            if (holds(entries[index], address))
                *entries[index] = (struct instruction){0};
    }
}
