// Writes a pipeline log in the Kanata format, version 4, which the Konata viewer reads.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum {
    KANATA_STAGES = 4 // F, D, X and C: fetched, dispatched, executing, and waiting to complete
};

struct kanata_instruction {
    uint64_t seq;
    const char *label, *detail;     // shown beside it, and under the pointer
    uint64_t starts[KANATA_STAGES]; // never falling; it does not reach a stage that starts after `end`
    uint64_t end;
    bool flushed;
};

// The instructions are in the order of their fetch. Returns 0 or -ENOMEM.
int32_t kanata_write(FILE *stream, const struct kanata_instruction *instructions, size_t count);
