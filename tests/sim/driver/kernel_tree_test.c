// Drivers built at run time from a tree of the user's. Most tests take IBS, which compiles faster.
#include "tests/sim/driver/bench.h"
#include "tests/support/test.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_TREE BUILD_DIR "/sim/driver/linux"
#define IBS_SOURCE "tree/arch/x86/events/amd/ibs.c"
#define ZEN3 ((struct driver_machine){.family = 0x19, .model = 1, .ibs_capabilities = 0x3ff})
#define OP(...) ATTR(.type = driver_pmus(bench->driver, &(size_t){0})[1].type, __VA_ARGS__)

// Makes `tree`, in which only the drivers' folders are copies, and an empty cache.
static void copy_tree(void)
{
    shell_ok("from=" DEFAULT_TREE "; mkdir -p tree/arch/{powerpc,x86} &&"
             "ln -s $from/{Makefile,include,tools} tree &&"
             "ln -s $from/arch/powerpc/{include,lib} tree/arch/powerpc &&"
             "cp -r $from/arch/powerpc/perf tree/arch/powerpc && cp -r $from/arch/x86/* tree/arch/x86");
    setenv("XDG_CACHE_HOME", "cache", 1);
}

static int32_t modules_in_cache(void)
{
    return shell("exit $(find cache -name module.so | wc -l)").status;
}

static bool has_stock_hash(const char *kernel)
{
    struct driver *stock = driver_load(driver_kind_for(ARCH_X86), NULL, NULL);
    struct driver *driver = driver_load(driver_kind_for(ARCH_X86), kernel, NULL);
    ck_assert_msg(stock && driver, "%.2000s", failure());
    ck_assert_uint_eq(strlen(driver_source_hash(driver)), 64);
    bool same = strcmp(driver_source_hash(driver), driver_source_hash(stock)) == 0;
    driver_unload(driver);
    driver_unload(stock);
    return same;
}

TEST(a_tree_is_built_once_and_again_when_a_header_changes)
{
    copy_tree();
    pid_t rival = fork();
    if (rival == 0)
        _exit(driver_load(driver_kind_for(ARCH_X86), "tree", NULL) == NULL);
    ck_assert(has_stock_hash("tree"));
    int32_t status = -1;
    waitpid(rival, &status, 0);
    ck_assert_int_eq(status, 0);

    shell_ok("mv tree \"my tree's copy\"");
    ck_assert(has_stock_hash("my tree's copy"));
    ck_assert_int_eq(modules_in_cache(), 1);

    shell_ok("tar chf flat.tar -C my* Makefile arch/x86 include");
    ck_assert(has_stock_hash("flat.tar"));
    ck_assert_int_eq(modules_in_cache(), 1);

    shell_ok("echo >> my*/arch/x86/include/asm/amd-ibs.h");
    ck_assert(!has_stock_hash("my tree's copy"));
    ck_assert_int_eq(modules_in_cache(), 2);
}
END_TEST

TEST(a_damaged_cache_is_built_again)
{
    copy_tree();
    shell_ok("tar chf tree.tar -C tree Makefile arch/x86 include");
    ck_assert(has_stock_hash("tree.tar"));
    shell_ok("truncate -s 5000 cache/pmusim/ibs-*/*/module.so && truncate -s 0 "
             "cache/pmusim/tree-*/arch/x86/events/amd/ibs.c");
    ck_assert(has_stock_hash("tree.tar"));
    ck_assert_int_eq(modules_in_cache(), 1);
}
END_TEST

TEST(what_the_shim_lacks_is_reported_and_can_be_added)
{
    copy_tree();
    shell_ok("sed -i 's/^\\tibs_caps = caps;/ibs_caps = caps; greet();/' " IBS_SOURCE);
    ck_assert_ptr_null(driver_load(driver_kind_for(ARCH_X86), "tree", NULL));
    assert_contains(failure(), "implicit declaration of function 'greet'");
    assert_contains(failure(), "arch/x86/events/amd/ibs.c:");
    assert_contains(failure(), "6.1, 6.12");
    ck_assert_int_eq(modules_in_cache(), 0);

    write_file("extra.h", "#include \"my word.h\"\n#define greet() pr_debug(WORD \"\\n\")\n");
    for (int32_t i = 0; i < 2; i++) {
        write_file("my word.h", i ? "#define WORD \"again\"\n" : "#define WORD \"hello\"\n");
        struct bench *bench = bench_boot_tree(ZEN3, "tree", "extra.h");
        assert_contains(bench->log, i ? "0 again\n" : "0 hello\n");
        bench_free(bench);
    }
}
END_TEST

