// Stock perf judges the writer. Tests with two runs try the file layout and then the pipe layout.
#include "sim/symbols/symbols.h"
#include "tests/support/test.h"
#include "traces/perf_data.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PROGRAM BUILD_DIR "/traces/workloads/calls"
#define KERNEL_BASE UINT64_C(0xc000000000000000)

enum {
    PROGRAM_BASE = 0x10000000,
    BASIC_FIELDS =
        PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD,
};

static struct perf_data_event events[] = {
    {.name = "cycles", .id = 11},
    {.name = "PM_LD_MISS_L1", .id = 12, .attr = {.type = PERF_TYPE_RAW, .config = 0x3e054}},
};
static const struct perf_event_attr *const attr = &events[0].attr;
static struct perf_origin origin = {.pid = 100, .tid = 101, .time = 1000, .id = 11};
static union perf_record record;
static struct symbols *program;
static struct perf_data_writer *writer;
static FILE *stream;

static void write_record(int32_t size)
{
    ck_assert_int_gt(size, 0);
    ck_assert_int_eq(perf_data_write(writer, &record), 0);
    origin.time += 1000;
}

static void start(bool pipe_layout, size_t event_count, uint64_t more_fields)
{
    for (size_t i = 0; i < event_count; i++) {
        events[i].attr.sample_type = BASIC_FIELDS | more_fields;
        events[i].attr.sample_period = 10;
        events[i].attr.sample_id_all = events[i].attr.mmap2 = 1;
    }
    static const char *const capabilities[] = {"pmu_name", "POWER8", NULL};
    static const struct perf_data_pmu pmu = {"cpu", PERF_TYPE_RAW, capabilities};
    struct perf_data_description description = {
        "ppc64le", "75,513", "POWER8E", 1, events, event_count, &pmu, 1, .pipe_layout = pipe_layout};
    stream = fopen("perf.data", "w");
    writer = perf_data_start(stream, &description);
    perf_data_add_kernel(writer, &(struct perf_data_kernel){KERNEL_BASE, 0x100000});
    program = symbols_open(PROGRAM);
    struct perf_mapping mapping = {PERF_RECORD_MISC_USER, PROGRAM_BASE, 0x10000, 0, PROT_READ | PROT_EXEC,
                                   MAP_PRIVATE,           PROGRAM,      NULL,    0};
    mapping.build_id = symbols_build_id(program, &mapping.build_id_size);
    for (int32_t twice = 0; twice < 2; twice++)
        perf_data_add_build_id(writer, PROGRAM, mapping.build_id, mapping.build_id_size);
    write_record(perf_encode_comm(&record, attr, &origin, "calls", true));
    write_record(perf_encode_mapping(&record, attr, &origin, &mapping));
}

static void finish(void)
{
    ck_assert_int_eq(perf_data_finish(writer), 0);
    ck_assert_int_eq(fclose(stream), 0);
}

static uint64_t address_of(const char *name)
{
    struct name_match match = symbols_find(program, name);
    ck_assert_uint_eq(match.count, 1);
    return match.address;
}

static void write_sample(size_t event, struct perf_sample sample)
{
    sample.misc = sample.ip >= KERNEL_BASE ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    sample.origin = origin;
    sample.origin.id = events[event].id;
    sample.period = 10;
    write_record(perf_encode_sample(&record, &events[event].attr, &sample));
}

// Returns the output with each run of blanks squeezed to one, and fails on any warning.
static char *perf(const char *arguments)
{
    struct shell_result result = shell("set -o pipefail; HOME=$PWD perf %s | tr -s ' \\t' ' '", arguments);
    ck_assert_str_eq(result.err, "");
    ck_assert_int_eq(result.status, 0);
    return result.out;
}

TEST_EACH(perf_names_the_events_and_functions, 2)
{
    start(_i, 2, 0);
    for (int32_t i = 0; i < 4; i++)
        write_sample(0, (struct perf_sample){.ip = address_of(i ? "leaf" : "outer") + 4});
    write_sample(1, (struct perf_sample){.ip = address_of("middle")});
    finish();
    char *report = perf("report --stdio");
    assert_contains(report, "75.00% calls calls [.] leaf");
    assert_contains(report, "of event 'PM_LD_MISS_L1'");
    assert_contains(perf("script -F event,ip,sym | tail -1"), "PM_LD_MISS_L1:");
    assert_contains(perf("annotate --stdio --objdump=powerpc64le-linux-gnu-objdump leaf"), "addi r3,r3,1");
}

