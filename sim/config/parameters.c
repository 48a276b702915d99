#include "sim/config/parameters.h"

#include "sim/base/error.h"
#include "sim/base/nearest.h"

#include <stdlib.h>
#include <string.h>

enum {
    AMD = 1U << PMU_AMD_IBS,
    POWER = AMD - 1,
    ALL = POWER | AMD,
    POWER9 = 1U << PMU_POWER9,
    HAS_BHRB = 1U << PMU_POWER8 | POWER9 | 1U << PMU_POWER10,
};

enum {
    KIB = 1024,
    GIB = KIB * KIB * KIB,
    MILLION = 1000000,
    MAX_LATENCY = 10000,
    MAX_TABLE = 64 * KIB,
};

#define MAX_FREQUENCY UINT64_C(100000000000)
#define MAX_INTERVAL UINT64_C(1000000000000)

// A key has the name of the member that it fills.
#define CHIP(member) .name = #member, .offset = offsetof(struct config, chip.member)
#define KERNEL(member) .name = "kernel." #member, .offset = offsetof(struct config, kernel.member)

#define RANGE(value_kind, low, high) .kind = (value_kind), .minimum = (low), .maximum = (high)
#define COUNT(low, high) RANGE(VALUE_COUNT, low, high)
#define WIDTH COUNT(1, MAX_WIDTH)
#define CYCLES(low) COUNT(low, MAX_LATENCY)
#define WAYS COUNT(1, MAX_WAYS)
#define ENTRIES(high) RANGE(VALUE_ENTRIES, 1, high)
#define SWITCH RANGE(VALUE_SWITCH, 0, 1)
#define OPTION SWITCH, .default_text = "off"
#define BANDWIDTH COUNT(0, KIB), .default_text = "0"
#define UNITS(key, text, general) {CHIP(units.key), text, ALL, WIDTH, .refines = "units." #general}
#define LATENCY(key, text, general) {CHIP(latency.key), text, ALL, CYCLES(1), .refines = "latency." #general}

