// One scenario on one CPU, and the judges that watch it. They compare what the driver hands over with the
// truth; where the chip has the last word, as on whether a sample is valid, they also look at its registers.
#pragma once

#include "models/power/generation.h"
#include "sim/arch/power/layout.h"
#include "sim/check/scenarios.h"
#include "sim/check/verdict.h"
#include "sim/session/session.h"

#include <inttypes.h>

enum {
    HARDWARE_FILTERS = 4
};

// What the judges remember of an event.
struct event_account {
    uint64_t periods, counted; // at its last sample
    uint64_t driver_drops;
    uint64_t throttled_at;  // perf's count of interrupts, if the last sample throttled it; or 0
    uint64_t short_periods; // those that began from a random count
};

struct trial {
    // Set by the caller.
    const struct scenario *scenario;
    uint64_t required; // the PERF_SAMPLE_BRANCH_* bits of --require
    struct verdict *verdict;

    struct session *session;
    const struct power_generation *power; // NULL on AMD
    struct machine_listener session_listener;
    struct event_account *accounts;
    const struct session_sample *sample; // the one being judged, or NULL
    uint64_t idle_interrupts, progress;
    uint64_t data_addresses, branches;
    struct tally sampled_places;
    struct slot tagged; // the last marked instruction to complete while the counters ran
    struct branch_history histories[HARDWARE_FILTERS];
    int32_t tid;
};

// Runs the recipe, and fills in the verdict.
void trial_run(struct trial *trial, const struct recipe *recipe);

// Tries a filter file, or "builtin", on every branch word.
void try_filter_words(const char *filter, struct verdict *verdict);

// ---- For the judges

// Records a failure and stops the run. `address` is that of the instruction concerned, or 0.
void trial_fail(struct trial *trial, const char *subject, uint64_t address, const char *expected,
                const char *actual);

// As "0x10000120 (leaf+0x8)".
#define PLACE(trial, address) trial_place(trial, address, (char[FINDING_TEXT_SIZE]){0})
const char *trial_place(struct trial *trial, uint64_t address, char *buffer);

uint64_t trial_register(const struct trial *trial, uint32_t number);
// Whether the chip has set one of its struct sampled_bits.
bool trial_chip_says(const struct trial *trial, uint64_t bit);

static inline bool is_kernel_address(uint64_t address)
{
    return address - KERNEL_TEXT < KERNEL_END - KERNEL_TEXT;
}

static inline bool sample_has(const struct session_sample *sample, uint64_t field)
{
    return sample->event->perf->attr.sample_type & field;
}

// Whether the command line has a marked event, which puts the whole PMU to marking.
bool trial_is_marking(const struct trial *trial);

void judge_requests(struct trial *trial);  // before the run
void judge_interrupt(struct trial *trial); // after each
void judge_counts(struct trial *trial);    // after the run
void judge_profile(struct trial *trial);

void follow_branches_for_judge(struct trial *trial); // before the run
void forget_branches(struct trial *trial);           // at a task switch

// Each judges trial->sample, if it has such a thing.
void judge_period(struct trial *trial);
void judge_address(struct trial *trial);
void judge_registers(struct trial *trial);
void judge_call_chain(struct trial *trial);
void judge_branch_stack(struct trial *trial);
void judge_memory(struct trial *trial);
void judge_ibs_payload(struct trial *trial);
