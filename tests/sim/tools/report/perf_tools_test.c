// Stock perf's tools read what `pmusim record` writes.
#include "tests/support/pmusim.h"

#define FIELDS " -d -W --phys-data --sample-cpu --max-samples 40 "

static const struct {
    const char *run, *arch, *kernel, *objdump;
} machines[] = {
    {"--cpu power9 -e mem-loads -c 7" FIELDS "-- $WORKLOADS/memory-mix", "ppc64le", "0xc000000000000000",
     "powerpc64le-linux-gnu-objdump"},
    {"--cpu zen4 -c 1024" FIELDS "-- $WORKLOADS/memory-mix-x86", "x86_64", "0xffffffff81000000", "objdump"},
};

static const char *const tools[] = {
    "c2c report --stdio",      "report --stdio --time 50%/1", "mem report --stdio", "script --header -I",
    "diff perf.data injected", "report --stdio -i injected",  "buildid-list",       "evlist -v",
};

TEST_EACH(every_tool_reads_the_file_without_complaint, COUNT_OF(machines))
{
    setenv("PERF_BUILDID_DIR", "build-ids", 1);
    pmusim_record("%s", machines[_i].run);
    shell_ok("perf inject -b -i perf.data -o injected && perf annotate --stdio --objdump=%s",
             machines[_i].objdump);
    for (int32_t index = 0; index < COUNT_OF(tools); index++) {
        struct shell_result result = shell("perf %s", tools[index]);
        ck_assert_msg(result.status == 0 && *result.out && !*result.err, "%s: %.500s", tools[index],
                      result.err);
    }
    assert_contains(shell_ok("perf script --show-mmap-events | grep kallsyms"), machines[_i].kernel);

    shell_ok("perf data convert --to-json converted.json");
    json_t *converted = keep(json_load_file("converted.json", 0, NULL));
    ck_assert_uint_eq(json_array_size(json_at(converted, "samples")), 40);
    ck_assert_str_eq(json_string_value(json_at(converted, "headers.arch")), machines[_i].arch);
}
END_TEST

TEST(the_header_describes_the_simulated_machine_and_the_samples)
{
    struct recording recording = pmusim_record("--set l2.size=1M --env KEY=secret -e cycles,instructions "
                                               "--max-samples 30 -- $WORKLOADS/calls 99999");
    const char *header = shell_ok("perf report --header-only -I | tr -s ' '");
    assert_contains(header, "# L2 Unified 1024K [0]\n");
    assert_contains(header, "# node0 cpu list : 0\n");
    assert_contains(header, "# cmdline : pmusim record --cpu power8 -e cycles,instructions -- calls \n");

    uint64_t first = recording.samples[0].sample.origin.time;
    uint64_t middle = first + (recording.samples[29].sample.origin.time - first) / 2;
    uint64_t early = 0;
    FOR_EACH_SAMPLE (each, recording)
        early += each->sample.origin.time < middle;
    uint64_t shown = strtoull(shell_ok("perf script --time 50%%/1 | wc -l"), NULL, 10);
    ck_assert(shown == early || shown == early + 1);
}
END_TEST
