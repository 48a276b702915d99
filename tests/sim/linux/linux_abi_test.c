// Guests must print what they print on the host's own Linux, or under qemu-user where the ABI shows.
#include "tests/sim/linux/guests.h"

#define OUTSIDE "mkdir outside && cd outside && ulimit -c 0 -s 8192 && set -o pipefail && "

static void assert_same(struct shell_result simulated, struct shell_result expected)
{
    ck_assert_str_eq(simulated.err, "");
    ck_assert_str_eq(simulated.out, expected.out);
    ck_assert_int_eq(simulated.status, expected.status);
}

static void compare_with_host(int32_t abi, const char *linking, const char *name, int32_t status)
{
    struct shell_result expected =
        shell(OUTSIDE GUESTS "/cases-x86_64 %s | cat", name); // cat waits for orphans
    ck_assert_int_eq(expected.status, status);
    assert_same(shell(UNTIMED " " GUESTS "/%s-%s %s", linking, abis[abi].name, name), expected);
}

#define AS_ON_THE_HOST(name)                                                                                 \
    TEST_EACH(name##_behave_as_on_the_host, ABI_COUNT)                                                       \
    {                                                                                                        \
        compare_with_host(_i, "cases", #name, 0);                                                            \
    }

AS_ON_THE_HOST(files)
AS_ON_THE_HOST(folders)
AS_ON_THE_HOST(pipes)
AS_ON_THE_HOST(polling)
AS_ON_THE_HOST(locks)
AS_ON_THE_HOST(mappings)
AS_ON_THE_HOST(mapped_files)
AS_ON_THE_HOST(threads)
AS_ON_THE_HOST(futexes)
AS_ON_THE_HOST(processes)
AS_ON_THE_HOST(exec)
AS_ON_THE_HOST(settings)
AS_ON_THE_HOST(signals)
AS_ON_THE_HOST(faults)
AS_ON_THE_HOST(timers)
AS_ON_THE_HOST(clocks)
AS_ON_THE_HOST(advice)
AS_ON_THE_HOST(forks)
AS_ON_THE_HOST(proc_files)
AS_ON_THE_HOST(thread_timers)
AS_ON_THE_HOST(exec_from_a_thread)
AS_ON_THE_HOST(orphans)
AS_ON_THE_HOST(open_names)
AS_ON_THE_HOST(signal_files)
AS_ON_THE_HOST(socket_pairs)
AS_ON_THE_HOST(inheriting_mutexes)

TEST_EACH(a_static_program_starts_and_spawns_itself, ABI_COUNT)
{
    compare_with_host(_i, "static", "exec", 0);
}

TEST_EACH(a_store_past_a_truncated_file_raises_sigbus, ABI_COUNT)
{
    compare_with_host(_i, "cases", "truncated_mapping", 135);
}

TEST_EACH(handlers_leave_every_register_as_it_was, ABI_COUNT)
{
    compare_with_host(_i, "cases", "registers_survive_handlers", 0);
}

TEST_EACH(a_handler_can_unwind_and_edit_its_frame, ABI_COUNT)
{
    struct shell_result expected =
        shell("%s " GUESTS "/cases-%s signal_frames", abis[_i].reference, abis[_i].name);
    assert_contains(expected.out, "caught = 1\ndone\n");
    assert_same(shell(UNTIMED " " GUESTS "/cases-%s signal_frames", abis[_i].name), expected);
    assert_same(shell(UNTIMED " " GUESTS "/static-%s signal_frames", abis[_i].name), expected);
}

TEST_EACH(exceptions_cross_libraries_threads_and_handlers, ABI_COUNT)
{
    // qemu-user 7.2 has no vDSO, so it cannot throw out of a handler on POWER.
    assert_same(shell(UNTIMED " " GUESTS "/exceptions-%s", abis[_i].name),
                shell(GUESTS "/exceptions-x86_64"));
}

TEST_EACH(a_terminal_is_read_and_set, ABI_COUNT)
{
    const char *output =
        shell_ok("echo typed | script -qec '" UNTIMED " " GUESTS "/cases-%s terminal; echo after' /dev/null",
                 abis[_i].name);
    assert_contains(output, "tcgetattr(0, &settings) = 2\r\n");
    assert_contains(output, "== 3 = 1\r\n");
    assert_contains(output, "sizeof text) = 6\ndone\nafter\r\n");
}
