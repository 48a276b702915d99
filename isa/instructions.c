// Decodes each instruction once, and keeps it where translated code can point to it.
#include "isa/engine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CODE_COST = 128 << 20,
    TRANSLATION_COST =
        256, // of one instruction: its host code, its place in a stretch and its share of a block
    // A few more blocks may be translated before a hook can leave Unicorn.
    MAX_TRANSLATIONS = MAX_CODE_COST / TRANSLATION_COST + 8192,
};

struct instruction_page {
    struct instruction_page *next_retired;
    struct instruction *at[];
};

static void *allocate(struct executor *executor, size_t size)
{
    executor->code_cost += size;
    void *block = calloc(1, size);
    if (!block)
        abort(); // as Unicorn, which is translating, would
    return block;
}

size_t fetch_code(struct executor *executor, uint64_t address, uint8_t *bytes, size_t size)
{
    size_t done = 0;
    uint8_t *host;
    while (done < size && memory_reach_to_fetch(&executor->memory, address + done, &host) == REACHED) {
        size_t part = bytes_in_page(address + done, size - done);
        memcpy(bytes + done, host, part);
        done += part;
    }
    return done;
}

static void decode(struct executor *executor, uint64_t address, struct instruction *instruction)
{
    uint8_t bytes[MAX_INSTRUCTION_LENGTH];
    size_t size = fetch_code(executor, address, bytes, sizeof(bytes));
    struct record *record = &instruction->record;
    memset(instruction, 0, executor->architecture->instruction_size);
    record->address = address;
    record->decoded =
        (struct decoded){.ops = 1, .targets = {NO_TARGET, NO_TARGET, NO_TARGET}, .updated_base = NO_TARGET};
    executor->architecture->decode(executor, bytes, size, instruction);
    record->next = address + record->decoded.length;
    memory_mark_code(&executor->memory, address, record->decoded.length);
}

static size_t slots_in_page(const struct executor *executor)
{
    return MEMORY_GRAIN >> executor->architecture->alignment_bits;
}

const struct instruction *instruction_at(struct executor *executor, uint64_t address)
{
    struct code_page *page = memory_code_page(&executor->memory, address);
    if (!page->instructions)
        page->instructions =
            allocate(executor, sizeof(struct instruction_page) + slots_in_page(executor) * sizeof(void *));
    struct instruction **slot =
        &page->instructions->at[address % MEMORY_GRAIN >> executor->architecture->alignment_bits];
    // One that runs into the next page is read again, as that page may have changed.
    if (*slot && page_of((*slot)->record.next - 1) == page_of(address))
        return *slot;
    if (!*slot)
        *slot = allocate(executor, executor->architecture->instruction_size);
    decode(executor, address, *slot);
    return *slot;
}

void retire_instructions(struct executor *executor, struct code_page *page)
{
    if (!page->instructions)
        return;
    page->instructions->next_retired = executor->retired_pages;
    executor->retired_pages = page->instructions;
}

static void free_retired_instructions(struct executor *executor)
{
    while (executor->retired_pages) {
        struct instruction_page *page = executor->retired_pages;
        executor->retired_pages = page->next_retired;
        for (size_t slot = 0; slot < slots_in_page(executor); slot++)
            free(page->at[slot]);
        free(page);
    }
}

void tidy_instructions(struct executor *executor)
{
    if (executor->code_cost > MAX_CODE_COST) {
        executor->architecture->translator->drop_all(executor);
        memory_drop_code(&executor->memory, 0, UINT64_MAX);
        executor->stretches_size = 0;
        executor->code_cost = 0;
    }
    free_retired_instructions(executor);
    memset(executor->jumps, 0, sizeof(executor->jumps));
}

void charge_translation(struct executor *executor, bool host_code_is_full)
{
    executor->code_cost += host_code_is_full ? MAX_CODE_COST : TRANSLATION_COST;
    if (executor->code_cost > MAX_CODE_COST)
        note_code_change(executor);
}

struct stretch *start_stretch(struct executor *executor, uint32_t pending_flags)
{
    struct stretch *stretch = (struct stretch *)(executor->stretches + executor->stretches_size);
    *stretch = (struct stretch){.pending_flags = pending_flags};
    executor->stretches_size += sizeof(*stretch);
    return stretch;
}

void extend_stretch(struct executor *executor, struct stretch *stretch, const struct instruction *instruction)
{
    stretch->records[stretch->count++] = instruction->record;
    executor->stretches_size += sizeof(struct record);
}

int32_t instructions_open(struct executor *executor)
{
    executor->stretches = malloc(MAX_TRANSLATIONS * (sizeof(struct stretch) + sizeof(struct record)));
    return executor->stretches ? 0 : -ENOMEM;
}

void instructions_close(struct executor *executor)
{
    free_retired_instructions(executor);
    free(executor->stretches);
}
