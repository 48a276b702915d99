// What is simulated, what is refused, and the limits.
#include "tests/sim/linux/guests.h"

TEST_EACH(time_ids_and_processors_are_simulated, ABI_COUNT)
{
    ck_assert_str_eq(shell_ok("cp " GUESTS "/cases-%s p; " UNTIMED " ./p machine 7</dev/null", abis[_i].name),
                     "getpid() = 1000\ngetuid() = 1000\nknows_root() = 0\ntime(NULL) = "
                     "1735689600\ntime(NULL) = 1735693200\n"
                     "sysconf(_SC_NPROCESSORS_CONF) + sysconf(_SC_NPROCESSORS_ONLN) = 2\n"
                     ". .. 0 1 2 3 \n0\n./p|machine|done\n");
}

TEST_EACH(proc_and_the_stack_describe_the_modelled_chip, 2)
{
    ck_assert_str_eq(shell_ok(UNTIMED " " GUESTS "/cases-%s auxv", abis[_i].name),
                     "0xbef00000 0xbef00000\npower9 power9\ndone\n");
}

TEST_EACH(the_folder_and_the_redirection_change_nothing, 2 * ABI_COUNT)
{
    shell_ok("mkdir -p a a-much/longer/name; for folder in a a-much/longer/name; do (cd $folder;"
             "cp " GUESTS "/%s-%s p; for name in ./p \"$PWD/p\"; do rm -f new;"
             "UNTIMED_LOG=log " UNTIMED " \"$name\" surroundings | cat; tail -1 log; done > out) done",
             _i < ABI_COUNT ? "cases" : "static", abis[_i % ABI_COUNT].name);
    assert_contains(read_file("a/out"), "[stack]\ndone\nended at");
    ck_assert_str_eq(read_file("a/out"), read_file("a-much/longer/name/out"));
    shell_ok("cd a; rm new; UNTIMED_LOG=log " UNTIMED
             " \"$PWD/p\" surroundings >/dev/null; cmp <(tail -1 log) <(tail -1 out)");
}

TEST(a_timer_that_expired_while_ignored_stays_lost)
{
    ck_assert_str_eq(shell_ok(UNTIMED " " CASES " unheeded_timers"), "caught = 0\ndone\n");
}

TEST(the_seed_decides_the_random_bytes)
{
    ck_assert_str_ne(shell_ok(UNTIMED " " CASES " surroundings; rm new"),
                     shell_ok("UNTIMED_SEED=2 " UNTIMED " " CASES " surroundings"));
}

TEST_EACH(four_threads_interleave_alike_on_every_run, ABI_COUNT)
{
    shell_ok("for run in 1 2; do UNTIMED_LOG=log$run " UNTIMED " " GUESTS
             "/cases-%s threads order >out$run; done;"
             "cmp log1 log2 && cmp out1 out2 && test $(grep -c 'switched 100[1-4] 100[1-4]' log1) -gt 10",
             abis[_i].name);
}

TEST(input_arrives_in_the_same_pieces_however_it_was_written)
{
    ck_assert_str_eq(shell_ok("(echo a; sleep 0.2; echo b) | " UNTIMED " " CASES " copy_input"),
                     "a\nb\nwrite(1, text, (size_t)size) = 4\ndone\n");
}

TEST(the_machine_hears_of_programs_mappings_and_tasks)
{
    ck_assert_str_eq(
        shell_ok("cp " GUESTS "/static-powerpc64le p; UNTIMED_LOG=log " UNTIMED " ./p locks >/dev/null;"
                 "sed \"s|$(pwd -P)|HERE|; s/ at .*//\" log"),
        "executed 1000 p\nmapped 1000 HERE/p\nmapped 1000 [vdso]\nswitched 0 1000\nforked 1000 1001/1001\n"
        "switched 1000 1001\nexited 1001\nswitched 0 1000\nexited 1000\nended\n");
}

TEST(a_crash_gives_its_signal_and_address)
{
    ck_assert_int_eq(shell("UNTIMED_LOG=log " UNTIMED " " CASES " crash").status, 139);
    assert_contains(read_file("log"), "faulted at 0x1234\n");
}

