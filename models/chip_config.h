// Everything that describes one chip. configs/*.ini fill it in; a member is the key of the same name.
// Times are in cycles, sizes in bytes, and a switch is 0 or 1.
#pragma once

#include <stdint.h>

enum pmu_generation {
    PMU_PPC970,
    PMU_POWER5_PLUS,
    PMU_POWER6,
    PMU_POWER7,
    PMU_POWER7_PLUS,
    PMU_POWER8,
    PMU_POWER9,
    PMU_POWER10,
    PMU_AMD_IBS,
    PMU_GENERATIONS
};

enum {
    MAX_WIDTH = 15,
    MAX_WINDOW = 1024,
    MAX_FETCH_BUFFER = 256,
    MAX_WAYS = 128,
    MAX_MISS_QUEUE = 128,
    MAX_HISTORY_TABLES = 6
};

struct cache_config {
    uint64_t size;      // a whole number of sets, which need not be a power of two; 0 for no L3
    uint64_t ways;      // up to MAX_WAYS
    uint64_t latency;   // from a load's issue to its use; [l1i] has no such key
    uint64_t bandwidth; // bytes a cycle from the L2 or the L3; 0 for no limit
};

struct tlb_config {
    uint64_t entries; // a whole number of sets
    uint64_t ways;
    uint64_t miss_penalty;
};

