// pmusim calibrate, on reports written by hand and on those of a simulated machine.
#include "tests/support/pmusim.h"

#include <string.h>

#define FIGURE(name, cycles, spread, enough)                                                                 \
    "{\"name\": \"" name "\", \"cycles\": " #cycles ", \"spread\": " #spread                                 \
    ", \"samples\": 9, \"enough\": " #enough "}"

// clang-format off
static const char report[] =
    "{\"format\": \"pmusim-probe\", \"version\": 1, \"abi\": \"x86_64\", \"compiler\": \"" __VERSION__ "\",\n"
    " \"quick\": false, \"largest\": 134217728,\n"
    " \"machine\": {\"name\": \"Some\\n[l2] chip\", \"vendor\": \"GenuineIntel\", \"family\": 6, \"model\": 106},\n"
    " \"clock\": {\"source\": \"addition\", \"addition\": 1, \"frequency\": 2.904e9},\n"
    " \"probes\": [" FIGURE("latency/multiply", 7.02, 0.001, true) ",\n"
                     FIGURE("latency/floating", 9, 0.001, false) ",\n"
                     FIGURE("latency/float_multiply", 11, 0.4, true) ",\n"
                     FIGURE("latency/load", 5.01, 0, true) ",\n"
                     FIGURE("throughput/shift", 1, 0, true) "],\n"
    " \"skid_remark\": \"\", \"quiet\": {\"too_few\": 1}}\n";
// clang-format on

// "VALUE PROVENANCE"
static char *parameter(const char *cpu, const char *name)
{
    return shell_ok("pmusim list params --cpu %s | awk '$1 == \"%s\" { printf \"%%s %%s\", $2, $3 }'", cpu,
                    name);
}

TEST(only_what_the_report_determines_is_measured)
{
    write_file("report.json", report);
    shell_ok("pmusim calibrate --from report.json --base zen2 -o chip.ini");
    ck_assert_str_eq(parameter("chip.ini", "latency.multiply"), "7 measured");
    ck_assert_str_eq(parameter("chip.ini", "l1d.latency"), "5 measured");
    ck_assert_str_eq(parameter("chip.ini", "units.shift"), "1 measured");
    ck_assert_str_eq(parameter("chip.ini", "core.frequency"), "2900M measured");
    ck_assert_str_eq(parameter("chip.ini", "latency.floating"), "9 assumed");        // too few samples
    ck_assert_str_eq(parameter("chip.ini", "latency.float_multiply"), "11 assumed"); // they disagreed
    ck_assert_str_eq(shell_ok("pmusim list params --cpu chip.ini | awk '$3 == \"measured\"' | wc -l"), "4\n");
    ck_assert_str_eq(parameter("chip.ini", "cpu.family"), parameter("zen2", "cpu.family"));
    assert_contains(read_file("chip.ini"), "The PMU stays that of zen2");
}

// Fits zen3 to these probes, which are jq's object of their cycles, or of their cycles and spreads.
static void fit_to(const char *cycles)
{
    write_file("report.json", report);
    shell_ok("jq '.probes = (%s | to_entries | map({name: .key} + ([.value] | flatten | {cycles: .[0], "
             "spread: (.[1] // 0), samples: 9, enough: true})))' report.json | "
             "pmusim calibrate --from - --base zen3 -o chip.ini",
             cycles);
}

static double value_of(const char *cpu, const char *name)
{
    return strtod(parameter(cpu, name), NULL);
}

// A Zen3 takes 3 cycles over each branch of a long pattern that it has learnt, and the model half of that.
TEST_EACH(the_predictor_shrinks_only_if_patterns_are_not_learnt, 2)
{
#define PATTERNS(longer) "{\"direction/1024\": 2.9, " longer ", \"direction/65536\": 11.2}"
    fit_to(_i ? PATTERNS("\"direction/8192\": 10, \"direction/16384\": 11")
              : PATTERNS("\"direction/8192\": 3, \"direction/16384\": 3.1"));
    double size = value_of("chip.ini", "predictor.entries") * value_of("chip.ini", "predictor.history_bits");
    double base = value_of("zen3", "predictor.entries") * value_of("zen3", "predictor.history_bits");
    ck_assert(_i ? size < base : size == base);
    ck_assert_double_eq(value_of("chip.ini", "predictor.tables"), value_of("zen3", "predictor.tables"));
}

// No bandwidth suits both of these figures of a Zen3, and a little more suits them only a little better.
TEST(a_doubtful_value_that_gains_little_is_not_taken)
{
    fit_to("{\"read/192K\": 2.008, \"write/192K\": 2.319}");
    ck_assert_double_eq(value_of("chip.ini", "l2.bandwidth"), value_of("zen3", "l2.bandwidth"));
}

