// How the POWER driver programs and reads the counters.
#include "tests/sim/driver/bench.h"
#include "tests/support/test.h"

#include <errno.h>
#include <stdlib.h>

#define FIELD(event, name) driver_event_get(bench->driver, event, DRIVER_FIELD_##name)
#define RAW(code, ...) ATTR(.type = PERF_TYPE_RAW, .config = code, __VA_ARGS__)
#define EBB (UINT64_C(1) << 63)

static const struct {
    uint32_t pvr;
    const char *name;
    uint64_t cycles;
} chips[] = {
    {PVR_970, "PPC970/FX/MP", 0x7}, {PVR_POWER5P, "POWER5+/++", 0xf},  {PVR_POWER6, "POWER6", 0x1e},
    {PVR_POWER7, "POWER7", 0x1e},   {PVR_POWER7P, "POWER7", 0x1e},     {PVR_POWER8, "POWER8", 0x1e},
    {PVR_POWER9, "POWER9", 0x1e},   {PVR_POWER10, "POWER10", 0x600f4},
};

TEST_EACH(each_chip_is_found_by_its_pvr_and_samples_cycles, COUNT_OF(chips))
{
    struct bench *bench = bench_boot(.pvr = chips[_i].pvr);
    assert_contains(bench->log, chips[_i].name);
    struct driver_event *event =
        bench_start(bench, ATTR(.sample_period = 1000, .sample_type = PERF_SAMPLE_IP));
    ck_assert_uint_eq(FIELD(event, CODE), chips[_i].cycles);
    uint64_t *counter = &bench->registers[PMC1 - 1 + FIELD(event, COUNTER)];
    ck_assert_uint_eq(*counter, OVERFLOWED - 1000);

    *counter = OVERFLOWED + 7;
    ck_assert_int_eq(driver_interrupt(bench->driver, &AT(.ip = 0x1234), NULL), 0);
    ck_assert_int_eq(bench->samples, 1);
    ck_assert_ptr_eq(bench->cookie, bench);
    ck_assert_uint_eq(bench->sample.ip, 0x1234);
    ck_assert_uint_eq(bench->sample.period, 1000);
    ck_assert_uint_eq(FIELD(event, COUNT), 1007);
    ck_assert_uint_eq(*counter, OVERFLOWED - 993);
    bench_free(bench);
}
END_TEST

// From real machines, inside the interrupt.
static const struct {
    uint32_t pvr;
    uint64_t mmcr0, mmcr1, mmcra;
} dumps[] = {
    {PVR_POWER9, 0x82008090, 0x1e000000, 0x80000000000},
    {PVR_POWER7P, 0x82008080, 0x1e000000, 0x60000000},
};

TEST_EACH(cycles_are_programmed_as_on_real_machines, COUNT_OF(dumps))
{
    const uint64_t freeze = 0x80000000, alert_armed = 0x04000000, alert_occurred = 0x80;
    struct bench *bench = bench_boot(.pvr = dumps[_i].pvr);
    bench_start(bench, ATTR(.sample_period = 1000));
    ck_assert_uint_eq(bench->registers[MMCR0] ^ (freeze | alert_armed | alert_occurred), dumps[_i].mmcr0);
    ck_assert_uint_eq(bench->registers[MMCR1], dumps[_i].mmcr1);
    ck_assert_uint_eq(bench->registers[MMCRA], dumps[_i].mmcra);
    bench_free(bench);
}
END_TEST

TEST(a_partition_freezes_its_kernel_and_the_hypervisor_apart)
{
    struct bench *bench = bench_boot(.pvr = PVR_POWER8);
    bench_start(bench, RAW(0x1001e, .exclude_kernel = 1));
    bench_start(bench, RAW(0x200f4, .exclude_hv = 1));
    ck_assert_uint_eq(bench->registers[MMCR2], UINT64_C(1) << 63 | UINT64_C(1) << (57 - 9));
    bench_free(bench);
}
END_TEST

TEST(limited_counters_are_read_straight_after_the_write_to_mmcr0)
{
    struct bench *bench = bench_boot(.pvr = PVR_POWER6);
    bench->registers[PMC5] = 0xfffffff0;
    bench->registers[PMC6] = 500;
    struct driver_event *instructions = bench_start(bench, RAW(0x500009, ));
    struct driver_event *cycles = bench_start(bench, RAW(0x600005, ));
    bench->registers[PMC5] = 0x20;
    bench->registers[PMC6] = 1277;
    bench->accesses[0] = '\0';
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_DISABLE);
    assert_contains(bench->accesses, "MMCR0=82000000 PMC5 PMC6 ");
    ck_assert_uint_eq(FIELD(instructions, COUNT), 0x30);
    ck_assert_uint_eq(FIELD(cycles, COUNT), 777);
    bench_free(bench);
}
END_TEST

