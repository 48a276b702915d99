// Calls from translated code to functions of ours.
#pragma once

#include "isa/engine.h"

// What a helper does with the guest's registers, which the translator may be holding in the host's.
enum {
    HELPER_CHANGES_REGISTERS,
    HELPER_IGNORES_REGISTERS,
    HELPER_READS_REGISTERS,
};

struct helper {
    void *function;
    const char *name;
    uint32_t flags;
    uint32_t argument_sizes;
};

#define HELPER(function, flags)                                                                              \
    {                                                                                                        \
        function, #function, flags, UINT32_MAX                                                               \
    }

void register_helper(struct executor *executor, const struct helper *helper);

// `address` and `value` are the translator's variables. The helper gets the instruction's position first.
void emit_access(const struct helper *helper, uintptr_t address, uintptr_t value, bool store);

// direct_access.c
void register_direct_accesses(struct executor *executor);