// A Zen3 has three, and gave this figure while other cores were busy.
TEST(a_rate_between_two_counts_of_units_needs_the_larger)
{
    fit_to("{\"throughput/load\": 0.422}");
    ck_assert_double_eq(value_of("chip.ini", "units.load"), 3);
}

// A load takes 4 cycles, a forwarded one 6 and an addition 3, so these leave 5, 2 and 7.
TEST(the_ways_into_and_out_of_the_vector_unit_are_told_apart)
{
    fit_to("{\"forward/vector\": 14, \"latency/vector_load\": 11, \"latency/vector_round_trip\": 9}");
    ck_assert_double_eq(value_of("chip.ini", "latency.vector_load"), 5);
    ck_assert_double_eq(value_of("chip.ini", "latency.from_vector"), 2);
    ck_assert_double_eq(value_of("chip.ini", "latency.to_vector"), 7);
}

// The first figure is too unsteady to move latency.store_forward, and the second is zen3's own.
TEST(a_key_that_made_up_for_a_doubtful_one_goes_back_with_it)
{
    fit_to("{\"forward/part\": [10, 0.4], \"forward/vector\": 12}");
    ck_assert_double_eq(value_of("chip.ini", "latency.store_forward"), 6);
    ck_assert_double_eq(value_of("chip.ini", "latency.vector_load"), 3);
}

// An Ice Lake's figures. A Zen adds a cycle for an index, and takes two over a call or a return.
TEST(an_intel_core_keeps_none_of_a_zens_own_costs)
{
    fit_to("{\"latency/load\": 5, \"latency/indexed_load\": 5, \"latency/line_crossing\": 13, "
           "\"branch/calls\": 14, \"returns/6\": 2.33, \"returns/12\": 2.17}");
    ck_assert_str_eq(parameter("chip.ini", "latency.indexed_load"), "0 measured");
    ck_assert_str_eq(parameter("chip.ini", "latency.line_crossing"), "6 measured"); // 13, less 5 and two ops
    ck_assert_double_eq(value_of("chip.ini", "predictor.call_cycles"), 1);
    ck_assert_double_eq(value_of("chip.ini", "latency.update"), 0);
}

// Likewise. Its L1 has 48 KiB in 12 ways, and other tenants left it about 6 MiB of the L3, now more and now
// less.
TEST(a_shared_cache_whose_knee_moves_is_not_taken_for_the_bases)
{
    fit_to("[[16, 5], [32, 5], [48, 5.04], [52, 13.6], [56, 14], [64, 14], [128, 14], [256, 14], "
           "[1024, 19.3], [2048, 72], [3072, 81], [4096, 90], [4608, 96, 0.16], [5120, 110, 0.43], "
           "[5632, 127, 0.6], [6144, 144, 1.04], [6656, 232, 0.33], [7168, 285], [8192, 293], [12288, 316], "
           "[16384, 324], [24576, 326]] | map({\"chase/\\(.[0] * 1024)\": .[1:]}) | "
           "add + {\"latency/load\": 5.01}");
    ck_assert_str_eq(parameter("chip.ini", "l1d.size"), "48K measured");
    ck_assert_double_eq(value_of("chip.ini", "l1d.ways"), 12);
    char *size = shell_ok("echo %s | numfmt --from=iec", parameter("chip.ini", "l3.size"));
    assert_near(strtod(size, NULL), 6 << 20, 1 << 20);
}

TEST(a_machine_whose_speed_drifted_gets_a_warning)
{
    write_file("report.json", report);
    shell_ok("jq '.probes += [.probes[2] + {name: \"loop/0\"}]' report.json >drifted.json");
    assert_contains(shell("pmusim calibrate --from drifted.json --base zen3 -o chip.ini").err,
                    "1 of 1 loops did not repeat");
}

TEST(the_issue_queues_come_back_from_a_simulated_machine)
{
    shell_ok(
        "pmusim run --cpu zen3 --set core.issue_queue=96 --set core.vector_queue=36 -- "
        "$BUILD/probes/pmusim-probe-x86_64 --quick --only overlap | pmusim calibrate --from - -o chip.ini");
    ck_assert_str_eq(parameter("chip.ini", "core.issue_queue"), "96 measured");
    ck_assert_str_eq(parameter("chip.ini", "core.vector_queue"), "36 measured");
}