// A key that is added after the first release needs a default, so that older files still open.
// clang-format off
const struct parameter parameters[] = {
    {CHIP(cpu.pmu), "Kind of performance monitor", ALL, RANGE(VALUE_PMU, 0, PMU_GENERATIONS - 1)},
    {CHIP(cpu.pvr), "Processor version register, which the driver probes", POWER,
     RANGE(VALUE_HEX, 0, UINT32_MAX)},
    {CHIP(cpu.family), "CPUID family", AMD, RANGE(VALUE_HEX, 0x10, 0xff)},
    {CHIP(cpu.model), "CPUID model", AMD, RANGE(VALUE_HEX, 0, 0xff)},
    {CHIP(cpu.stepping), "CPUID stepping", AMD, COUNT(0, 15)},
    {CHIP(cpu.ibs_caps), "IBS capabilities, CPUID 8000_001B EAX", AMD, RANGE(VALUE_HEX, 0, 0xfffff)},

    {CHIP(core.frequency), "Clock rate in Hz", ALL, RANGE(VALUE_FREQUENCY, 10000, MAX_FREQUENCY)},
    {CHIP(core.fetch_width), "Instructions fetched in a cycle", ALL, WIDTH},
    {CHIP(core.fetch_buffer), "Instructions held between fetch and dispatch", ALL,
     COUNT(1, MAX_FETCH_BUFFER)},
    {CHIP(core.fetch_to_dispatch), "Cycles from fetch to dispatch", ALL, CYCLES(1)},
    {CHIP(core.dispatch_width), "Ops dispatched in a cycle, and the size of a group", ALL, WIDTH},
    {CHIP(core.complete_width), "Ops completed in a cycle, on a core without groups", ALL, WIDTH},
    {CHIP(core.window), "Instructions between dispatch and completion", ALL,
     COUNT(MAX_WIDTH + MAX_WIDTH, MAX_WINDOW)},
    {CHIP(core.groups), "Dispatch groups in flight; 0 if instructions complete singly", ALL,
     COUNT(0, MAX_WINDOW)},
    {CHIP(core.group_branches), "Branches that end a cycle's dispatch, and so a group", ALL, WIDTH},
    {CHIP(core.in_order), "Instructions issue in program order", ALL, SWITCH},
    {CHIP(core.fusion), "A compare and its branch are one op", ALL, SWITCH},
    {CHIP(core.finish_to_complete), "Cycles from finish to completion", ALL, CYCLES(1)},
    {CHIP(core.mispredict_penalty), "Cycles from a mispredicted branch's issue to the right path's", ALL,
     CYCLES(1)},
    {CHIP(core.multiply_to_complete), "finish_to_complete of a fixed-point multiplication", ALL, CYCLES(1),
     .refines = "core.finish_to_complete"},
    {CHIP(core.store_to_complete), "finish_to_complete of a store", ALL, CYCLES(1),
     .refines = "core.finish_to_complete"},
    {CHIP(core.vector_to_complete), "finish_to_complete of a floating-point or vector operation", ALL, CYCLES(1),
     .refines = "core.finish_to_complete"},
    {CHIP(core.float_add_to_complete), "finish_to_complete of a floating-point addition", ALL, CYCLES(1),
     .refines = "core.vector_to_complete"},
    {CHIP(core.fuses_arithmetic), "With fusion, so are an addition or the like and its branch", ALL, OPTION},
    {CHIP(core.fetch_blocks), "Blocks fetched in a cycle, each of up to fetch_width instructions", ALL,
     COUNT(1, 4), .default_text = "1"},
    {CHIP(core.long_block_cycles), "Cycles from the first full block after a taken branch to the rest of its line", ALL,
     CYCLES(0), .default_text = "0"},
    {CHIP(core.group_non_branches), "Ops of a dispatch group that are not branches", ALL, WIDTH,
     .refines = "core.dispatch_width"},
    {CHIP(core.special_starts_group), "Condition-register logic and special-register moves start a group", ALL,
     OPTION},
    {CHIP(core.address_ops), "Ops of an lea that takes latency.address or longer", ALL, COUNT(1, 2),
     .default_text = "1"},
    {CHIP(core.to_vector_ops), "Ops of a move from a general to a vector register", ALL, COUNT(1, 2),
     .default_text = "1"},
    {CHIP(core.issue_queue), "Ops that can wait to issue; 0 for no limit but the window", ALL, COUNT(0, MAX_WINDOW),
     .default_text = "0"},
    {CHIP(core.vector_queue), "The same for floating-point and vector ops; 0 if they share that queue", ALL,
     COUNT(0, MAX_WINDOW), .default_text = "0"},
    {CHIP(core.shared_entries), "Percentage of neighbouring ops that set flags and complete as a pair, without groups",
     ALL, COUNT(0, 100), .default_text = "0"},
    {CHIP(core.lazy_completion), "Percentage of the time in which completion waits to fill its width, without groups",
     ALL, COUNT(0, 100), .default_text = "0"},
    {CHIP(core.lazy_cycles), "The longest such wait, from the last completion", ALL, CYCLES(1), .default_text = "4"},
    {CHIP(core.lazy_window), "Instructions in flight from which there is no such wait", ALL, COUNT(1, MAX_WINDOW),
     .default_text = "256"},
    {CHIP(core.store_queue), "Stores between dispatch and the cache", ALL, COUNT(1, MAX_WINDOW),
     .default_text = "64"},
    {CHIP(core.load_caution), "Times that a load waits for older stores' addresses, once it has read from a late one",
     ALL, COUNT(0, MAX_LATENCY), .default_text = "0"},
    {CHIP(core.interrupt_retires),
     "The most instructions that complete once an interrupt is seen; 0 for all that complete with the oldest", ALL,
     COUNT(0, MAX_WIDTH), .default_text = "0", .other_default = {AMD, "1"}},
    {CHIP(core.interrupt_splits_fused), "An interrupt can fall between a compare and its fused branch", ALL,
     OPTION},

    {CHIP(units.fixed), "Units for simple fixed-point operations", ALL, WIDTH},
    {CHIP(units.multiply), "Fixed-point multipliers", ALL, WIDTH},
    {CHIP(units.load_store), "Load/store units", ALL, WIDTH},
    {CHIP(units.store), "Load/store units that can take a store in one cycle", ALL, WIDTH},
    {CHIP(units.vector), "Floating-point and vector units", ALL, WIDTH},
    {CHIP(units.branch), "Branch units", ALL, WIDTH},
    {CHIP(units.condition), "Units for condition-register operations", ALL, WIDTH},
    UNITS(shift, "Fixed-point units that shift and rotate", fixed),
    UNITS(select, "Fixed-point units for conditional moves and sets", fixed),
    UNITS(bit_count, "Fixed-point units that count and scan bits", fixed),
    UNITS(load, "Load/store units that can take a load in one cycle", load_store),
    UNITS(float_add, "Vector units that add, compare and convert floating-point numbers", vector),
    UNITS(float_multiply, "Vector units that multiply", vector),
    UNITS(permute, "Vector units that permute", vector),
    UNITS(transfer, "Units for moves between general and vector registers, and for quadruple precision", vector),

    {CHIP(latency.move), "Cycles for a register move", ALL, CYCLES(0)},
    {CHIP(latency.fixed), "Cycles for a simple fixed-point operation", ALL, CYCLES(1)},
    {CHIP(latency.multiply), "Cycles for a fixed-point multiplication", ALL, CYCLES(1)},
    {CHIP(latency.divide), "Cycles for a 64-bit division with the longest quotient", ALL, CYCLES(1)},
    {CHIP(latency.floating), "Cycles for a floating-point addition", ALL, CYCLES(1)},
    {CHIP(latency.float_divide), "Cycles for a floating-point division", ALL, CYCLES(1)},
    {CHIP(latency.vector), "Cycles for a simple vector operation", ALL, CYCLES(1)},
    {CHIP(latency.vector_complex), "Cycles for a vector multiplication or the like", ALL, CYCLES(1)},
    {CHIP(latency.condition), "Cycles for a condition-register operation", ALL, CYCLES(1)},
    {CHIP(latency.special), "Cycles for a move to or from a special register", ALL, CYCLES(1)},
    {CHIP(latency.barrier), "Cycles from one full memory barrier to the next", ALL, CYCLES(1)},
    {CHIP(latency.store_forward), "Cycles from a store's issue to the use of a load of it", ALL, CYCLES(1)},
    {CHIP(latency.divide_repeat), "Cycles between the starts of fixed-point divisions", ALL, CYCLES(1)},
    {CHIP(latency.float_divide_repeat), "Cycles between the starts of floating-point divisions", ALL,
     CYCLES(1)},
    {CHIP(latency.vector_move), "Cycles for a copy of a vector register", ALL, CYCLES(0), .refines = "latency.move"},
    {CHIP(latency.update), "Cycles to update a base register, or the stack pointer of a push or pop", ALL, CYCLES(0),
     .refines = "latency.fixed"},
    LATENCY(shift, "Cycles for a shift, rotation or bit test", fixed),
    LATENCY(double_shift, "Cycles for shld or shrd", fixed),
    LATENCY(address, "Cycles for an lea with three terms", fixed),
    LATENCY(scaled_address, "Cycles for an lea with two terms, of which one is a scaled index", address),
    LATENCY(select, "Cycles for a conditional move or set", fixed),
    LATENCY(bit_count, "Cycles to count ones or zeroes", fixed),
    LATENCY(bit_scan, "Cycles for bsf or bsr", fixed),
    LATENCY(bit_gather, "Cycles to deposit, extract or permute bits, or for crc32", multiply),
    LATENCY(wide_multiply, "Cycles for a multiplication that gives both halves of the product", multiply),
    LATENCY(divide_word, "Cycles for a 32-bit division with the longest quotient", divide),
    LATENCY(divide_minimum, "Cycles for a fixed-point division with a quotient of 0", divide),
    LATENCY(float_multiply, "Cycles for a floating-point multiplication", floating),
    LATENCY(float_multiply_add, "Cycles for a fused multiply-add", floating),
    LATENCY(float_compare, "Cycles for a floating-point comparison, minimum or maximum", floating),
    LATENCY(float_convert, "Cycles for a floating-point conversion", floating),
    LATENCY(quad, "Cycles for an operation in quadruple precision", floating),
    LATENCY(matrix, "Cycles for an outer product of MMA", floating),
    LATENCY(divide_single, "Cycles for a division in single precision", float_divide),
    LATENCY(square_root, "Cycles for a square root", float_divide),
    LATENCY(square_root_single, "Cycles for a square root in single precision", square_root),
    LATENCY(quad_divide, "Cycles for a quadruple division, or an x87 transcendental", float_divide),
    LATENCY(square_root_repeat, "Cycles between the starts of square roots", float_divide_repeat),
    LATENCY(permute, "Cycles for a vector permutation or shift", vector),
    LATENCY(cross_lane, "Cycles for a permutation between the halves of 256 bits", vector),
    LATENCY(to_vector, "Cycles for a move from a general to a vector register", vector),
    LATENCY(from_vector, "Cycles for a move from a vector to a general register", vector),
    {CHIP(latency.crossing),
     "Cycles added to a comparison or conversion that crosses between those; 0 for their mean and one more", ALL,
     CYCLES(0), .default_text = "0"},
    LATENCY(crypto, "Cycles for a round of AES or the like", vector_complex),
    LATENCY(load_fence, "Cycles from one lfence or isync to the next", barrier),
    LATENCY(store_fence, "Cycles from one sfence, lwsync or eieio to the next", barrier),
    LATENCY(pause, "Cycles from one pause to the next", barrier),
    {CHIP(latency.renamed_forward), "store_forward, if both name a general register's address alike", ALL,
     CYCLES(0), .refines = "latency.store_forward"},
    LATENCY(forward_stall, "store_forward, if the store has only a part of the load's bytes", store_forward),
    {CHIP(latency.atomic), "Cycles for a locked instruction or stcx., which younger accesses wait for", ALL,
     CYCLES(0), .default_text = "0"},
    {CHIP(latency.float_bypass), "Cycles added when a floating-point addition takes a product or a quotient", ALL,
     CYCLES(0), .default_text = "0"},
    {CHIP(latency.vector_load), "Cycles added to a load into a floating-point or vector register", ALL,
     CYCLES(0), .default_text = "0"},
    {CHIP(latency.indexed_load), "Cycles added to a load whose address has two registers", ALL, CYCLES(0),
     .default_text = "0"},
    {CHIP(latency.line_crossing), "Cycles added to a load that crosses a line", ALL, CYCLES(0),
     .default_text = "0"},

    {CHIP(l1i.size), "Bytes in the L1 instruction cache", ALL, RANGE(VALUE_BYTES, 1, GIB)},
    {CHIP(l1i.ways), "Associativity of the L1 instruction cache", ALL, WAYS},
    {CHIP(l1d.size), "Bytes in the L1 data cache", ALL, RANGE(VALUE_BYTES, 1, GIB)},
    {CHIP(l1d.ways), "Associativity of the L1 data cache", ALL, WAYS},
    {CHIP(l1d.latency), "Cycles from a load's issue to its use, on an L1 hit", ALL, CYCLES(1)},
    {CHIP(l2.size), "Bytes in the L2 cache", ALL, RANGE(VALUE_BYTES, 1, GIB)},
    {CHIP(l2.ways), "Associativity of the L2 cache", ALL, WAYS},
    {CHIP(l2.latency), "Cycles from a load's issue to its use, on an L2 hit", ALL, CYCLES(1)},
    {CHIP(l2.bandwidth), "Bytes a cycle from the L2 cache; 0 for no limit", ALL, BANDWIDTH},
    {CHIP(l3.size), "Bytes in the L3 cache; 0 for none", ALL, RANGE(VALUE_BYTES, 0, GIB)},
    {CHIP(l3.ways), "Associativity of the L3 cache", ALL, WAYS},
    {CHIP(l3.latency), "Cycles from a load's issue to its use, on an L3 hit", ALL, CYCLES(1)},
    {CHIP(l3.bandwidth), "Bytes a cycle from the L3 cache; 0 for no limit", ALL, BANDWIDTH},

    {CHIP(memory.latency), "Cycles from a load's issue to its use, from memory", ALL, CYCLES(1)},
    {CHIP(memory.line_size), "Bytes in a cache line", ALL, RANGE(VALUE_BYTES, 16, KIB), .power_of_two = true},
    {CHIP(memory.page_size), "Bytes that one TLB entry maps", ALL, RANGE(VALUE_BYTES, 4096, GIB),
     .power_of_two = true},
    {CHIP(memory.miss_queue), "L1 data misses that can be outstanding", ALL, COUNT(1, MAX_MISS_QUEUE)},
    {CHIP(memory.store_allocates), "A store miss brings the line into the L1 data cache", ALL, SWITCH},
    {CHIP(memory.bandwidth), "Bytes a cycle from memory; 0 for no limit", ALL, BANDWIDTH},
    {CHIP(memory.peer_latency), "Cycles to get a line from another core, or to take it away", ALL, CYCLES(1),
     .default_text = "100"},
    {CHIP(memory.larx_uses_l2), "larx never hits the L1 data cache", POWER, OPTION},

    {CHIP(prefetch.streams), "Runs of neighbouring lines that are followed at once; 0 for none", ALL,
     COUNT(0, 64), .default_text = "0"},
    {CHIP(prefetch.stream_depth), "Lines that a stream is fetched ahead, into the L2", ALL, COUNT(0, 256),
     .default_text = "12"},
    {CHIP(prefetch.stream_l1_depth), "Lines that a stream is fetched ahead, into the L1", ALL, COUNT(0, 64),
     .default_text = "4"},
    {CHIP(prefetch.stride_depth), "Steps that a load with a constant stride is fetched ahead; 0 for none", ALL,
     COUNT(0, 64), .default_text = "0"},
    {CHIP(prefetch.longest_stride), "The longest stride that is followed, in bytes", ALL,
     RANGE(VALUE_BYTES, 1, GIB), .default_text = "2K"},

    {CHIP(ierat.entries), "Entries in the first-level instruction TLB", ALL, ENTRIES(MAX_TABLE)},
    {CHIP(ierat.ways), "Associativity of the first-level instruction TLB", ALL, WAYS},
    {CHIP(ierat.miss_penalty), "Cycles added by a miss in the first-level instruction TLB", ALL, CYCLES(0)},
    {CHIP(derat.entries), "Entries in the first-level data TLB", ALL, ENTRIES(MAX_TABLE)},
    {CHIP(derat.ways), "Associativity of the first-level data TLB", ALL, WAYS},
    {CHIP(derat.miss_penalty), "Cycles added by a miss in the first-level data TLB", ALL, CYCLES(0)},
    {CHIP(tlb.entries), "Entries in the shared second-level TLB", ALL, ENTRIES(MAX_TABLE)},
    {CHIP(tlb.ways), "Associativity of the second-level TLB", ALL, WAYS},
    {CHIP(tlb.miss_penalty), "Cycles added by a miss in the second-level TLB", ALL, CYCLES(0)},

    {CHIP(predictor.entries), "Entries in each direction table", ALL, ENTRIES(MAX_TABLE),
     .power_of_two = true},
    {CHIP(predictor.history_bits), "Taken branches in the longest history", ALL, COUNT(0, 64)},
    {CHIP(predictor.tables), "Tagged tables, each with about half the history of the one before", ALL,
     COUNT(1, MAX_HISTORY_TABLES), .default_text = "1"},
    {CHIP(predictor.target_entries), "Entries in each table of indirect targets", ALL, ENTRIES(MAX_TABLE),
     .power_of_two = true},
    {CHIP(predictor.link_stack), "Entries in the return address stack", ALL, ENTRIES(256)},
    {CHIP(predictor.target_history), "Indirect targets are predicted from history, and not only by address", ALL,
     SWITCH, .default_text = "on"},
    {CHIP(predictor.taken_cycles), "Cycles from the fetch of a taken branch to that of its target", ALL,
     CYCLES(1), .default_text = "1"},
    {CHIP(predictor.call_cycles), "The same for a call or a return", ALL, CYCLES(1),
     .refines = "predictor.taken_cycles"},
    {CHIP(predictor.indirect_cycles), "The same for an indirect jump or call", ALL, CYCLES(1),
     .refines = "predictor.taken_cycles"},

    {CHIP(noise.interval), "Mean cycles between random stalls; 0 turns all timing noise off", ALL,
     COUNT(0, MAX_INTERVAL), .default_text = "6000"},
    {CHIP(noise.stall), "Mean cycles of such a stall, and of that in each interrupt and system call", ALL, CYCLES(0),
     .default_text = "24"},
    {CHIP(noise.sibling_busy), "Percentage of the intervals in which the core's other thread runs", ALL,
     COUNT(0, 100), .default_text = "0"},
    {CHIP(noise.sibling_turns), "Percentage of completions that then wait for that thread's turn", ALL,
     COUNT(0, 100), .default_text = "30"},
    {CHIP(noise.sibling_cycles), "Mean cycles of such a turn", ALL, CYCLES(1), .default_text = "3"},
    {CHIP(noise.cold_cycles), "Cycles for which a program's accesses wait when the kernel returns to it", ALL,
     CYCLES(0), .default_text = "0"},

    {CHIP(pmu.alert_delay), "Cycles from an overflow until SIAR, SDAR and the BHRB hold", POWER, CYCLES(0)},
    {CHIP(pmu.interrupt_delay), "Cycles from the alert or IBS sample until the core sees the interrupt", ALL,
     CYCLES(0)},
    {CHIP(pmu.register_access), "Cycles for one register access by the driver", ALL, CYCLES(0)},
    {CHIP(pmu.mark_interval), "Mean number of eligible instructions between tags", POWER, COUNT(1, MILLION)},

    {CHIP(bhrb.records_interrupts), "sc, interrupts and rfid enter the BHRB", HAS_BHRB, OPTION},
    {CHIP(bhrb.missing_sources), "Some register branches lose their source entry", HAS_BHRB, OPTION},

    {CHIP(errata.one_in), "An occasional erratum strikes once in this many chances", ALL, COUNT(1, MILLION),
     .default_text = "64"},
    {CHIP(errata.count_rollback), "POWER7: speculative counts are taken back", POWER, OPTION},
    {CHIP(errata.early_interrupt), "POWER7: a counter falls back below 2^31 before its interrupt", POWER,
     OPTION},
    {CHIP(errata.stale_sample), "POWER7+ and later: a marked SIAR or SDAR is out of step", POWER, OPTION},
    {CHIP(errata.pmao_write_ignored), "POWER8E: writing PMAO raises no interrupt", POWER, OPTION},
    {CHIP(errata.edge_overflow), "POWER8: a counter loaded with bit 31 set does not alert", POWER, OPTION},
    {CHIP(errata.kernel_siar), "POWER8 and later: SIAR moves on in a frozen state", POWER, OPTION},
    {CHIP(errata.unusable_events), "POWER9 DD2.1 and DD2.2: some events do not count", POWER9, OPTION},
    {CHIP(errata.cache_needs_pmc4), "POWER9: L2 and L3 events count only with one on PMC4", POWER9, OPTION},
    {CHIP(errata.missing_siar_valid), "POWER10 DD1: some marked events do not set SIAR-valid", POWER, OPTION},
    {CHIP(errata.wrong_privilege), "POWER10: sampled PR and HV are sometimes wrong", POWER, OPTION},
    {CHIP(errata.siar_not_latched), "POWER10: SIAR is sometimes left 0", POWER, OPTION},
    {CHIP(errata.ibs_1197), "Zen3: some fetch samples have address 0", AMD, OPTION},
    {CHIP(errata.ibs_1238), "Zen3: the instruction cache miss flag is unreliable", AMD, OPTION},
    {CHIP(errata.ibs_1293), "Zen3: the L2 miss flag and data source are sometimes unreliable", AMD, OPTION},
    {CHIP(errata.ibs_1347), "Zen3: a fetch's page size has another encoding", AMD, OPTION},
    {CHIP(errata.ibs_invalid_rip), "Some op samples have no valid address, and say so", AMD, OPTION},

    {.name = "machine.cores", .offset = offsetof(struct config, machine.cores),
     "Cores, each with its own PMU and all caches but the L3", ALL, COUNT(1, MAX_CORES), .default_text = "1"},

    {KERNEL(hz), "Timer ticks a second; 0 for none", ALL, RANGE(VALUE_FREQUENCY, 0, MILLION),
     .default_text = "250"},
    {KERNEL(time_slice), "Cycles that a task runs before another may", ALL, COUNT(100, MAX_INTERVAL),
     .default_text = "200000"},
    {KERNEL(multiplex_interval), "Cycles between rotations of events that do not fit", ALL,
     COUNT(100, MAX_INTERVAL), .default_text = "50000"},
    {KERNEL(max_sample_rate), "Samples a second before throttling; 0 for no throttling", ALL,
     RANGE(VALUE_FREQUENCY, 0, MAX_FREQUENCY), .default_text = "0"},
    {KERNEL(handler_cycles), "Cycles for the driver's C code and the sample's writing, per interrupt", ALL,
     COUNT(0, MILLION), .default_text = "8000"},
    {KERNEL(syscall_loops), "Loop iterations in the kernel, per system call", ALL, COUNT(0, MILLION),
     .default_text = "20"},
    {KERNEL(irq_off_loops), "Loop iterations with interrupts off, per system call", POWER, COUNT(0, MILLION),
     .default_text = "10"},
    {KERNEL(hypervisor_loops), "Loop iterations in the hypervisor, per system call", POWER, COUNT(0, MILLION),
     .default_text = "10"},
    {KERNEL(syscall_lines), "Cache lines of code, and of data, that each system call has to itself", ALL,
     COUNT(0, MAX_SYSCALL_LINES), .default_text = "8"},
    {KERNEL(page_faults), "The kernel clears a page of zeroes at the program's first store to it", POWER, SWITCH,
     .default_text = "on"},
    {CHIP(machine.bare_metal), "There is no hypervisor, and the kernel runs with MSR[HV] set", POWER, OPTION},
};
// clang-format on

