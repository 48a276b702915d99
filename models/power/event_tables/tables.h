// What a generation's table of events is made of.
#pragma once

#include "models/power/events.h"

struct event_table {
    const struct power_event *events;
    size_t count;
};

extern const struct event_table ppc970_events, power5_plus_events, power6_events, power7_events,
    power8_events, power9_events, power10_events;

#define EVENT_TABLE(array) {(array), sizeof(array) / sizeof((array)[0])}

// The note says how the chip's own event differs from what the model counts.
#define EVENT_BUT(name, code, signal, note)                                                                  \
    {#name, (code), {SIGNAL_##signal, false}, COUNTS_##signal "; " note}
#define EVENT(name, code, signal) {#name, (code), {SIGNAL_##signal, false}, COUNTS_##signal}
#define MARKED(name, code, signal) {#name, (code), {SIGNAL_##signal, true}, COUNTS_##signal " (marked only)"}

#define COUNTS_NONE "Nothing"
#define COUNTS_FETCH "Blocks of instructions fetched"
#define COUNTS_L1I_MISS "Instruction fetches that missed the L1"
#define COUNTS_INST_FROM_L2 "Instruction fetches served by the L2"
#define COUNTS_INST_L2_MISS "Instruction fetches that missed the L2"
#define COUNTS_INST_FROM_L3 "Instruction fetches served by the L3"
#define COUNTS_INST_FROM_MEMORY "Instruction fetches served by memory"
#define COUNTS_IERAT_MISS "Instruction fetches that missed the ERAT"
#define COUNTS_ITLB_MISS "Instruction fetches that missed the TLB"
#define COUNTS_DISPATCH "Instructions dispatched"
#define COUNTS_LOAD_MISS "Loads that missed the L1"
#define COUNTS_STORE_MISS "Stores that missed the L1"
#define COUNTS_DATA_FROM_L2 "Loads served by the L2"
#define COUNTS_DATA_L2_MISS "Loads that missed the L2"
#define COUNTS_DATA_FROM_L3 "Loads served by the L3"
#define COUNTS_DATA_FROM_MEMORY "Loads served by memory"
#define COUNTS_STORE_L2_MISS "Stores that missed the L2"
#define COUNTS_DERAT_MISS "Loads and stores that missed the ERAT"
#define COUNTS_DTLB_MISS "Loads and stores that missed the TLB"
#define COUNTS_INSTRUCTION "Instructions completed"
#define COUNTS_COMPLETION_CYCLE "Cycles in which something completed"
#define COUNTS_BRANCH "Branches completed"
#define COUNTS_CONDITIONAL_BRANCH "Conditional branches completed"
#define COUNTS_TAKEN_BRANCH "Taken branches completed"
#define COUNTS_MISPREDICT "Branches whose direction or target was mispredicted"
#define COUNTS_LOAD "Loads completed"
#define COUNTS_LOAD_HIT "Loads that hit in the L1"
#define COUNTS_STORE "Stores completed"
#define COUNTS_LOAD_OR_STORE "Loads and stores completed"
#define COUNTS_LARX "Load-and-reserve instructions completed"
#define COUNTS_STCX "Store-conditional instructions completed"
#define COUNTS_FIXED "Instructions that used a fixed-point unit"
#define COUNTS_VECTOR_SCALAR "Instructions that used a floating-point or vector unit"
#define COUNTS_THRESHOLD_MET "Instructions whose latency reached the threshold"
#define COUNTS_CYCLE "Cycles"
#define COUNTS_STALL "Stall cycles: instructions were in flight and none completed"
#define COUNTS_STALL_LOAD_STORE "Stall cycles spent waiting for a load or store"
#define COUNTS_STALL_STORE "Stall cycles spent waiting for a store"
#define COUNTS_STALL_LOAD_MISS "Stall cycles spent waiting for a load that missed the L1"
#define COUNTS_STALL_L2_OR_L3 "Stall cycles spent waiting for a load from the L2 or L3"
#define COUNTS_STALL_MEMORY "Stall cycles spent waiting for a load from memory"
#define COUNTS_STALL_DERAT_MISS "Stall cycles spent waiting for an access that missed the ERAT"
#define COUNTS_STALL_FIXED "Stall cycles spent waiting for a fixed-point instruction"
#define COUNTS_STALL_DIVIDE "Stall cycles spent waiting for a fixed-point division"
#define COUNTS_STALL_VECTOR_SCALAR "Stall cycles spent waiting for a floating-point or vector instruction"
#define COUNTS_STALL_BRANCH "Stall cycles spent waiting for a branch"
#define COUNTS_EMPTY "Cycles with no instruction in flight"
#define COUNTS_EMPTY_L1I_MISS "Cycles with no instruction in flight after a fetch missed the L1"
#define COUNTS_EMPTY_MISPREDICT "Cycles with no instruction in flight after a mispredicted branch"
