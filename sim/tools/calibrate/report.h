// The probe's report, as the figures that the model should match.
#pragma once

#include "traces/probes/protocol.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum target_kind {
    TARGET_CYCLES,
    TARGET_LANDING, // "landing/N" is where interrupts land in "loop/N"
    TARGET_SKID,
};

struct target {
    char name[PROBE_NAME_SIZE];
    enum target_kind kind;
    uint64_t size; // the number at the end of the name
    double figure; // cycles, or instructions of skid
    double spread;
    double landing[PROBE_MAX_LOOP]; // shares
    uint32_t loop_length;
    bool trusted;              // it had enough quiet samples, which agreed
    bool held_back;            // never fitted to
    const struct trace *trace; // NULL until one is captured, and for skid
};

struct probe_report {
    const char *abi;
    bool is_power, quick;
    bool same_compiler; // as built our probes
    char chip[64];      // its name, in printable ASCII
    bool is_amd;
    uint64_t family, model, pvr;
    uint64_t largest; // bytes
    double frequency;
    bool clock_known; // or else the length of a cycle is a guess
    char skid_remark[256];
    uint64_t too_few; // probes that lacked quiet moments
    struct target *targets;
    size_t count;
};

// Reads from a descriptor to its end. Messages call it `label`. On failure `report` needs no freeing.
int32_t probe_report_read(struct probe_report *report, int32_t file, const char *label);
void probe_report_free(struct probe_report *report);

struct target *probe_report_find(const struct probe_report *report, const char *name);

// The built probe for the report's ABI. The caller frees the result.
char *probe_path(const char *abi);
