// What thunks.S knows of our structures, which host_ops.c checks, and what it offers.
#pragma once

#define AT_NEXT_STORE 8
#define AT_LINE_LOG 16
#define AT_LOAD_SLOWLY 24
#define AT_STORE_SLOWLY 32
#define AT_BUFFER 64
#define AT_READABLE 96
#define AT_WRITABLE (AT_READABLE + THUNK_PAGES * 16)

#define THUNK_PAGES 16384
#define THUNK_FILTER_ENTRIES 512
#define THUNK_LOG_ENTRIES 4096
#define IN_LOG_LINES (3 * THUNK_FILTER_ENTRIES * 8)
#define IN_LOG_COUNT (IN_LOG_LINES + THUNK_LOG_ENTRIES * 8)

#ifndef __ASSEMBLER__

#include <stdint.h>

enum thunk {
    THUNK_LOAD,
    THUNK_STORE,
    THUNK_LOAD_SLOWLY,
    THUNK_STORE_SLOWLY,
    THUNK_COUNT,
};

enum {
    THUNK_SIZES = 6, // the powers of two from 1 to 32 bytes
    THUNKS_SPACE = 4096,
};

// The first thunk is the way in: it takes the executor in rdx, and jumps to rcx.
extern const uint8_t thunks[THUNKS_SPACE];
extern const uint16_t thunk_offsets[THUNK_SIZES][THUNK_COUNT];

#endif