TEST(sockets_host_processes_and_host_descriptors_are_out_of_reach)
{
    struct shell_result result =
        shell("sleep 100 & " UNTIMED " " CASES " refusals $! 9>private | sed 's/.* = //';"
              "kill $! && test ! -s private");
    ck_assert_int_eq(result.status, 0);
    ck_assert_str_eq(result.out, "EACCES\nENOSYS\nENOSYS\nENOSYS\nESRCH\nEBADF\nENOENT\n0\nENOENT\ndone\n");
    ck_assert_str_eq(
        result.err,
        "pmusim: warning: the program asked for a socket, and got EACCES: sockets are not simulated\n"
        "pmusim: warning: system call 115 (swapoff) is not simulated; the program gets ENOSYS\n"
        "pmusim: warning: system call 100000 (unknown) is not simulated; the program gets ENOSYS\n");
}

TEST_EACH(wild_pointers_give_efault, ABI_COUNT)
{
    ck_assert_str_eq(shell_ok(UNTIMED " " GUESTS "/cases-%s wild_pointers | sed 's/.* = //'", abis[_i].name),
                     "EFAULT\nEFAULT\nEFAULT\nEFAULT\ndone\n");
}

TEST(endless_forks_and_threads_stop_at_the_limits)
{
    ck_assert_str_eq(shell_ok(UNTIMED " " GUESTS "/static-powerpc64le endless_tasks"),
                     "63 children, then EAGAIN\n192 threads, then EAGAIN\ndone\n");
}

TEST(endless_mappings_stop_at_the_limits)
{
    ck_assert_str_eq(shell_ok(UNTIMED " " CASES " endless_mappings"),
                     "15 GiB, then ENOMEM\nfork() = ENOMEM\nENOMEM\ndone\n");
}

TEST(a_deadlock_names_the_waiting_calls)
{
    struct shell_result result = shell("cp " CASES " p; " UNTIMED " ./p deadlock");
    ck_assert_int_eq(result.status, 125);
    assert_contains(result.err, "deadlock");
    assert_contains(result.err, "p (1000) in wait4, p (1001) in read");
}

TEST(a_closed_output_pipe_ends_the_guest_and_not_the_simulator)
{
    ck_assert_str_eq(
        shell_ok("UNTIMED_LOG=log " UNTIMED " " CASES " endless_output | head -1; echo ${PIPESTATUS[0]}"),
        "more\n141\n");
    assert_contains(read_file("log"), "ended at");
}

TEST(a_host_signal_ends_a_blocked_read)
{
    struct shell_result result =
        shell("mkfifo in out; " UNTIMED " " CASES " copy_input <>in >out & exec 3<out;"
              "printf '%%063d\\n' 0 >in; read -r <&3; read -r <&3;"
              "while kill -USR1 $! 2>/dev/null; do sleep 0.05; done; wait $!");
    ck_assert_int_eq(result.status, 130);
    assert_contains(result.err, "interrupted");
}

TEST(a_script_runs_under_its_interpreter)
{
    assert_contains(
        shell_ok("cp " CASES " p; printf '#!./p describe_self\\r\\n' >script; " UNTIMED " ./script last"),
        "./script\nlast\n");
}

static const struct {
    const char *making;
    const char *message;
} bad_programs[] = {
    {"true", "No such file"},
    {"mkdir p", "is a folder"},
    {"mkfifo p", "not a regular file"},
    {"touch p", "not an ELF file"},
    {"echo text >p", "not an ELF file"},
    {"head -c 30 " CASES " >p", "truncated"},
    {"head -c 100 " CASES " >p", "truncated"},
    {"head -c 5000 " CASES " >p", "truncated"},
    {"as -o p </dev/null", "object file"},
    {"as --32 -o p </dev/null", "32-bit"},
    {"cp " GUESTS "/plugin-x86_64 p", "no entry point"},
    {"cp " CASES " p; printf '\\267' | dd of=p bs=1 seek=18 conv=notrunc status=none", "another processor"},
    {"echo '#!/missing' >p", "its interpreter /missing"},
    {"cp " CASES " p; export UNTIMED_SYSROOT=.", "--sysroot"},
    {"cp " CASES " p; export UNTIMED_SYSROOT=missing", "sysroot missing is not a folder"},
};

TEST_EACH(what_cannot_run_is_refused_with_the_reason, COUNT_OF(bad_programs))
{
    struct shell_result result = shell("%s; " UNTIMED " ./p", bad_programs[_i].making);
    ck_assert_int_eq(result.status, 125);
    assert_contains(result.err, bad_programs[_i].message);
}