TEST(disabling_nests)
{
    struct bench *bench = bench_boot(.pvr = PVR_POWER8);
    bench_start(bench, ATTR());
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_DISABLE);
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_DISABLE);
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_ENABLE);
    ck_assert(bench->registers[MMCR0] >> 31);
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_ENABLE);
    ck_assert(!(bench->registers[MMCR0] >> 31));
    bench_free(bench);
}
END_TEST

TEST(only_the_enabled_and_living_members_of_a_group_constrain_it)
{
    struct bench *bench = bench_boot(.pvr = PVR_POWER8);
    struct driver_event *leader = bench_create(bench, ATTR(), NULL);
    struct driver_event *sibling = bench_create(bench, RAW(0x400f6, ), leader);
    ck_assert_int_eq(bench_try(bench, RAW(0x401e0, ), leader), EINVAL); // both need PMC4
    driver_event_set(bench->driver, sibling, DRIVER_FIELD_STATE, DRIVER_STATE_OFF);
    driver_event_destroy(bench->driver, bench_create(bench, RAW(0x401e0, ), leader));
    ck_assert_int_eq(bench_try(bench, RAW(0x401e0, ), leader), 0);
    bench_free(bench);
}
END_TEST

TEST(a_transaction_that_does_not_fit_is_refused_at_commit)
{
    struct bench *bench = bench_boot(.pvr = PVR_POWER8);
    bench_start(bench, RAW(0x400f6, ));
    struct driver_event *event = bench_create(bench, RAW(0x401e0, ), NULL);
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_START_ADD_TXN);
    ck_assert_int_eq(driver_event_call(bench->driver, event, DRIVER_EVENT_ADD, DRIVER_FLAG_START), 0);
    ck_assert_int_eq(driver_pmu_call(bench->driver, 0, DRIVER_PMU_COMMIT_TXN), EAGAIN);
    driver_event_call(bench->driver, event, DRIVER_EVENT_DEL, 0);
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_CANCEL_TXN);
    ck_assert_uint_eq(bench->registers[MMCR1] & 0xff, 0xf6);
    ck_assert(!(bench->registers[MMCR0] >> 31));
    bench_free(bench);
}
END_TEST

TEST(what_a_chip_lacks_is_refused)
{
    struct bench *bench = bench_boot(.pvr = PVR_POWER7);
    struct perf_event_attr branches =
        ATTR(.sample_type = PERF_SAMPLE_BRANCH_STACK, .branch_sample_type = PERF_SAMPLE_BRANCH_ANY);
    ck_assert_int_eq(bench_try(bench, branches, NULL), EOPNOTSUPP);
    ck_assert_int_eq(bench_try(bench, ATTR(.type = PERF_TYPE_TRACEPOINT), NULL), ENOENT);
    struct perf_event_attr mmcr0 = ATTR(.sample_type = PERF_SAMPLE_REGS_INTR, .sample_regs_intr = 1ULL << 45);
    ck_assert_int_eq(bench_try(bench, mmcr0, NULL), EINVAL);
    bench_free(bench);
}
END_TEST

TEST(an_unknown_pvr_does_not_boot)
{
    struct driver *driver = driver_load(driver_kind_for(ARCH_POWER), NULL, NULL);
    ck_assert_int_eq(
        driver_boot(driver, &(struct driver_machine){.pvr = 0x12340000}, &(struct driver_host){0}), -1);
    assert_contains(failure(), "PVR 0x12340000");
    driver_unload(driver);
}
END_TEST

TEST(an_overflow_found_on_enabling_asks_once_for_the_handler)
{
    struct bench *bench = bench_boot(.pvr = PVR_POWER9);
    bench_start(bench, ATTR(.sample_period = 1000));
    ck_assert(!driver_take_pending_interrupt(bench->driver));
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_DISABLE);
    bench->registers[PMC1] = OVERFLOWED;
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_ENABLE);
    ck_assert(driver_take_pending_interrupt(bench->driver));
    ck_assert(!driver_take_pending_interrupt(bench->driver));
    bench_free(bench);
}
END_TEST

TEST(a_throttled_event_stops_until_it_is_started_with_a_new_period)
{
    struct bench *bench = bench_boot(.pvr = PVR_POWER9);
    struct driver_event *event = bench_start(bench, ATTR(.sample_period = 1000));
    ck_assert_uint_eq(FIELD(event, USER_INDEX), 1);
    bench->throttle = true;
    bench_overflow(bench, event, AT(), NULL);
    ck_assert_uint_eq(bench->registers[PMC1], 0);
    ck_assert_uint_eq(FIELD(event, USER_INDEX), 0);
    driver_event_set(bench->driver, event, DRIVER_FIELD_PERIOD_LEFT, 50);
    driver_event_call(bench->driver, event, DRIVER_EVENT_START, DRIVER_FLAG_RELOAD);
    ck_assert_uint_eq(bench->registers[PMC1], OVERFLOWED - 50);
    bench_free(bench);
}
END_TEST

