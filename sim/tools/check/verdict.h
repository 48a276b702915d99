// What one scenario found on one CPU. It holds no pointer, so that it can cross from the process that ran it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Faults of the stock 6.12 driver.
enum known_fault {
    KNOWN_FILTER_ERASED,
    KNOWN_KERNEL_TARGET,
    KNOWN_HALF_PAIR,
    KNOWN_PRIVILEGES_IGNORED,
    KNOWN_970_LEAK,
    KNOWN_UNLATCHED_LEAK,
    KNOWN_LIMITED_CLASH,
    KNOWN_FILTER_SHARED,
    KNOWN_OVERFLOW_LOST,
    KNOWN_PERIOD_COUNT,
    KNOWN_FAULT_COUNT
};

struct known_fault_text {
    const char *name, *description;
};

extern const struct known_fault_text known_faults[KNOWN_FAULT_COUNT];

enum {
    FINDING_TEXT_SIZE = 640,
    SEQUENCE_TEXT_SIZE = 4096,
    MAX_FINDINGS = 12,
};

struct finding {
    char subject[32];
    char expected[FINDING_TEXT_SIZE], actual[FINDING_TEXT_SIZE];
    char instruction[FINDING_TEXT_SIZE]; // its address, place and disassembly; may be empty
    uint64_t sample;                     // from 1; 0 if it is about the run as a whole
    uint64_t count;                      // of those like it
    char step[FINDING_TEXT_SIZE];        // these two are empty unless a sequence failed
    char sequence[SEQUENCE_TEXT_SIZE];
};

struct verdict {
    bool keep_going; // after a failure, so that one fault hides no other
    bool complete;
    char error[FINDING_TEXT_SIZE]; // why the user's own run or sequence could not be judged
    bool refused;                  // by the driver
    uint64_t samples;
    uint64_t known[KNOWN_FAULT_COUNT]; // how often each was seen
    uint64_t unlisted;                 // failures for which `findings` had no room
    size_t finding_count;
    struct finding findings[MAX_FINDINGS];
};

enum outcome {
    OUTCOME_PASSED,
    OUTCOME_REFUSED, // as it may or must be
    OUTCOME_KNOWN,
    OUTCOME_FAILED,
    OUTCOME_COUNT
};

extern const char *const outcome_names[OUTCOME_COUNT];
enum outcome verdict_outcome(const struct verdict *verdict);

// Whether they say the same, apart from numbers and places.
bool findings_alike(const struct finding *one, const struct finding *other);

// Returns NULL if the verdict is full, or has such a finding and only counts this one.
struct finding *verdict_add(struct verdict *verdict, const char *subject, const char *expected,
                            const char *actual);

// Formats into a buffer that lasts to the end of the enclosing block.
#define TEXT(...) finding_text((char[FINDING_TEXT_SIZE]){0}, __VA_ARGS__)
__attribute__((format(printf, 2, 3))) const char *finding_text(char *buffer, const char *format, ...);
