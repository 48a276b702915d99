// What a POWER executor offers beyond isa/executor.h.
#pragma once

#include "isa/executor.h"

// The instructions that a chip has. Those of POWER8 run on every chip, as distributions are built for it.
enum power_level {
    LEVEL_POWER8,  // ISA 2.07
    LEVEL_POWER9,  // ISA 3.0
    LEVEL_POWER10, // ISA 3.1, which is an executor's level at first
};

// Is told the level of an instruction that the chip lacks, and says whether that is to raise SIGILL.
typedef bool power_newer_handler(void *context, enum power_level level);

// Call it before the first run. Unless it raises SIGILL, an instruction of ISA 3.1 above the level is
// refused. One of ISA 3.0 runs, and so do all later ones, unasked.
void power_set_level(struct executor *executor, enum power_level level, power_newer_handler *on_newer,
                     void *context);

// MSR[FE0] and MSR[FE1], as prctl numbers them. Unless it is 0, an enabled exception raises SIGFPE.
uint32_t power_exception_mode(struct executor *executor);
void power_set_exception_mode(struct executor *executor, uint32_t mode);

// A fault leaves no trace of its instruction, but a floating-point interrupt is taken after the FPSCR, and
// for some exceptions the target, has been written. This does that, once a stop with SIGFPE is final.
void power_take_float_exception(struct executor *executor);

// As `disassemble`, but only for what Capstone lacks or may mistake: all but the older fixed-point
// instructions and branches. For those it gives the name and the word if `or_name` is set.
uint32_t power_disassemble(enum isa isa, uint64_t address, const uint8_t *bytes, size_t size, bool or_name,
                           char *text, size_t text_size);
