// A block that a skip keeps coming to is translated again, with the quick ways of its thunks and hooks
// written out in place of their calls. That is too large for all code. It suits one kind of skip, and makes
// the calls in any other run.
#pragma once

#include "isa/host/host_ops.h"

enum {
    MAX_DETOURS = 2 * MAX_BASIC_BLOCK
};

// The call that is made, after the rest of the block, when a quick way fails.
struct detour {
    const struct host_op *op;
    const struct quick_way *way; // of an access, or NULL for a hook
    uint32_t thunk;
    uint32_t branch_count;
    uint8_t *branches[4];
    const uint8_t *resume;
};

struct detours {
    bool logs; // the block is meant for a skip that logs lines
    uint32_t count;
    struct detour each[MAX_DETOURS];
};

static inline bool is_hot(const struct host_op *op)
{
    return op->detours && op->detours->count < MAX_DETOURS;
}

void emit_hot_access(struct code *code, const struct host_op *op, bool stores, uint32_t thunk);
void emit_hot_hook(struct code *code, const struct host_op *op);
void emit_detours(struct code *code, const struct detours *detours);