TEST(a_task_switch_clears_the_bhrb_only_while_an_event_uses_it)
{
    struct bench *bench = bench_boot(.pvr = PVR_POWER8);
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_SCHED_IN);
    ck_assert_int_eq(bench->bhrb_clears, 0);
    struct driver_event *event = bench_start(
        bench, ATTR(.sample_type = PERF_SAMPLE_BRANCH_STACK, .branch_sample_type = PERF_SAMPLE_BRANCH_ANY));
    ck_assert_int_eq(bench->bhrb_clears, 1);
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_SCHED_OUT);
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_SCHED_IN);
    ck_assert_int_eq(bench->bhrb_clears, 2);
    driver_event_call(bench->driver, event, DRIVER_EVENT_DEL, 0);
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_SCHED_IN);
    ck_assert_int_eq(bench->bhrb_clears, 2);
    bench_free(bench);
}
END_TEST

TEST_EACH(only_power8e_spins_pmc6_to_restore_a_tasks_alert, 2)
{
    struct bench *bench = bench_boot(.pvr = _i ? PVR_POWER8E : PVR_POWER8);
    bench_start(bench, RAW(EBB | 0x1001e, .pinned = 1, .exclusive = 1));
    ck_assert_uint_eq(bench->registers[MMCR0] & 0x3c0000, 0x380000); // BHRBA, EBE and PMCC
    bench->registers[MMCR0] |= 0x80;
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_DISABLE);
    *driver_task_bescr(bench->driver, bench->task) = EBB;
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_ENABLE);
    ck_assert_int_eq(strstr(bench->accesses, "PMC6=7ffffffe") != NULL, _i);
    ck_assert(bench->registers[MMCR0] & 0x80);
    bench_free(bench);
}
END_TEST

TEST(an_interrupt_without_a_cause_is_logged_as_an_error_and_a_bug_as_a_warning)
{
    struct bench *bench = bench_boot(.pvr = PVR_POWER8);
    bench_start(bench, ATTR());
    driver_interrupt(bench->driver, &AT(.interrupts_off = true), NULL);
    ck_assert_ptr_null(strstr(bench->log, "find PMC"));
    driver_interrupt(bench->driver, &AT(), NULL);
    assert_contains(bench->log, "\n2 Can't find PMC");
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_START_READ_TXN);
    driver_pmu_call(bench->driver, 0, DRIVER_PMU_START_READ_TXN);
    assert_contains(bench->log, "\n3 WARNING at arch/powerpc/perf/core-book3s.c:");
    bench_free(bench);
}
END_TEST

TEST(loaded_copies_share_nothing)
{
    struct bench *benches[COUNT_OF(chips)];
    for (int32_t round = 0; round < 2; round++) {
        for (int32_t i = 0; i < COUNT_OF(chips); i++)
            benches[i] = bench_boot(.pvr = chips[i].pvr);
        for (int32_t i = 0; i < COUNT_OF(chips); i++) {
            struct bench *bench = benches[i];
            ck_assert_uint_eq(FIELD(bench_start(bench, ATTR()), CODE), chips[i].cycles);
            bench_free(bench);
        }
    }
}
END_TEST

TEST(names_come_from_sysfs_and_from_perfs_tables)
{
    struct bench *bench = bench_boot(.pvr = PVR_POWER9);
    size_t count = 0;
    ck_assert_uint_eq(driver_pmus(bench->driver, &count)->type, PERF_TYPE_RAW);
    ck_assert_uint_eq(count, 1);
    ck_assert_str_eq(bench_attribute(bench, "cpu", "events", "cpu-cycles"), "event=0x1e");
    ck_assert_str_eq(bench_attribute(bench, "cpu", "format", "mark"), "config:8");
    ck_assert_str_eq(bench_attribute(bench, "cpu", "caps", "pmu_name"), "POWER9");

    const struct driver_named_event *event = driver_named_events(bench->driver, &count);
    const char *in_tree =
        shell_ok("cat $BUILD/sim/driver/linux/tools/perf/pmu-events/arch/powerpc/power9/*.json |"
                 "grep -c EventCode");
    ck_assert_uint_eq(count, strtoul(in_tree, NULL, 10));
    while (strcmp(event->name, "PM_RUN_INST_CMPL") < 0)
        event++;
    ck_assert_uint_eq(event->code, 0x400fa);
    assert_contains(event->description, "Instructions");
    bench_free(bench);

    bench = bench_boot(.pvr = PVR_POWER7);
    ck_assert_ptr_nonnull(driver_named_events(bench->driver, &count));
    ck_assert_uint_eq(count, 0);
    ck_assert_str_eq(bench_attribute(bench, "cpu", "events", "PM_BR_MPRED"), "event=0x400f6");
    bench_free(bench);
}
END_TEST