const size_t parameter_count = sizeof(parameters) / sizeof(parameters[0]);

static const char *key_of(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot ? dot + 1 : name;
}

static const char *nearest_parameter(const char *name)
{
    struct nearest whole = {.word = name};
    const char *same_key = NULL;
    for (size_t i = 0; i < parameter_count; i++) {
        nearest_offer(&whole, parameters[i].name);
        if (!same_key && strcasecmp(key_of(name), key_of(parameters[i].name)) == 0)
            same_key = parameters[i].name;
    }
    // A right key in the wrong section is far away as a spelling.
    bool typing_slip = whole.best && whole.distance <= 2;
    return same_key && !typing_slip ? same_key : whole.best;
}

const struct parameter *parameter_find(const char *name)
{
    for (size_t i = 0; i < parameter_count; i++)
        if (strcasecmp(name, parameters[i].name) == 0)
            return &parameters[i];
    const char *suggestion = nearest_parameter(name);
    if (suggestion)
        fail("there is no parameter %.80s; did you mean %s?", name, suggestion);
    else
        fail("there is no parameter %.80s; 'pmusim list params' shows them all", name);
    return NULL;
}

const struct parameter *parameter_of_member(const struct config *config, const uint64_t *member)
{
    size_t offset = (size_t)((const char *)member - (const char *)config);
    const struct parameter *parameter = parameters;
    while (parameter->offset != offset)
        parameter++;
    return parameter;
}

uint64_t parameter_value(const struct config *config, const struct parameter *parameter)
{
    return *(const uint64_t *)((const char *)config + parameter->offset);
}

struct config_origin *parameter_origin(const struct config *config, const struct parameter *parameter)
{
    return &config->provenance[parameter - parameters];
}

bool parameter_applies(const struct config *config, const struct parameter *parameter)
{
    return (parameter->pmus >> config->chip.cpu.pmu & 1) != 0;
}

static void replace(struct config *config, const struct parameter *parameter, uint64_t value,
                    struct config_origin origin)
{
    struct config_origin *old = parameter_origin(config, parameter);
    free(old->place);
    free(old->source);
    *old = origin;
    *(uint64_t *)((char *)config + parameter->offset) = value;
}

void parameter_store(struct config *config, const struct parameter *parameter, uint64_t value,
                     struct config_origin origin)
{
    const struct config_origin *old = parameter_origin(config, parameter);
    if (old->place && old->layer < origin.layer) {
        free(origin.place);
        free(origin.source);
        return;
    }
    replace(config, parameter, value, origin);
}

void parameter_clear(struct config *config, const struct parameter *parameter)
{
    replace(config, parameter, 0, (struct config_origin){0});
}
