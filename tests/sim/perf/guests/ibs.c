// perf_event_open with AMD's IBS.
#include "common.h"

CASE(ibs_op_is_found_in_sysfs_and_samples)
{
    enum {
        COUNT_OPS = 1 << 19,
        PERIOD = 4096,
        ROUNDS = 200000,
    };
    CHECK(strcmp(file_text("/sys/bus/event_source/devices/ibs_op/format/cnt_ctl"), "config:19\n") == 0);
    uint32_t type = (uint32_t)strtoul(file_text("/sys/bus/event_source/devices/ibs_op/type"), NULL, 10);
    REFUSED(try_open(ATTR(.type = type, .sample_period = PERIOD, .exclude_kernel = 1), 0, -1, -1), EINVAL);
    int32_t event = open_own(
        ATTR(.type = type, .config = COUNT_OPS, .sample_period = PERIOD, .sample_type = PERF_SAMPLE_IP));
    struct perf_event_mmap_page *ring = map_ring(event, 1);
    spin(ROUNDS);
    disable(event);
    uint64_t samples = 0;
    for (struct record record; take_record(ring, &record);)
        samples += is_in_spin(record.words[0]) && record.header.misc & PERF_RECORD_MISC_EXACT_IP;
    // A round is one op if it is fused, and else two.
    BETWEEN(samples, ROUNDS / PERIOD * 9 / 10, 2 * ROUNDS / PERIOD);
}

CASE(core_counters)
{
    CHECK(try_open(ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS), 0, -1, -1) >= 0);
    REFUSED(try_open(ATTR(.config = PERF_COUNT_HW_BUS_CYCLES), 0, -1, -1), ENOENT);
    open_own(ATTR(.config = PERF_COUNT_HW_CPU_CYCLES, .precise_ip = 2, .sample_period = 65536));
}
