#include "tests/support/test.h"
#include "traces/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static void write_through(const char *path, const char *text)
{
    struct output_file file;
    ck_assert_int_eq(output_file_open(&file, path), 0);
    fputs(text, file.stream);
    ck_assert_int_eq(output_file_commit(&file), 0);
}

TEST(a_file_gets_its_name_only_on_commit)
{
    struct output_file file;
    ck_assert_int_eq(output_file_open(&file, "out"), 0);
    fputs("new", file.stream);
    fflush(file.stream);
    ck_assert_str_eq(shell_ok("ls"), "");
    ck_assert_int_eq(output_file_commit(&file), 0);
    ck_assert_str_eq(shell_ok("ls -A; cat out"), "out\nnew");
    ck_assert_int_eq(output_file_commit(&file), 0);
}

TEST(discarding_leaves_the_earlier_file_and_no_litter)
{
    write_file("out", "old");
    struct output_file file;
    ck_assert_int_eq(output_file_open(&file, "out"), 0);
    fputs("new", file.stream);
    output_file_discard(&file);
    ck_assert_str_eq(shell_ok("ls -A; cat out"), "out\nold");
}

TEST(a_write_that_failed_fails_the_commit_with_its_cause)
{
    write_file("out", "old");
    struct output_file file;
    ck_assert_int_eq(output_file_open(&file, "out"), 0);
    static const char block[1 << 20];
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof block / 2, sizeof block / 2}), 0);
    fwrite(block, 1, sizeof block, file.stream);
    ck_assert_int_eq(output_file_commit(&file), -EFBIG);
    ck_assert_str_eq(shell_ok("ls -A; cat out"), "out\nold");
}

TEST(a_full_device_is_reported)
{
    struct output_file file;
    ck_assert_int_eq(output_file_open(&file, "/dev/full"), 0);
    fputs("text", file.stream);
    ck_assert_int_eq(output_file_commit(&file), -ENOSPC);
}

TEST(a_place_that_cannot_be_written_is_refused_at_open)
{
    shell_ok("mkdir folder; touch plain; ln -s loop loop");
    struct output_file file;
    ck_assert_int_eq(output_file_open(&file, "folder"), -EISDIR);
    ck_assert_int_eq(output_file_open(&file, "missing/out"), -ENOENT);
    ck_assert_int_eq(output_file_open(&file, "missing/"), -ENOENT);
    ck_assert_int_eq(output_file_open(&file, "plain/out"), -ENOTDIR);
    ck_assert_int_eq(output_file_open(&file, "loop"), -ELOOP);
    ck_assert_int_eq(output_file_open(&file, ""), -ENOENT);
    ck_assert_ptr_null(file.stream);
}

TEST(a_link_stays_and_its_target_is_written)
{
    shell_ok("mkdir a; echo old >a/target; ln -s target a/link; ln -s future a/dangling");
    write_through("a/link", "one");
    write_through("a/dangling", "two");
    ck_assert_str_eq(shell_ok("readlink a/link a/dangling; cat a/target a/future"), "target\nfuture\nonetwo");
}

TEST(a_replaced_file_keeps_its_permissions_and_a_new_one_follows_the_umask)
{
    shell_ok("touch old; chmod 640 old; touch reference");
    write_through("old", "text");
    write_through("new", "text");
    ck_assert_str_eq(shell_ok("stat -c %%a old"), "640\n");
    ck_assert_str_eq(shell_ok("stat -c %%a new"), shell_ok("stat -c %%a reference"));
}

TEST(a_fifo_and_a_device_are_written_in_place)
{
    shell_ok("mkfifo fifo");
    int32_t reader = open("fifo", O_RDONLY | O_NONBLOCK);
    write_through("fifo", "text");
    char text[8] = "";
    ck_assert_int_eq(read(reader, text, sizeof text), 4);
    ck_assert_str_eq(text, "text");
    write_through("/dev/null", "text");
    shell_ok("test -p fifo && test -c /dev/null");
}

TEST(a_dash_is_standard_output_and_stays_open)
{
    ck_assert_ptr_nonnull(freopen("captured", "a", stdout));
    fputs("one ", stdout);
    write_through("-", "two ");
    write_through("/dev/stdout", "three ");
    fputs("four", stdout);
    fflush(stdout);
    ck_assert_str_eq(read_file("captured"), "one two three four");
}