TEST(the_header_describes_the_simulated_machine)
{
    events[0].group_size = 2;
    start(false, 2, 0);
    write_sample(0, (struct perf_sample){.ip = address_of("leaf")});
    finish();
    char *header = perf("report --header-only");
    assert_contains(header, "# hostname : pmusim\n# os release : pmusim\n# perf version : pmusim\n# arch : "
                            "ppc64le\n# nrcpus online : 1\n");
    assert_contains(header, "# cpudesc : POWER8E\n# cpuid : 75,513\n");
    assert_contains(header, "pmu mappings: cpu = 4");
    assert_contains(header, "group: {cycles,PM_LD_MISS_L1}");
    assert_contains(header, "cpu pmu capabilities: pmu_name=POWER8");
    ck_assert_str_eq(perf("buildid-list"),
                     shell_ok("readelf -n " PROGRAM " | awk '/Build ID/ {print $3, \"" PROGRAM "\"}'"));
}

TEST_EACH(kernel_samples_get_the_guest_kernels_names_or_none, 2)
{
    write_file("kernel.S", ".globl _start, _text, _stext, " PERF_DATA_KERNEL_ANCHOR "\n"
                           "_start: _text: _stext: " PERF_DATA_KERNEL_ANCHOR ": .skip 0x1000\n"
                           ".type timer_tick, @function; timer_tick: .skip 16; .size timer_tick, 16\n");
    shell_ok(
        "powerpc64le-linux-gnu-gcc -nostdlib -static -Wl,-Ttext=0xc000000000000000 kernel.S -o kernel.elf &&"
        "powerpc64le-linux-gnu-nm kernel.elf >kallsyms");
    start(_i, 1, 0);
    write_sample(0, (struct perf_sample){.ip = KERNEL_BASE + 0x1004});
    finish();
    assert_contains(perf("report --stdio"), "[kernel.kallsyms] [k] 0xc000000000001004");
    assert_contains(perf("script"), "c000000000001004 [unknown] ([kernel.kallsyms])");
    assert_contains(perf("report --stdio --vmlinux kernel.elf"), "[k] timer_tick");
    assert_contains(perf("script --kallsyms kallsyms"), "timer_tick+0x4");
}

TEST(perf_reads_every_field_of_a_sample)
{
    events[0].attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED;
    events[0].attr.sample_regs_user = events[0].attr.sample_regs_intr = 0x2;
    events[0].attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
    // A stack dump would turn perf report away from the branches; stack_dump_test has those.
    start(false, 1, PERF_SAMPLE_ENCODABLE & ~(uint64_t)(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_STACK_USER));
    uint64_t leaf = address_of("leaf");
    write_sample(0, (struct perf_sample){
                        .ip = leaf,
                        .address = 0xabc,
                        .reading = {0x50, 0, &(struct perf_count){0x123, 11, 0}, 1},
                        .chain = (uint64_t[]){PERF_CONTEXT_USER, leaf, address_of("middle") + 4},
                        .chain_length = 3,
                        .raw = "abcde",
                        .raw_size = 5,
                        .branches = &(
                            struct perf_branch_entry){.from = address_of("middle"), .to = leaf, .mispred = 1},
                        .branch_count = 1,
                        .user_registers = {PERF_SAMPLE_REGS_ABI_64, (uint64_t[]){0, 0x111}},
                        .interrupt_registers = {PERF_SAMPLE_REGS_ABI_64, (uint64_t[]){0, 0x222}},
                        .weight = 300,
                        .data_source = 0x142,
                        .transaction = 0x6,
                        .physical_address = 0xdef,
                        .data_page_size = 4096,
                        .code_page_size = 65536,
                    });
    finish();
    char *dump = perf("report -D");
    static const char *const parts[] = {
        "100/101",
        "period: 10 addr: 0xabc",
        "time enabled 0000000000000050",
        "id 000000000000000b, value 0000000000000123",
        "r1 0x0000000000000111",
        "r1 0x0000000000000222",
        "weight: 300",
        "data_src: 0x142",
        "transaction: 6",
        "phys_addr: 0xdef",
        "data page size: 4K",
        "code page size: 64K",
    };
    for (int32_t i = 0; i < COUNT_OF(parts); i++)
        ck_assert_msg(strstr(dump, parts[i]), "no \"%s\"", parts[i]);
    assert_contains(perf("script -F ip,sym"), " middle\n");
    assert_contains(perf("script -F brstacksym"), "middle+0x0/leaf+0x0/M/");
    assert_contains(perf("report --stdio -g none"), "Source Symbol");
}

