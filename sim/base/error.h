// How sim/ reports trouble: a function that fails records one message and returns -1 or NULL.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    STATUS_REFUSED = 125,
    STATUS_KILLED = 128, // plus the signal
};

// Records the message (what, where, and the way out) and returns -1. An argument may be failure().
__attribute__((format(printf, 1, 2))) int32_t fail(const char *format, ...);

const char *failure(void);

// Prints "pmusim: warning: ..." on standard error.
__attribute__((format(printf, 1, 2))) void warning(const char *format, ...);

// These end the process with STATUS_REFUSED when memory runs out. The caller frees the result.
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size); // zeroed
__attribute__((returns_nonnull)) void *reallocate(void *memory, size_t count, size_t size);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *format_text(const char *format, ...);