struct chip_config {
    struct {
        uint64_t pmu; // enum pmu_generation; in a file, "ppc970", "power5+", ... "power10" or "ibs"
        uint64_t pvr; // POWER only
        uint64_t family, model, stepping, ibs_caps; // AMD only
    } cpu;
    struct {
        uint64_t bare_metal; // switch: the kernel runs with MSR[HV], under no hypervisor; POWER only
    } machine;
    struct {
        uint64_t frequency;    // Hz, at least 10,000
        uint64_t fetch_width;  // instructions a cycle, up to MAX_WIDTH like every width and unit count
        uint64_t fetch_buffer; // instructions between fetch and dispatch; fetch_width to MAX_FETCH_BUFFER
        uint64_t fetch_to_dispatch; // at least 1
        uint64_t dispatch_width;    // ops a cycle, and the size of a group
        uint64_t complete_width;    // ops a cycle; with groups, one group completes a cycle instead
        uint64_t window;         // instructions between dispatch and completion; 2 * MAX_WIDTH to MAX_WINDOW
        uint64_t groups;         // dispatch groups in flight; 0 if instructions complete singly
        uint64_t group_branches; // a group ends with this many branches; at least 1
        uint64_t in_order;       // switch
        uint64_t fusion;         // switch: a compare and its branch are one op
        uint64_t finish_to_complete; // at least 1
        uint64_t
            mispredict_penalty;     // from the branch's issue to the right path's; over fetch_to_dispatch + 1
        uint64_t fetch_blocks;      // in a cycle, each of up to fetch_width instructions
        uint64_t long_block_cycles; // from the first full block after a taken branch to the rest of its line
        uint64_t group_non_branches;   // the most ops of a group that are not branches
        uint64_t special_starts_group; // switch: CLASS_CONDITION and CLASS_SPECIAL come first in their group
        uint64_t address_ops, to_vector_ops; // dispatch slots of these two operations
        uint64_t fuses_arithmetic; // switch: with fusion, so are an addition or the like and its branch
        uint64_t issue_queue, vector_queue;       // 0 for no limit, and for none of its own
        uint64_t shared_entries, lazy_completion; // percentages
        uint64_t lazy_cycles, lazy_window;
        uint64_t store_queue;
        uint64_t load_caution; // how often a load waits for older stores after it has read from a late one
        uint64_t interrupt_retires;      // instructions; 0 for all that complete with the oldest
        uint64_t interrupt_splits_fused; // switch: it can fall between a compare and its branch
        uint64_t multiply_to_complete, store_to_complete, vector_to_complete, float_add_to_complete;
    } core;
    struct {
        uint64_t fixed, multiply, load_store, store, vector, branch, condition;
        uint64_t shift, select, bit_count, load, float_add, float_multiply, permute, transfer;
    } units;
    struct {
        uint64_t move; // may be 0; the others are at least 1
        uint64_t fixed, multiply, divide, floating, float_divide, vector, vector_complex, condition, special;
        uint64_t barrier;
        uint64_t store_forward;                      // from a store's issue to the use of a load of it
        uint64_t divide_repeat, float_divide_repeat; // between the starts of two divisions
        uint64_t square_root_repeat;
        // Of an enum operation
        uint64_t vector_move, shift, double_shift, address, select, bit_count, bit_scan, bit_gather,
            divide_word;
        uint64_t float_multiply, float_multiply_add, float_compare, float_convert, quad, matrix;
        uint64_t divide_single, square_root, square_root_single, quad_divide;
        uint64_t permute, cross_lane, to_vector, from_vector, crypto, load_fence, store_fence, pause;
        uint64_t scaled_address, wide_multiply;
        uint64_t crossing;       // 0 to derive it from to_vector and from_vector
        uint64_t divide_minimum; // with a quotient of 0
        uint64_t atomic;         // a locked instruction or stcx., which younger accesses wait for
        uint64_t renamed_forward, forward_stall;           // store_forward's two special cases
        uint64_t vector_load, indexed_load, line_crossing; // added to a load's
        uint64_t update;       // of an updated base register; 0 with a stack engine
        uint64_t float_bypass; // added from a multiplier or a divider to an adder
    } latency;
    struct cache_config l1i, l1d, l2, l3;
    struct {
        uint64_t latency;
        uint64_t line_size, page_size; // powers of two
        uint64_t miss_queue;           // L1D load misses outstanding, 1 to MAX_MISS_QUEUE
        uint64_t store_allocates;      // switch: a store miss brings the line into the L1D
        uint64_t bandwidth;            // bytes a cycle; 0 for no limit
        uint64_t larx_uses_l2;         // switch: larx never hits the L1D
        uint64_t peer_latency;         // of a line that another core has
    } memory;
    struct {
        uint64_t streams, stream_depth, stream_l1_depth; // the depths are in lines
        uint64_t stride_depth, longest_stride;
    } prefetch;
    struct tlb_config ierat, derat; // the first level, which AMD calls the L1 TLBs
    struct tlb_config tlb;          // the second, shared
    struct {
        uint64_t entries;        // of each direction table; a power of two up to 65,536
        uint64_t history_bits;   // of the longest history, one for each taken branch; 0 to 64
        uint64_t tables;         // tagged ones, 1 to MAX_HISTORY_TABLES
        uint64_t target_entries; // for indirect branches; a power of two up to 65,536
        uint64_t link_stack;     // up to 256
        uint64_t target_history; // switch: targets too are predicted from history
        uint64_t taken_cycles, call_cycles, indirect_cycles; // from a branch's fetch to its target's
    } predictor;
    struct {
        uint64_t interval, stall;             // both are means; an interval of 0 for no noise
        uint64_t sibling_busy, sibling_turns; // percentages
        uint64_t sibling_cycles, cold_cycles;
    } noise;
    struct {
        uint64_t alert_delay;     // from an overflow until SIAR, SDAR and the BHRB hold; POWER only
        uint64_t interrupt_delay; // from the alert, or a valid IBS sample, until the core sees the interrupt
        uint64_t register_access; // one access by the driver
        uint64_t mark_interval;   // mean eligible instructions between tags, at least 1; POWER only
    } pmu;
    struct {                         // switches; POWER only
        uint64_t records_interrupts; // sc, interrupts and rfid enter the BHRB
        uint64_t missing_sources;    // some register branches lose their source entry
    } bhrb;
    struct {             // switches, but for the first
        uint64_t one_in; // an erratum that strikes now and then does so once in this many chances
        // POWER only
        uint64_t count_rollback;     // POWER7: speculative counts are taken back
        uint64_t early_interrupt;    // POWER7: the counter falls back below 2^31 before the interrupt
        uint64_t stale_sample;       // POWER7+ and later: a marked SIAR or SDAR is out of step
        uint64_t pmao_write_ignored; // POWER8E: writing PMAO raises no interrupt
        uint64_t edge_overflow;      // POWER8: a counter loaded with bit 31 set does not alert
        uint64_t kernel_siar;        // POWER8 and later: SIAR moves on in a state that is frozen
        uint64_t unusable_events;    // POWER9 DD2.1 and DD2.2: some events do not count
        uint64_t cache_needs_pmc4;   // POWER9: L2 and L3 events count only with one on PMC4
        uint64_t missing_siar_valid; // POWER10 DD1: SIAR-valid is not set for some marked events
        uint64_t wrong_privilege;    // POWER10: sampled PR and HV are sometimes wrong
        uint64_t siar_not_latched;   // POWER10: SIAR is sometimes left 0
        // AMD only
        uint64_t ibs_1197, ibs_1238, ibs_1293, ibs_1347, ibs_invalid_rip;
    } errata;
};
