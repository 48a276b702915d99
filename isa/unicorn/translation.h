// Calls from translated code to functions of ours.
#pragma once

#include "isa/unicorn/internals.h"

#include <tcg/tcg-op.h>

enum {
    // Unicorn keeps a translation apart if its instructions were limited. We give those a hook for each one.
    STEPWISE_BLOCK_LIMIT = 64,
};

void FOR_TARGET(prepare_translation)(struct executor *executor);
void FOR_TARGET(start_segment)(struct executor *executor);

// The helper gets the instruction's position, the address and, if it is a store, the value.
void FOR_TARGET(emit_access)(void *helper, TCGv_i64 address, TCGv_i64 value, bool store);