// zen5 has 124 entries, and no probe can tell those from 60.
TEST(a_value_far_beyond_a_plateau_is_found)
{
    shell_ok("pmusim run --cpu zen5 --set memory.miss_queue=9 --set l3.size=2M -- "
             "$BUILD/probes/pmusim-probe-x86_64 --quick --largest 16 --only misses >report.json && "
             "printf '[cpu]\\nbase = zen5\\n[l3]\\nsize = 2M\\n' >small.ini && "
             "pmusim calibrate --from report.json --base small.ini -o chip.ini");
    ck_assert_double_eq(value_of("chip.ini", "memory.miss_queue"), 9);
}

// One driver serves both.
TEST_EACH(power10_and_power11_each_start_from_their_own_config, 2)
{
    write_file("report.json", report);
    shell_ok(
        "jq '.abi = \"ppc64le\" | .machine.pvr = %d' report.json | pmusim calibrate --from - -o chip.ini",
        _i ? 0x820201 : 0x800100);
    assert_contains(read_file("chip.ini"), _i ? "base = power11" : "base = power10");
}

TEST(a_report_as_an_editor_saves_it_gives_the_same_config)
{
    write_file("report.json", report);
    shell_ok("pmusim calibrate --from report.json -o clean.ini && "
             "{ printf '\\xef\\xbb\\xbf'; jq -S '.probes |= reverse' report.json | sed 's/\"version\": "
             "1/&.0/; s/$/\\r/'; } | "
             "pmusim calibrate --from - -o - | cmp - clean.ini");
}

static const struct {
    const char *filter, *message;
} bad_reports[] = {
    {"head -c 300", "is cut short"},
    {"head -c 0", "is empty"},
    {"iconv -t UTF-16", "holds NUL bytes"},
    {"sed '1i pmusim-probe: a warning'", "not valid JSON at line 1"},
    {"head -c 5M /dev/zero", "larger than the limit"},
    {"jq '.format = 1'", "is no report of the probe"},
    {"jq '.probes'", "is no report of the probe"},
    {"jq '.version = 2'", "has version 2"},
    {"jq '.probes[].samples = 0'", "never quiet"},
    {"jq '.abi = \"aarch64\"'", "its abi"},
    {"jq 'del(.clock)'", "its header"},
    {"jq '.largest = 12'", "largest working set"},
    {"jq '.probes[0].cycles = -3'", "latency/multiply is impossible"},
    {"jq '.probes[0].cycles = \"7\"'", "a field of latency/multiply"},
    {"jq '.probes += .probes'", "is there twice"},
    {"jq '.probes[1].name = \"--help\"'", "probe 2 has no proper name"},
    {"jq '.probes[0] += {name: \"loop/0\", loop: [], landing: [1, 2]}'", "landings of loop/0"},
    {"jq '.probes += [.probes[3] + {name: \"chase/4096\"}] | .probes[3].cycles = 1.1'", "bypassed the L1"},
    {"jq '.probes = []'", "no figure that can be used"},
    {"jq '.abi = \"ppc64le\" | .machine.pvr = 65536'", "no bundled CPU has the PMU of PVR 0x00010000"},
};

TEST_EACH(a_damaged_or_foreign_report_is_refused, COUNT_OF(bad_reports))
{
    write_file("report.json", report);
    write_file("kept.ini", "kept");
    shell_ok("%s <report.json >bad.json", bad_reports[_i].filter);
    struct shell_result result = shell("pmusim calibrate --from bad.json -o kept.ini");
    ck_assert_int_eq(result.status, 125);
    assert_contains(result.err, bad_reports[_i].message);
    ck_assert_str_eq(read_file("kept.ini"), "kept");
}

TEST(a_wrong_request_is_refused_before_any_measuring)
{
    write_file("report.json", report);
    assert_refused("-o FILE.ini", "calibrate");
    assert_refused("would be overwritten", "calibrate --from report.json -o report.json");
    assert_refused("cannot write", "calibrate -o missing/host.ini");
    assert_refused("this machine is x86-64", "calibrate --base power9 -o host.ini");
    assert_refused("the report is from x86-64", "calibrate --from report.json --base power9 -o host.ini");
}

// POWER8's samples do not hold SIAR.
TEST(without_siar_only_the_sum_of_the_delays_is_known)
{
    shell_ok(
        "pmusim run --cpu power8 --set pmu.alert_delay=30 --set pmu.interrupt_delay=100 -- "
        "$BUILD/probes/pmusim-probe-ppc64le --quick --only skid | pmusim calibrate --from - -o chip.ini");
    char *alert = parameter("chip.ini", "pmu.alert_delay"),
         *interrupt = parameter("chip.ini", "pmu.interrupt_delay");
    assert_contains(alert, "assumed");
    assert_contains(interrupt, "assumed");
    assert_near(strtod(alert, NULL) + strtod(interrupt, NULL), 130, 2.5);
}
