#include "tests/sim/driver/bench.h"
#include "tests/support/test.h"

#include <errno.h>

#define ZEN2 .family = 0x17, .model = 0x31, .ibs_capabilities = 0x3ff
#define ZEN3 .family = 0x19, .model = 0x01, .ibs_capabilities = 0x3ff
#define ZEN4 .family = 0x19, .model = 0x11, .ibs_capabilities = 0xbff
#define BIT(number) (UINT64_C(1) << (number))
#define OP_VALID BIT(18)
#define COUNT_OPS BIT(19)
#define FETCH_VALID BIT(49)

static uint32_t type_of(struct bench *bench, const char *name)
{
    size_t count = 0;
    const struct driver_pmu *pmus = driver_pmus(bench->driver, &count);
    ck_assert_uint_eq(count, 2);
    return pmus[strcmp(pmus[0].name, name) != 0].type;
}

#define OP(...) ATTR(.type = type_of(bench, "ibs_op"), __VA_ARGS__)
#define FETCH(...) ATTR(.type = type_of(bench, "ibs_fetch"), __VA_ARGS__)

TEST(an_op_sample_from_a_real_machine_comes_through_whole)
{
    const uint64_t real[] = {0x0000009e009e8968, 0x000056016b2ea73d, 0xb0002,           2,
                             0xc60002,           0x00007f133c319ce0, 0x0000000270485ce0};
    struct bench *bench = bench_boot(ZEN2);
    bench_start(bench, OP(.config = COUNT_OPS, .sample_period = 10000001,
                          .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_RAW | PERF_SAMPLE_ADDR |
                                         PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_SRC));
    ck_assert_uint_eq(bench->registers[OP_CTL], (uint32_t)real[0] & ~OP_VALID);
    memcpy(&bench->registers[OP_CTL], real, sizeof real);
    ck_assert_int_eq(driver_interrupt(bench->driver, &AT(.ip = 0x1000, .privilege = DRIVER_KERNEL), NULL), 0);

    ck_assert_uint_eq(bench->sample.ip, real[1]);
    ck_assert_uint_eq(bench->sample.misc, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP);
    ck_assert_uint_eq(bench->sample.period, 10000000);
    ck_assert_uint_eq(bench->sample.data_address, real[5]);
    ck_assert_uint_eq(bench->sample.physical_address, real[6]);
    ck_assert_uint_eq(bench->sample.data_source, 0x229080144);
    ck_assert_uint_eq(bench->sample.raw_size, 68);
    ck_assert_mem_eq(bench->raw, &(uint32_t){0x3ff}, 4);
    ck_assert_mem_eq(bench->raw + 4, real, sizeof real);
    ck_assert_uint_eq(bench->registers[OP_CTL], 0x0000001e009a8968); // re-armed, with the random bits
    bench_free(bench);
}
END_TEST

TEST(an_invalid_address_gives_the_interrupted_one_and_a_stray_nmi_is_not_claimed)
{
    struct bench *bench = bench_boot(ZEN4);
    bench_start(bench, OP(.sample_period = 4096, .sample_type = PERF_SAMPLE_IP));
    ck_assert_int_eq(driver_interrupt(bench->driver, &AT(), NULL), ENOENT);
    bench->registers[OP_CTL] |= OP_VALID;
    bench->registers[OP_DATA] = BIT(38);
    driver_interrupt(bench->driver, &AT(.ip = 0x1000), NULL);
    ck_assert_uint_eq(bench->sample.ip, 0x1000);
    ck_assert_uint_eq(bench->sample.misc, PERF_RECORD_MISC_USER);
    bench_free(bench);
}
END_TEST

TEST_EACH(zen2_rearms_fetch_with_an_edge_and_zen3_drops_address_zero, 2)
{
    struct bench *bench = _i ? bench_boot(ZEN3) : bench_boot(ZEN2);
    bench_start(bench, FETCH(.sample_period = 4096, .sample_type = PERF_SAMPLE_RAW));
    ck_assert_int_eq(strstr(bench->accesses, "IbsFetchCtl=100 IbsFetchCtl=1000000000100 ") != NULL, !_i);
    bench->registers[FETCH_CTL] |= FETCH_VALID | 0x100 << 16;
    driver_interrupt(bench->driver, &AT(), NULL);
    ck_assert_uint_eq(bench->sample.raw_size, _i ? 0 : 36);
    bench_free(bench);
}
END_TEST

