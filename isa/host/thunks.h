// What thunks.S knows of our structures, which host_ops.c checks, and what it offers.
#pragma once

#define AT_NEXT_STORE 8
#define AT_LINE_LOG 16
#define AT_LOAD_SLOWLY 24
#define AT_STORE_SLOWLY 32
#define AT_PAGE_BOUNDS 40
#define AT_BUFFER 96
#define AT_READABLE 128
#define AT_WRITABLE (AT_READABLE + THUNK_PAGES * 16)
#define AT_READABLE_LINES (AT_WRITABLE + THUNK_PAGES * 16)
#define AT_WRITABLE_LINES (AT_READABLE_LINES + THUNK_LINES * 16)

#define THUNK_PAGES 16384
#define THUNK_LINES 512
#define THUNK_LOG_ENTRIES 4096
#define IN_LOG_LINES (3 * THUNK_LINES * 8)
#define IN_LOG_COUNT (IN_LOG_LINES + THUNK_LOG_ENTRIES * 8)

// Where the thunks for 1 << power bytes are, up to 32.
#define THUNK_AT(power, thunk) (640 + 576 * (power) + (thunk))
#define THUNK_LOAD 0
#define THUNK_LOAD_SLOWLY 160
#define THUNK_STORE 192
#define THUNK_STORE_SLOWLY 544
#define THUNKS_SPACE 4096
#define THUNK_SIZES 6

#define QUICK_WAY_SPACE 150

#ifndef __ASSEMBLER__

#include <stdint.h>

// The first thunk is the way in: it takes the executor in rdx, and jumps to rcx.
extern const uint8_t plain_thunks[THUNKS_SPACE];
extern const uint8_t logging_thunks[THUNKS_SPACE];

// The start of a thunk, to be copied into hot code. The branch that ends at `miss` must lead to `undo`, and
// then to a call of the thunk.
struct quick_way {
    uint8_t size, miss;
    uint8_t code[QUICK_WAY_SPACE];
    uint8_t undo[8];
};

// By the power, by whether it is for a skip that logs, and by whether it stores. In another kind of run it
// misses.
extern const struct quick_way quick_ways[THUNK_SIZES][2][2];

#endif