TEST(what_is_not_a_linux_tree_is_refused)
{
    setenv("XDG_CACHE_HOME", "cache", 1);
    shell_ok("mkdir empty && echo text > notes && tar czf other.tar.gz notes && head -c 60 other.tar.gz > "
             "cut.tgz");
    const char *const cases[][2] = {
        {"absent", "No such file"},
        {"empty", "not the top of a Linux source tree"},
        {"other.tar.gz", "holds no Linux"},
        {"cut.tgz", "unexpected end of file"},
    };
    for (int32_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_ptr_null(driver_load(driver_kind_for(ARCH_POWER), cases[i][0], NULL));
        assert_contains(failure(), cases[i][0]);
        assert_contains(failure(), cases[i][1]);
    }
}
END_TEST

TEST(a_patch_may_add_a_file_use_common_helpers_and_mend_kernel_branch_targets)
{
    copy_tree();
    shell_ok(
        "cp $SOURCE/tests/sim/driver/patches/helpers.c tree/arch/powerpc/perf && cd tree/arch/powerpc/perf &&"
        "echo 'obj-y += helpers.o' >> Makefile &&"
        "sed -i 's/return branch_target(&instr)/& - (u64)\\&instr + addr/' core-book3s.c");
    struct bench *bench = bench_boot_tree((struct driver_machine){.pvr = PVR_POWER8}, "tree", NULL);
    assert_contains(bench->log, "0 field 0xb, 0x500\n0 relative 1, conditional 0, unreadable -14, flags 0\n");
    assert_contains(bench->log, "3 WARNING at arch/powerpc/perf/helpers.c:");
    assert_contains(bench->log, "round 0\n");
    ck_assert_ptr_null(strstr(bench->log, "round 1"));
    size_t count = 0;
    driver_named_events(bench->driver, &count);
    ck_assert_uint_gt(count, 900);

    struct driver_event *event =
        bench_start(bench, ATTR(.sample_period = 1000, .sample_type = PERF_SAMPLE_BRANCH_STACK,
                                .branch_sample_type = PERF_SAMPLE_BRANCH_ANY));
    bench_store(bench, KERNEL_BASE, 0x48000040, 4); // b .+64
    bench->bhrb[0] = KERNEL_BASE;
    bench_overflow(bench, event, AT(), NULL);
    ck_assert_uint_eq(bench->branches[0].to, KERNEL_BASE + 64);
    bench_free(bench);
}
END_TEST

static const char *const accidents[] = {
    "crashed on a bad address in store_to_null (arch/x86/events/amd/accidents.c:",
    "crashed on a bad address in call_null (",
    "crashed on a bad address in clear_null (",
    "crashed on a bad address in recurse (",
    "divided by zero in divide (",
    "hit BUG_ON(zero == 0) in assert_nonzero (",
    "loops without end in spin (",
    "loops without end in wait_for_change (",
    "loops without end in poll_register (",
    "overran a buffer on its stack in overrun (",
};

static struct driver_event *doomed;

static void read_doomed(struct bench *bench)
{
    ck_assert_int_eq(driver_event_call(bench->driver, doomed, DRIVER_EVENT_READ, 0), -1);
}

