// Which probes show which parameter. A key is fitted after those that its probes also depend on.
#include "sim/tools/calibrate/calibrate.h"

#define LATENCY(operation) {"latency." #operation, "latency/" #operation, .most = 400}
#define UNITS(unit, probes) {"units." #unit, probes, .ceiling = true}
#define CACHE(level) level ".size", "chase/*", LADDER_SIZES, .at_knee = true
#define STREAMS "read/* write/* stride/*/1"
#define STRIDES "stride/*/4 stride/*/16"
#define LOOPS "loop/* landing/*"

// clang-format off
static const struct key operations[] = {
    LATENCY(fixed),
    {"core.long_block_cycles", "block/*", .most = 8},
    {"core.dispatch_width", "width/nop width/mixed", .raises = {"core.fetch_width", "core.complete_width"}},
    {"core.group_non_branches", "width/nop width/mixed", .cautious = true},
    {"predictor.taken_cycles", "branch/taken width/short", .most = 16},
    LATENCY(multiply), LATENCY(move), LATENCY(shift), LATENCY(double_shift), LATENCY(address), LATENCY(select),
    LATENCY(scaled_address), LATENCY(wide_multiply),
    LATENCY(bit_count), LATENCY(bit_scan), LATENCY(bit_gather), LATENCY(condition), LATENCY(special),
    LATENCY(floating), LATENCY(float_multiply), LATENCY(float_multiply_add), LATENCY(float_compare),
    LATENCY(float_convert), LATENCY(vector_move), LATENCY(vector), LATENCY(permute), LATENCY(cross_lane),
    LATENCY(vector_complex), LATENCY(crypto),
    {"l1d.latency", "latency/load", .most = 400, .raises = {"l2.latency"}},
    LATENCY(indexed_load), LATENCY(line_crossing),

    UNITS(fixed, "throughput/fixed"),
    UNITS(multiply, "throughput/multiply"),
    UNITS(shift, "throughput/shift"),
    UNITS(select, "throughput/select"),
    UNITS(bit_count, "throughput/bit_count"),
    UNITS(condition, "throughput/condition"),
    UNITS(branch, "branch/not_taken"),
    UNITS(load_store, "throughput/load throughput/load_and_store"),
    {"units.load", "throughput/load", .ceiling = true, .raises = {"units.load_store"}},
    UNITS(store, "throughput/store"),
    UNITS(vector, "throughput/vector"),
    UNITS(float_add, "throughput/floating"),
    UNITS(float_multiply, "throughput/float_multiply"),
    UNITS(permute, "throughput/permute"),
    UNITS(transfer, "throughput/to_vector"),

    {"latency.divide_repeat", "throughput/divide/*", .most = 400},
    {"latency.divide", "latency/divide/48 latency/divide/64", .most = 400},
    {"latency.divide_minimum", "latency/divide/* latency/divide_word/*", .most = 400},
    {"latency.divide_word", "latency/divide_word/*", .most = 400},
    {"latency.float_divide_repeat", "throughput/float_divide", .most = 400},
    LATENCY(float_divide), LATENCY(divide_single),
    {"latency.square_root_repeat", "throughput/square_root", .most = 400},
    LATENCY(square_root), LATENCY(square_root_single), LATENCY(quad), LATENCY(quad_divide),

    {"latency.store_forward", "forward/part", .most = 400},
    {"latency.renamed_forward", "forward/same forward/in_place", .most = 400},
    {"latency.forward_stall", "forward/wider", .most = 400},
    // No probe shows one of these alone, but each adds one unknown to the last.
    {"latency.vector_load", "forward/vector", .most = 40, .loose = true},
    {"latency.from_vector", "latency/vector_load", .most = 40, .loose = true},
    {"latency.to_vector", "latency/vector_round_trip", .most = 40, .loose = true},
    {"latency.crossing", "latency/crossing", .most = 40, .loose = true},
    {"latency.barrier", "fence/full", .most = 2000},
    {"latency.load_fence", "fence/load", .most = 2000},
    {"latency.store_fence", "fence/store", .most = 2000},
    {"latency.pause", "fence/pause", .most = 2000},
    {"latency.atomic", "fence/atomic", .most = 2000},
    {0},
};

static const struct key caches[] = {
    {CACHE("l1d")},
    {"l2.latency", "chase/*", .above = "l1d.size", .below = "l2.size"},
    {"derat.entries", "pages/? pages/?? pages/???", LADDER_SIZES, .most = 1024},
    {"derat.miss_penalty", "pages/?? pages/???", .most = 200},
    {"memory.page_size", "page_size/???? page_size/?????", LADDER_POWERS, .most = 1 << 21, .cautious = true},
    {"tlb.entries", "pages/??? pages/????", LADDER_SIZES, .most = 16384},
    {"tlb.miss_penalty", "pages/????", .most = 2000},
    {CACHE("l2")},
    {"l3.latency", "chase/*", .above = "l2.size", .below = "l3.size"},
    {"memory.latency", "chase/*", .above = "l3.size"},
    {CACHE("l3"), .most = 256 << 20, .unless_zero = true},
    {0},
};