TEST(perf_reads_every_other_record)
{
    start(false, 1, 0);
    struct perf_task task = {200, 100, 201, 101};
    write_record(perf_encode_task(&record, attr, &origin, PERF_RECORD_FORK, &task));
    write_record(perf_encode_task(&record, attr, &origin, PERF_RECORD_EXIT, &task));
    write_record(perf_encode_lost(&record, attr, &origin, 5));
    write_record(perf_encode_throttle(&record, attr, &origin, PERF_RECORD_THROTTLE));
    write_record(perf_encode_throttle(&record, attr, &origin, PERF_RECORD_UNTHROTTLE));
    events[0].attr.build_id = 1;
    struct perf_mapping data = {
        PERF_RECORD_MISC_USER,       0x5000, 0x1000, 0x2000, PROT_READ, MAP_SHARED, "/data",
        (const uint8_t *)"\x12\x34", 2};
    write_record(perf_encode_mapping(&record, attr, &origin, &data));
    finish();
    char *dump = shell_ok("perf report -D | grep PERF_RECORD_");
    assert_contains(dump, "PERF_RECORD_COMM exec: calls:100/101");
    assert_contains(dump, "PERF_RECORD_FORK(200:201):(100:101)");
    assert_contains(dump, "PERF_RECORD_EXIT(200:201):(100:101)");
    assert_contains(dump, "PERF_RECORD_LOST: id:11: lost:5");
    assert_contains(dump, "PERF_RECORD_THROTTLE");
    assert_contains(dump, "PERF_RECORD_UNTHROTTLE");
    assert_contains(dump, "PERF_RECORD_MMAP2 100/101: [0x5000(0x1000) @ 0x2000 <1234>]: r--s /data");
}

struct tally {
    uint64_t samples[2], others, last_ip;
};

static int32_t count_item(void *context, const struct perf_data_item *item)
{
    struct tally *tally = context;
    if (item->sample) {
        tally->samples[item->event]++;
        tally->last_ip = item->sample->ip;
    } else {
        tally->others++;
    }
    return 0;
}

static int32_t read_back(struct tally *tally)
{
    FILE *file = fopen("perf.data", "r");
    int32_t result = perf_data_read(file, count_item, tally);
    fclose(file);
    return result;
}

TEST_EACH(a_long_file_has_rounds_and_reads_back, 2)
{
    start(_i, 2, 0);
    for (uint64_t i = 0; i < 24000; i++)
        write_sample(i % 3 == 0, (struct perf_sample){.ip = PROGRAM_BASE + i});
    finish();
    struct tally tally = {0};
    ck_assert_int_eq(read_back(&tally), 0);
    ck_assert_mem_eq(&tally, (&(struct tally){{16000, 8000}, 3, PROGRAM_BASE + 23999}), sizeof tally);
    char *statistics = perf("report --stats");
    assert_contains(statistics, "SAMPLE events: 24000");
    assert_contains(statistics, "FINISHED_ROUND events: 3");
}

TEST(a_file_cut_anywhere_is_damaged)
{
    start(false, 2, 0);
    write_sample(1, (struct perf_sample){.ip = PROGRAM_BASE});
    finish();
    for (int64_t size = strtol(shell_ok("stat -c %%s perf.data"), NULL, 10) - 1; size >= 0; size--)
        ck_assert_int_eq(truncate("perf.data", size) + read_back(&(struct tally){0}), -EBADMSG);
}

TEST_EACH(no_changed_byte_gives_more_samples_or_a_crash, 2)
{
    start(_i, 2, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK);
    write_sample(1, (struct perf_sample){.ip = PROGRAM_BASE});
    finish();
    int64_t size = strtol(shell_ok("stat -c %%s perf.data"), NULL, 10);
    uint8_t *bytes = (uint8_t *)read_file("perf.data");
    int32_t refused = 0;
    for (int64_t i = 0; i < size; i++) {
        struct tally tally = {0};
        bytes[i] ^= UINT8_MAX;
        FILE *file = fmemopen(bytes, size, "r");
        refused += perf_data_read(file, count_item, &tally) < 0;
        fclose(file);
        bytes[i] ^= UINT8_MAX;
        ck_assert_uint_le(tally.samples[0] + tally.samples[1], 1);
    }
    ck_assert_int_gt(refused, 16); // the magic number and the header's size, at the least
}

TEST(a_full_disk_is_reported_at_the_finish)
{
    struct perf_data_description description = {"x86_64", "AuthenticAMD,25,1,1", .events = events,
                                                .event_count = 1};
    ck_assert_int_eq(perf_data_finish(perf_data_start(fopen("/dev/full", "w"), &description)), -ENOSPC);
}