TEST(precise_cycles_become_an_op_event)
{
    struct bench *bench = bench_boot(ZEN3);
    struct perf_event_attr attr =
        ATTR(.type = PERF_TYPE_RAW, .config = 0xc1, .precise_ip = 1, .sample_period = 4096);
    struct driver_event *event = NULL;
    ck_assert_int_eq(driver_event_create(bench->driver, &attr, sizeof attr, NULL, NULL, NULL, &event), 0);
    ck_assert_uint_eq(attr.type, type_of(bench, "ibs_op"));
    ck_assert_uint_eq(attr.config, COUNT_OPS);
    ck_assert_uint_eq(driver_event_get(bench->driver, event, DRIVER_FIELD_PMU), 1);
    ck_assert_int_eq(bench_try(bench, ATTR(.precise_ip = 2, .sample_period = 4096), NULL), 0);
    ck_assert_int_eq(bench_try(bench, ATTR(.precise_ip = 3, .sample_period = 4096), NULL), EOPNOTSUPP);
    ck_assert_int_eq(bench_try(bench, ATTR(.sample_period = 4096), NULL), ENOENT);
    bench_free(bench);
}
END_TEST

TEST(exclusion_branch_stacks_and_twins_are_refused)
{
    struct bench *bench = bench_boot(ZEN3);
    ck_assert_int_eq(bench_try(bench, OP(.sample_period = 4096, .exclude_kernel = 1), NULL), EINVAL);
    ck_assert_int_eq(
        bench_try(bench, OP(.sample_period = 4096, .sample_type = PERF_SAMPLE_BRANCH_STACK), NULL),
        EOPNOTSUPP);
    struct driver_event *leader = bench_create(bench, OP(.sample_period = 4096), NULL);
    ck_assert_int_eq(bench_try(bench, OP(.sample_period = 4096), leader), EINVAL);
    ck_assert_int_eq(bench_try(bench, FETCH(.sample_period = 4096), leader), 0);
    bench_free(bench);
}
END_TEST

TEST_EACH(only_zen4_offers_l3missonly, 2)
{
    struct bench *bench = _i ? bench_boot(ZEN4) : bench_boot(ZEN3);
    ck_assert_int_eq(bench_try(bench, OP(.sample_period = 4096, .config = BIT(16)), NULL), _i ? 0 : EINVAL);
    ck_assert_str_eq(bench_attribute(bench, "ibs_op", "format", "l3missonly"), _i ? "config:16" : "(none)");
    ck_assert_str_eq(bench_attribute(bench, "ibs_op", "caps", "zen4_ibs_extensions"), _i ? "1" : "(none)");
    ck_assert_str_eq(bench_attribute(bench, "ibs_fetch", "format", "rand_en"), "config:57");
    bench_free(bench);
}
END_TEST

TEST(the_chain_follows_frame_pointers_from_the_interrupt_and_registers_come_in_perfs_order)
{
    const uint64_t rbx_rcx_and_ip = 0x106, frame = KERNEL_BASE + KERNEL_STACK_OFFSET;
    struct bench *bench = bench_boot(ZEN3);
    bench_start(bench, OP(.sample_period = 4096, .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_INTR,
                          .sample_regs_intr = rbx_rcx_and_ip));
    bench_store(bench, frame, USER_BASE, 8);
    bench_store(bench, frame + 8, KERNEL_BASE + 0x20, 8);
    bench_store(bench, USER_BASE, USER_BASE + 0x40, 8);
    bench_store(bench, USER_BASE + 8, 0x401200, 8);
    bench_store(bench, USER_BASE + 0x48, 0x401300, 8);
    bench->registers[OP_CTL] |= OP_VALID;
    bench->registers[OP_RIP] = KERNEL_BASE + 8;
    driver_interrupt(
        bench->driver,
        &AT(.privilege = DRIVER_KERNEL, .ip = KERNEL_BASE + 0x10, .gpr = {0, 11, 0, 33, 0, frame}),
        &AT(.ip = 0x401100, .gpr[5] = USER_BASE));
    assert_chain(bench, PERF_CONTEXT_KERNEL, KERNEL_BASE + 0x10, KERNEL_BASE + 0x20, PERF_CONTEXT_USER,
                 0x401100, 0x401200, 0x401300);
    const uint64_t expected[] = {33, 11, KERNEL_BASE + 8};
    ck_assert_mem_eq(bench->values, expected, sizeof expected);
    bench_free(bench);
}
END_TEST