TEST(a_driver_that_crashes_or_hangs_fails_by_name_and_the_next_one_works)
{
    copy_tree();
    shell_ok("cp $SOURCE/tests/sim/driver/patches/accidents.c tree/arch/x86/events/amd &&"
             "echo 'obj-y += accidents.o' >> tree/arch/x86/events/amd/Makefile &&"
             "sed -i '/^static void perf_ibs_read/s/{ }/{ void accident(u64); accident(event->attr.config1); "
             "}/' " IBS_SOURCE);
    for (int32_t i = 0; i < COUNT_OF(accidents); i++) {
        struct bench *bench = bench_boot_tree(ZEN3, "tree", NULL);
        doomed = bench_start(bench, OP(.sample_period = 4096, .config1 = i));
        if (i % 2) {
            read_doomed(bench);
        } else { // from inside the handler
            bench->on_sample = read_doomed;
            bench->registers[OP_CTL] |= 1 << 18;
            ck_assert_int_eq(driver_interrupt(bench->driver, &AT(), NULL), -1);
        }
        assert_contains(failure(), accidents[i]);
        if (!strstr(accidents[i], "recurse") && !strstr(accidents[i], "overrun"))
            assert_contains(failure(), "called from accident, called from perf_ibs_read");

        fail("something else");
        bench->accesses[0] = '\0';
        ck_assert_int_eq(driver_event_call(bench->driver, doomed, DRIVER_EVENT_DEL, 0), -1);
        ck_assert_str_eq(bench->accesses, "");
        assert_contains(failure(), accidents[i]);
        ck_assert(driver_failed(bench->driver));
        bench_free(bench);
    }
}
END_TEST

static void crash(struct bench *bench)
{
    *(volatile uint64_t *)(bench->registers[0] + 8) = 1;
}

TEST(a_crash_of_the_hosts_is_not_blamed_on_the_driver)
{
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, _exit);
        struct bench *bench = bench_boot(.pvr = PVR_POWER8);
        bench->on_sample = crash;
        bench_overflow(bench, bench_start(bench, ATTR(.sample_period = 1000)), AT(), NULL);
        _exit(0);
    }
    int32_t status = 0;
    waitpid(child, &status, 0);
    ck_assert_int_eq(WEXITSTATUS(status), SIGSEGV);
}
END_TEST

TEST(linux_6_1_runs_from_its_tarball_with_its_own_faults)
{
    setenv("XDG_CACHE_HOME", BUILD_DIR "/test-cache", 1);
    for (int32_t old = 0; old < 2; old++) {
        // A user address whose sampled privilege is wrong.
        struct bench *bench =
            bench_boot_tree((struct driver_machine){.pvr = PVR_POWER10}, old ? LINUX_6_1 : NULL, NULL);
        assert_contains(driver_version(bench->driver), old ? "6.1." : "6.12.");
        struct driver_event *event =
            bench_start(bench, ATTR(.sample_period = 1000, .branch_sample_type = PERF_SAMPLE_BRANCH_ANY,
                                    .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK));
        driver_pmu_call(bench->driver, 0, DRIVER_PMU_SCHED_IN);
        ck_assert_int_eq(bench->bhrb_clears, 2);
        bench->registers[SIAR] = USER_BASE;
        bench->bhrb[0] = USER_BASE;
        bench_overflow(
            bench, event,
            AT(.privilege = DRIVER_KERNEL, .lr = KERNEL_BASE, .gpr[1] = KERNEL_BASE + KERNEL_STACK_OFFSET),
            NULL);
        ck_assert_uint_eq(bench->sample.misc, old ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
        ck_assert_uint_eq(bench->sample.branch_count, 1);
        assert_chain(bench, PERF_CONTEXT_KERNEL, USER_BASE, KERNEL_BASE);
        bench_free(bench);

        // A period of 2^20, given in the config.
        bench = bench_boot_tree(ZEN3, old ? LINUX_6_1 : NULL, NULL);
        bench_start(bench, OP(.config = 1 << 20,
                              .sample_type = PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW));
        bench->registers[OP_CTL] |= 1 << 18;
        bench->registers[OP_DATA3] = 0xc60002;
        driver_interrupt(bench->driver, &AT(.ip = USER_BASE), NULL);
        ck_assert_uint_eq(bench->sample.period, old ? 16 << 20 : 1 << 20);
        ck_assert_uint_eq(bench->sample.data_source, old ? 0x29080144 : 0x229080144);
        ck_assert_uint_eq(bench->sample.raw_size, 68);
        assert_chain(bench, PERF_CONTEXT_USER, USER_BASE);
        bench_free(bench);
    }
}
END_TEST
