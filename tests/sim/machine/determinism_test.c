#include "tests/support/pmusim.h"

static const char *const jobs[] = {
    "--cpu ppc970 -g -c 997 -- $WORKLOADS/sprintf-rand 40",
    "--cpu power5+ -e PM_MRK_INST_FIN -c 3 -- $WORKLOADS/calls 500",
    "--cpu power6 -g -c 499 -- $WORKLOADS/system-calls 100",
    "--cpu power7 -e L1-dcache-load-misses -c 7 -d --set errata.one_in=3 -- $WORKLOADS/memory-mix 500",
    "--cpu power8 -c 100 -b -I -- $WORKLOADS/sprintf-rand 10",
    "--cpu power8 -e mem_access -c 2 -d -W --set pmu.mark_interval=4 -- $WORKLOADS/memory-mix 1000",
    "--cpu power9 -e stalled-cycles-backend,branch-misses/period=3/ -c 503 -- $WORKLOADS/system-calls 200",
    "--cpu power9 --set core.frequency=2M -F 500 -- $WORKLOADS/calls 2000",
    "--cpu power9 --set pmu.alert_delay=0 --set pmu.interrupt_delay=0 -c 503 -- $WORKLOADS/calls 2000",
    "--cpu power10 -c 499 -j cond --skip 999 --warmup 500 --max-instructions 20000 $WORKLOADS/branch-forms",
    "--cpu zen2 -e ibs_fetch/rand_en=1/ -c 64 -R -- $WORKLOADS/sprintf-rand-x86 30",
    "--cpu zen3 -e ibs_op/cnt_ctl=1/,ibs_fetch// -c 256 -R -g -- $WORKLOADS/sprintf-rand-x86 40",
    "--cpu zen4 -e ibs_op/cnt_ctl=1,l3missonly=1/ -c 128 -R -d -W -- $WORKLOADS/memory-mix-x86 12000",
    "--cpu zen5 -e ibs_op//,cycles -c 1024 -R --set core.lazy_completion=90 $WORKLOADS/sprintf-rand-x86 60",
    // Periods that leave room for replays.
    "--cpu zen4 -e cycles -c 30011 -g -- $WORKLOADS/sprintf-rand-x86 3000",
    "--cpu power10 -c 30011 -d -b --set l1d.size=2K -- $WORKLOADS/sprintf-rand 3000",
};

TEST_EACH(the_output_does_not_depend_on_the_run_or_the_quantum, COUNT_OF(jobs))
{
    shell_ok(
        "for quantum in 100000 100000 1 37; do n=$((n + 1))\n"
        "pmusim record --quantum $quantum -o $n.data --truth $n.truth --trace-driver $n.trace %s || exit\n"
        "for kind in data truth trace; do cmp 1.$kind $n.$kind >&2 || exit; done; done\n"
        "test $(wc -l <1.truth) -gt 10",
        jobs[_i]);
}

TEST_EACH(nor_does_the_skew_report, 2)
{
    const char *job =
        _i ? "-g -c 512 -- $WORKLOADS/sprintf-rand-x86 40" : "-g -d -c 499 -- $WORKLOADS/sprintf-rand 40";
    shell_ok("for json in --json ''; do pmusim skew $json -o fast %s && pmusim skew $json -o slow --quantum "
             "1 %s && cmp fast slow >&2 || exit; done",
             job, job);
}

TEST(the_seed_changes_the_tags)
{
    const char *job = "-e PM_MRK_INST_CMPL -c 5 -- $WORKLOADS/calls 1000";
    shell_ok("pmusim record -o 1.data %s && pmusim record --seed 2 -o 2.data %s && ! cmp 1.data 2.data", job,
             job);
}

TEST(the_folder_changes_no_report)
{
    shell_ok(
        "mkdir a a-longer-name && for folder in a a-longer-name; do cp $WORKLOADS/sprintf-rand $folder/ &&"
        "(cd $folder && pmusim record --truth truth -c 997 -- ./sprintf-rand 40) || exit; done; cmp */truth "
        ">&2");
}

// A static glibc reads /proc/self/exe.
TEST(where_a_link_to_the_programs_folder_leads_changes_no_report)
{
    shell_ok("for folder in a a-much-longer-name; do mkdir -p $folder/real && cp $WORKLOADS/sprintf-rand "
             "$folder/real &&"
             "(cd $folder && ln -s \"$PWD/real\" link && pmusim record --truth truth -c 997 -- "
             "link/sprintf-rand 40) || exit; done;"
             "cmp */truth >&2");
    ck_assert_str_eq(shell_ok("ln -s /usr/bin tools; pmusim stat -- tools/cat /proc/self/cmdline"),
                     "tools/cat");
}

TEST_EACH(a_sampled_program_computes_what_it_does_without_us, 2)
{
    write_file("numbers.c", "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
                            "int order(const void *a, const void *b) { double d = *(double *)a - *(double "
                            "*)b; return (d > 0) - (d < 0); }\n"
                            "int main(void) { double v[60]; long sum = 0;\n"
                            "for (int i = 0; i < 60; i++) v[i] = sqrt(i) * (rand() % 2001 - 1000) / 7;\n"
                            "qsort(v, 60, sizeof *v, order);\n"
                            "for (int i = 0; i < 60; i += 6) { printf(\"%a %.9g %ld\\n\", v[i], (float)v[i], "
                            "lrint(v[i])); sum += v[i]; }\n"
                            "return labs(sum) % 100 + 1; }\n");
    shell_ok("%sgcc -O2 -static numbers.c -lm -o numbers", _i ? "" : "powerpc64le-linux-gnu-");
    struct shell_result expected = shell("%s ./numbers", _i ? "" : "qemu-ppc64le");
    struct shell_result actual = shell("pmusim record -g -c %d -- ./numbers", _i ? 96 : 100);
    ck_assert_int_eq(actual.status, expected.status);
    ck_assert_str_eq(actual.out, expected.out);
    ck_assert_uint_gt(strlen(expected.out), 200);
}
