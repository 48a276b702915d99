// Debian's own programs must give, while being sampled, the output and status that they give outside pmusim.
#include "tests/support/test.h"

static const struct {
    const char *name;
    const char *reference;
} architectures[] = {
    {"ppc64el", "qemu-ppc64le -L \"$root\""},
    {"amd64", "\"$root\"/lib64/ld-linux-x86-64.so.2 --library-path "
              "\"$root\"/lib/x86_64-linux-gnu:\"$root\"/usr/lib/x86_64-linux-gnu"},
};

#define ON_BOTH COUNT_OF(architectures)

// In a script, `run /bin/NAME ...` runs that program of the unpacked packages.
static struct shell_result run_script(const char *folder, const char *architecture, const char *runner,
                                      const char *script)
{
    return shell("mkdir %s && cd %s && seq 3000 >numbers && root=$BUILD/debian/%s &&"
                 "run() { %s \"$root$1\" \"${@:2}\"; } && %s",
                 folder, folder, architecture, runner, script);
}

static void compare(int32_t architecture, int32_t reference, const char *script, const char *part,
                    int32_t status)
{
    shell_ok("\"$SOURCE\"/tests/conformance/debian-programs.sh \"$BUILD\"/debian");
    struct shell_result expected =
        run_script("outside", architectures[reference].name, architectures[reference].reference, script);
    assert_contains(expected.out, part);
    ck_assert_int_eq(expected.status, status);
    struct shell_result sampled = run_script("inside", architectures[architecture].name,
                                             "pmusim record -o ../perf.data --sysroot \"$root\" --", script);
    ck_assert_msg(sampled.status == status, "status %d: %s", sampled.status, sampled.err);
    ck_assert_str_eq(sampled.out, expected.out);
    ck_assert_msg(!strstr(sampled.err, "warning"), "%s", sampled.err);
    assert_contains(shell_ok("perf script -i perf.data -F ip,dso | grep -m1 libc.so.6"),
                    architectures[architecture].name);
}

TEST_EACH(compressors_give_the_same_bytes, ON_BOTH)
{
    compare(_i, _i,
            "run /bin/gzip -n numbers; run /bin/gzip -d <numbers.gz >numbers; run /bin/bzip2 -1k numbers;"
            "run /usr/bin/xz -0 -T2 -k numbers; cksum numbers*; run /usr/bin/xz -dc numbers.xz | tail -1",
            "\n3000\n", 0);
}

TEST_EACH(lua_runs_coroutines_and_floating_point, ON_BOTH)
{
    compare(_i, _i,
            "run /usr/bin/lua5.4 -e 'local roots = coroutine.wrap(function()"
            "  for n in io.lines(\"numbers\") do coroutine.yield(math.sqrt(n)) end end)"
            "local sum = 0 for _ = 1, 1000 do sum = sum + roots() end print(sum, pcall(error, \"x\")) "
            "os.exit(4)'",
            "21097.45588", 4);
}

TEST_EACH(perl_loads_modules_forks_and_takes_signals, ON_BOTH)
{
    compare(_i, _i,
            "run /usr/bin/perl -I \"$root\"/usr/lib/*/perl-base -e 'use List::Util \"sum\"; $SIG{USR1} = sub "
            "{ print \"caught\\n\" };"
            "open(my $child, \"-|\") or do { print \"$_\\n\" for grep /^(1+)$/, 1..200; exit 3 };"
            "print sum(<$child>), \"\\n\"; close $child; kill USR1 => $$; exit $? >> 8'",
            "123\ncaught\n", 3);
}

TEST_EACH(sqlite_keeps_a_database, ON_BOTH)
{
    compare(_i, _i,
            "run /usr/bin/sqlite3 -init /dev/null db 'pragma journal_mode = wal; create table t(n integer "
            "primary key);"
            "insert into t select value from generate_series(1, 500)' &&"
            "run /usr/bin/sqlite3 -init /dev/null db 'select sum(n), avg(n) from t; select * from missing'",
            "125250|250.5\n", 1);
}

// qemu-user cannot follow an exec by itself, so the amd64 build is the reference for both.
TEST_EACH(busybox_runs_shell_pipelines, ON_BOTH)
{
    compare(
        _i, 1,
        "cp \"$root\"/bin/busybox . && run /bin/busybox sh -c '"
        "./busybox head -300 numbers | ./busybox sort -r | ./busybox awk \"{ s += \\$1 } END { print s }\";"
        "./busybox yes | ./busybox head -1; ./busybox mkdir -p a/b; echo $(echo nested) >a/b/c; cd a/b; cd "
        "../..;"
        "./busybox tar c a | ./busybox tar t; ./busybox sleep 0.01 & wait $!; exit 5'",
        "45150\ny\n", 5);
}
