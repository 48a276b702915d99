#include "tests/support/pmusim.h"

#define STEPS "source $SOURCE/tests/sim/tools/sweep/steps.bash; "
#define ON_SLURM(steps) "$SOURCE/tests/sim/tools/sweep/with-slurm.sh bash -c '" STEPS steps "'"

TEST(table_is_the_same_with_one_job_two_jobs_slurm_and_a_kill)
{
    shell_ok(STEPS "write_24_points; (exec_24_points --out one); (exec_24_points --out two --jobs 2)");
    shell_ok(STEPS "kill_locally_and_resume");
    shell_ok(ON_SLURM("exec_24_points --slurm --out \"slurm %%j \\$(touch x)\""));
    // A heading, 7 POWER rows of three sources, 4 AMD rows of two and a failure, each for two seeds.
    ck_assert_str_eq(shell_ok("wc -l <one/results.csv"), "61\n");
    ck_assert_str_eq(shell_ok("grep -c 'Launching batch job' slurm/slurmd.log"), "24\n");
    shell_ok("for other in two killed 'slurm %%j $(touch x)'; do diff -r -x slurm.log one \"$other\" || "
             "exit; done");
    ck_assert_str_eq(read_file("one/points/21.log"), "$(touch x) it's `touch x` %j \\n;\n");
    shell_ok("test ! -e x");
}
END_TEST

TEST(jobs_of_a_killed_sweep_are_collected_and_not_repeated)
{
    shell_ok(ON_SLURM("kill_on_slurm_and_resume"));
    ck_assert_str_eq(shell_ok("wc -l <out/results.csv"), "5\n");
}
END_TEST

TEST(cancelled_job_is_a_row_and_a_refused_one_a_message)
{
    struct shell_result result = shell(
        ON_SLURM("cancel_on_slurm; SBATCH_PARTITION=none pmusim sweep --slurm --out no --vary seed=1 -- "
                 "/bin/true"));
    ck_assert_str_eq(result.out, "status 125\n");
    assert_contains(read_file("out/results.csv"), "the job left no result");
    ck_assert_int_eq(result.status, 125);
    assert_contains(result.err, "pmusim: --slurm: sbatch: error: invalid partition");
}
END_TEST

TEST(host_without_slurm_is_told_so)
{
    struct shell_result result =
        shell("PATH=$PWD $BUILD/pmusim sweep --slurm --out out --vary seed=1 -- /bin/true");
    ck_assert_int_eq(result.status, 125);
    assert_contains(result.err, "cannot run sbatch");
}
END_TEST
