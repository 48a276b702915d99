// Plays recorded values through SystemC's tracing, to make a VCD file. A cycle is one nanosecond.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    MAX_WIRES = 16
};

struct wire {
    const char *name; // NULL for one that is not traced
    int32_t width;
};

// The wires hold these values from this cycle until that of the next frame.
struct wire_frame {
    uint64_t cycle;
    uint64_t values[MAX_WIRES];
};

// The frames are at least one, in order. SystemC writes only to a file that it names, so it is given one in
// $TMPDIR. Returns 0 or a negative errno.
int32_t waveform_write(FILE *stream, const struct wire wires[MAX_WIRES], const struct wire_frame *frames,
                       size_t count);

#ifdef __cplusplus
}
#endif
