// Records the pipeline and the PMU's signals around one sample.
#pragma once

#include "models/waveform.h"
#include "sim/machine/session.h"

#include <jansson.h>

// What the sample's truth names.
enum role {
    ROLE_TRIGGER,
    ROLE_SAMPLED,
    ROLE_NIP,
    ROLE_COUNT
};

enum stage {
    STAGE_FETCH,
    STAGE_DISPATCH,
    STAGE_ISSUE,
    STAGE_FINISH,
    STAGE_COMPLETE,
    STAGE_COUNT
};

struct window_row {
    uint64_t seq, address;
    location where;
    uint64_t signals;
    uint64_t stages[STAGE_COUNT]; // NEVER for one that it did not reach
    uint64_t end;                 // when it completed, or was flushed
    uint64_t left_out;            // rows before this one, for want of room
    bool flushed;
    bool roles[ROLE_COUNT];
};

// A frame holds the values at the end of its cycle.
enum window_wire {
    WIRE_COUNTER,
    WIRE_OVERFLOW,
    WIRE_FROZEN,
    WIRE_PENDING,
    WIRE_ALERT,
    WIRE_INTERRUPT,
    WIRE_SAMPLED,
    WIRE_COMPLETIONS,
    WIRE_FLUSH,
    WIRE_PRIVILEGE,
    WIRE_HANDLER,
    WIRE_LEFT_OUT, // the cycles until the next frame were not recorded
};

struct window_point {
    struct truth_point truth;
    location where;
};

struct window {
    struct session *session;
    const struct session_event *event;
    const struct pmu_view *view;
    uint64_t number; // of the sample, from 0
    struct session_sink sink;
    enum {
        WINDOW_WAITING,
        WINDOW_RECORDING,
        WINDOW_TRAILING,
        WINDOW_CLOSED
    } phase;

    struct window_row *rows;
    size_t row_count;
    struct wire_frame *frames;
    size_t frame_count;
    struct wire_frame open; // of the cycle under way
    bool holds;

    struct window_point points[ROLE_COUNT];
    uint64_t ip;
    enum role reported;        // ROLE_COUNT if the sample names neither SIAR nor NIP
    uint64_t alert, interrupt; // cycles, or NEVER
    uint64_t last_cycle_of_handler;
};

// Before the run.
void window_attach(struct window *window, struct session *session, const struct session_event *event,
                   uint64_t number);
// After it. Fails if there was no such sample.
int32_t window_finish(struct window *window);
void window_free(struct window *window); // accepts a zeroed one

// The row's roles, and what befell it, with commas between. The caller frees the text.
char *window_row_notes(const struct window *window, const struct window_row *row);

void window_print(const struct window *window, FILE *stream);
json_t *window_json(const struct window *window);
int32_t window_write_kanata(const struct window *window, FILE *stream);
int32_t window_write_vcd(const struct window *window, FILE *stream);