static const struct key queues[] = {
    {"l1i.size", "code/*", LADDER_SIZES, .most = 256 << 10, .cautious = true},
    {"memory.miss_queue", "misses/*", .ladder = LADDER_WHOLE},
    {"core.groups", "window/*", .most = 256, .unless_zero = true, .relative = true},
    {"core.window", "window/*", LADDER_SIZES, .relative = true},
    {"core.issue_queue", "overlap/fixed/*", LADDER_SIZES, .most = 512, .zero_is_most = true},
    {"core.vector_queue", "overlap/vector/*", LADDER_SIZES, .most = 512, .unless_zero = true},
    {"core.store_queue", "stores/*", LADDER_SIZES, .most = 256, .relative = true},
    {0},
};

static const struct key streams[] = {
    {"memory.bandwidth", "read/memory write/memory", .most = 128, .zero_is_most = true},
    {"prefetch.streams", STREAMS, LADDER_POWERS, .loose = true},
    {"prefetch.stride_depth", STRIDES, LADDER_SIZES, .loose = true},
    {"prefetch.longest_stride", STRIDES, LADDER_POWERS, .most = 1 << 16, .loose = true},
    {"prefetch.stream_depth", STREAMS, LADDER_SIZES, .loose = true},
    {"prefetch.stream_l1_depth", STREAMS, LADDER_SIZES, .loose = true},
    {"l2.bandwidth", "read/192K write/192K", .most = 128, .zero_is_most = true},
    {"l3.bandwidth", "read/3M write/3M", .most = 128, .zero_is_most = true},
    {"memory.bandwidth", "read/memory write/memory", .most = 128, .zero_is_most = true},
    {0},
};

static const struct key prediction[] = {
    {"predictor.call_cycles", "branch/calls returns/6 returns/12", .most = 16},
    {"predictor.indirect_cycles", "indirect/1", .most = 16},
    {"core.mispredict_penalty", "branch/random", .most = 100},
    {"predictor.link_stack", "returns/*", LADDER_POWERS, .cautious = true},
    {"predictor.entries", "direction/*", LADDER_POWERS, .loose = true, .patterns = true},
    {"predictor.history_bits", "direction/*", LADDER_SIZES, .loose = true, .patterns = true},
    {"predictor.target_history", "indirect/16", .loose = true},
    {0},
};

static const struct key landings[] = {
    {"core.interrupt_retires", "landing/*", .most = 6, .zero_is_most = true},
    {"core.fusion", LOOPS, .loose = true},
    {"core.fuses_arithmetic", LOOPS, .loose = true},
    {"core.interrupt_splits_fused", "landing/*", .loose = true},
    {"core.complete_width", LOOPS " width/*", .loose = true},
    {"core.lazy_completion", "landing/*", LADDER_TENS, .loose = true},
    {"core.lazy_window", "landing/*", LADDER_SIZES, .most = 512, .loose = true},
    {"core.shared_entries", "landing/*", LADDER_TENS, .loose = true},
    {"core.multiply_to_complete", "landing/*", .most = 16, .loose = true},
    {"core.store_to_complete", "landing/*", .most = 16, .loose = true},
    {"core.vector_to_complete", "landing/*", .most = 16, .loose = true},
    {"core.float_add_to_complete", "landing/*", .most = 16, .loose = true},
    {"latency.float_bypass", "loop/*", .most = 4, .loose = true},
    {"core.fetch_width", LOOPS " width/*", .loose = true},
    {"core.fetch_blocks", LOOPS " width/* branch/taken", .loose = true},
    {"core.address_ops", LOOPS " throughput/address", .loose = true},
    {"core.to_vector_ops", LOOPS, .loose = true},
    {0},
};

static const struct key skid[] = {
    {"pmu.alert_delay", "skid/*/siar", .most = 1000},
    {"pmu.interrupt_delay", "skid/*/nip", .most = 1500, .depends_on = "pmu.alert_delay"},
    {0},
};

// A hundred random loops are a fair sample of code, so a small gain on them is a real one.
#define ON_PROBES .least_gain = 0.25
#define ON_LOOPS .least_gain = 0.03

const struct stage stages[] = {
    {"operations", operations, 3, ON_PROBES},
    {"caches and TLBs", caches, 2, guess_caches, ON_PROBES},
    {"queues", queues, 2, ON_PROBES},
    {"prefetching and bandwidth", streams, 1, ON_PROBES},
    {"prediction", prediction, 1, ON_PROBES},
    {"where interrupts land", landings, 2, ON_LOOPS},
    {"skid", skid, 1, ON_PROBES},
    {0},
};
// clang-format on
