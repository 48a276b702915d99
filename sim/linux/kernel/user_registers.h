// A program's own reads and writes of special registers.
#pragma once

#include "isa/executor.h"

struct machine;

// Gives the batch's system instruction its effect. False if a program may not execute it.
bool user_register_access(struct machine *machine, struct executor *executor, const struct batch *batch);

// Raises SIGILL at that instruction.
void user_register_refuse(struct machine *machine, struct executor *executor, uint64_t address);
