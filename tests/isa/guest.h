// Puts small guests into an executor, for the tests of isa/.
#pragma once

#include "isa/executor.h"

enum {
    CODE = 0x10000000,
    DATA = 0x20000000,
    DATA_SIZE = 0x10000,
};

// Assembles `source` and returns its bytes.
uint8_t *assemble(enum isa isa, const char *source, size_t *size);

// `source` is at CODE, and so is the PC. DATA holds zeroes.
struct executor *open_assembly(enum isa isa, const char *source);

// Compiles a C file of this folder, with glibc, into `guest` in the working folder.
void compile_guest(enum isa isa, const char *file, const char *flags);

// Loads the compiled guest, ready to start.
struct executor *open_guest(enum isa isa);

// Serves the few system calls that these guests make, and adds their output to the file `out`. False at exit.
bool serve_guest(enum isa isa, struct executor *executor, const struct batch *batch);

// Of every register but the PC.
uint64_t hash_registers(enum isa isa, struct executor *executor);
