// libpmusim: run a program on a simulated core, and get each sample with the truth about it.
// One run at a time in a process; any number, one after another.
#ifndef PMUSIM_H
#define PMUSIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// A sample, and all that comes from it, lasts until the callback returns.
struct pmusim_sample;

// Returns false to end the run.
typedef bool pmusim_callback(void *context, const struct pmusim_sample *sample);

// `arguments` ends with NULL, and is what follows `pmusim record`, less the options for output files.
// Returns the program's exit status, 128 + the signal that killed it, 0 if it was stopped, or -1.
int32_t pmusim_run(const char *const *arguments, pmusim_callback *callback, void *context);

// After -1: what went wrong, and the way out. It lasts until the next run.
const char *pmusim_error(void);

// Later releases add to the end.
enum pmusim_field {
    // What the driver reported. Some need an option, as in perf.
    PMUSIM_IP,
    PMUSIM_MISC, // PERF_RECORD_MISC_* bits
    PMUSIM_PID,
    PMUSIM_TID,
    PMUSIM_TIME, // simulated nanoseconds
    PMUSIM_PERIOD,
    PMUSIM_ADDRESS,     // -d
    PMUSIM_DATA_SOURCE, // -d
    PMUSIM_WEIGHT,      // -W
    PMUSIM_CALL_CHAIN,  // -g: a list, with PERF_CONTEXT_* markers
    PMUSIM_BRANCH_FROM, // -b or -j: lists, newest first
    PMUSIM_BRANCH_TO,

    // What really happened. A SEQ counts executed instructions from 0.
    PMUSIM_TRIGGER_SEQ, // the instruction that overflowed the counter
    PMUSIM_TRIGGER_ADDRESS,
    PMUSIM_TRIGGER_CYCLE,
    PMUSIM_NIP_SEQ, // where the interrupt was taken
    PMUSIM_NIP_ADDRESS,
    PMUSIM_NIP_CYCLE,
    PMUSIM_SAMPLED_SEQ, // what SIAR named, or IBS tagged
    PMUSIM_SAMPLED_ADDRESS,
    PMUSIM_SAMPLED_CYCLE,
    PMUSIM_REPORTED_SEQ,     // of whichever of those two PMUSIM_IP names
    PMUSIM_TRUE_ADDRESS,     // what the trigger accessed
    PMUSIM_TRUE_STACK,       // a list: the return addresses at the trigger, innermost first
    PMUSIM_TRUE_BRANCH_FROM, // -b or -j: lists of what the sample should hold
    PMUSIM_TRUE_BRANCH_TO,
};

// How many values a field has in this sample: 0 if it is absent, and more than 1 only for a list.
size_t pmusim_count(const struct pmusim_sample *sample, enum pmusim_field field);
// `index` is 0 except in a list. Gives 0 past the count.
uint64_t pmusim_value(const struct pmusim_sample *sample, enum pmusim_field field, size_t index);

const char *pmusim_event(const struct pmusim_sample *sample);
// The function at an address of the sampled process or the guest kernel, or NULL.
const char *pmusim_function(const struct pmusim_sample *sample, uint64_t address);
// The whole PERF_RECORD_SAMPLE, as in perf.data, and the struct perf_event_attr that gives its layout.
const void *pmusim_perf_record(const struct pmusim_sample *sample);
const void *pmusim_perf_attr(const struct pmusim_sample *sample);

const char *pmusim_version(void);

// The pmusim command. It handles signals, and ends the process on a usage error or for --help.
int pmusim_main(int argc, char **argv);

#ifdef __cplusplus
}
#endif

#endif
