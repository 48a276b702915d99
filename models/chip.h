// One core with its PMUs, behind a C interface. Instructions go in; interrupts and register values come out.
#pragma once

#include "models/chip_config.h"
#include "models/observer.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// SystemC's time would overflow soon after.
#define MAX_CYCLES (UINT64_C(1) << 53)
#define LONGEST_STEPPED_WAIT 65536

struct chip;

struct chip_options {
    uint64_t seed;
    uint64_t quantum; // the most cycles that the core runs ahead of SystemC; at least 1
    struct chip_observer observer;
};

struct chip_outcome {
    // The core stopped at a completion boundary for an interrupt or the deadline, and is now empty.
    bool interrupted;
    // How many of the newest records have not completed. They are in flight or, if interrupted, dropped.
    uint32_t unfinished;
    // Its turn is over. The oldest `in_flight` of the unfinished records stay in the core, which has copied
    // them.
    bool parked;
    uint32_t in_flight;
    // After chip_look_ahead(), and without drain: the newest of the unfinished records, fewer than
    // MAX_LOOKAHEAD, that the core has not begun. Offer them again with those that follow.
    uint32_t left;
};

// NULL if memory ran out. An error inside the models later ends the process with status 125.
struct chip *chip_create(const struct chip_config *config, const struct chip_options *options);
void chip_destroy(struct chip *chip);

// Times the next instructions. Their records must stay in place until they complete or are dropped.
// With `drain` none follows, and all complete unless an interrupt comes first. An interrupt is never taken
// before one more instruction has completed, so a program always makes progress.
struct chip_outcome chip_run(struct chip *chip, const struct record *records, uint32_t count, bool drain);

// Lets chip_run() leave records until it has seen what follows them, which is faster and changes no result.
void chip_look_ahead(struct chip *chip);
// That of the records from now on, as in a struct batch. It makes a run quicker, and changes no result.
void chip_set_code_version(struct chip *chip, uint64_t version);

uint64_t chip_cycle(const struct chip *chip);
uint64_t chip_completed(const struct chip *chip); // the seq of the oldest instruction not completed
uint64_t chip_replayed(const struct chip *chip);  // instructions whose timing was remembered

// ---- Several cores. Each has a clock of its own, and the caller runs them in turn.

// Before either runs. They then share the L3 and keep their caches coherent, and must be destroyed together.
void chip_join(struct chip *chip, struct chip *first);
// chip_run() parks the core at this cycle, or NEVER.
void chip_set_turn_end(struct chip *chip, uint64_t cycle);
// Whether a parked core's instructions, from its `first` oldest on, did just what these do.
bool chip_has_in_flight(struct chip *chip, uint32_t first, const struct record *records, uint32_t count);
// Drops them all, as a real core does when another's store has made a load wrong.
void chip_clear(struct chip *chip);
// A larx has completed, and since then neither a stcx. nor another core's store to its line.
bool chip_has_reservation(struct chip *chip);
// Of all the cores: misses on a line that another's store had taken away.
uint64_t chip_coherence_misses(struct chip *chip);

// ---- The rest need an empty core.

// Whether the PMU's interrupt stops the core, and at which cycle, or NEVER, it stops regardless.
void chip_set_interrupts(struct chip *chip, bool pmu_enabled, uint64_t deadline);
bool chip_interrupt_pending(struct chip *chip);
uint64_t chip_interrupt_due(const struct chip *chip); // the cycle at which it reaches the core, or NEVER
void chip_acknowledge_interrupt(struct chip *chip);

// Ends a span at every cycle, save in a wait longer than LONGEST_STEPPED_WAIT, so that the observer can peek
// at each. Slow, and changes no result.
void chip_set_stepping(struct chip *chip, bool stepping);

// Each address space has cache lines and translations of its own.
void chip_set_address_space(struct chip *chip, uint16_t space);
// Puts the kernel's lines in the L2 and the L3, in no time and without events.
void chip_preload(struct chip *chip, uint64_t address, uint64_t size);
// The same for the running program's lines, in the order of their use. An odd address is that of a store.
void chip_warm(struct chip *chip, const uint64_t *lines, size_t count);
void chip_warm_predictor(struct chip *chip, const struct record *branches, uint32_t count);
void chip_finish_warming(struct chip *chip); // before it next runs
void chip_set_privilege(struct chip *chip, enum privilege privilege);
void chip_transfer(struct chip *chip, const struct transfer *transfer); // sets the privilege too
void chip_wait(struct chip *chip, uint64_t cycle_count);

// By SPR or MSR number; false if the PMU has no such register. Each takes pmu.register_access cycles.
bool chip_read_register(struct chip *chip, uint32_t number, uint64_t *value);
bool chip_write_register(struct chip *chip, uint32_t number, uint64_t value);
uint64_t chip_read_bhrb(struct chip *chip, uint32_t entry);
void chip_clear_bhrb(struct chip *chip);

uint64_t chip_register_accesses(const struct chip *chip);        // by those four, so far
void chip_set_instant_accesses(struct chip *chip, bool instant); // they then take no time

// A read that takes no time and has no effect.
bool chip_peek_register(struct chip *chip, uint32_t number, uint64_t *value);

// Where a page would be in the simulated machine's memory.
uint64_t chip_physical_address(const struct chip_config *config, uint16_t space, uint64_t address);

#ifdef __cplusplus
}
#endif
