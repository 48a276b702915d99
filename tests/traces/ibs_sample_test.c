#include "tests/support/test.h"
#include "traces/ibs_sample.h"
#include "traces/perf_data.h"

#include <errno.h>

struct payload {
    uint32_t capabilities;
    uint64_t registers[8];
} __attribute__((packed));

enum {
    FETCH_SIZE = 36,
    OP_SIZE = 68,
    SAMPLES_FOR_PERF = 200,
};

static char *printed(enum ibs_engine engine, const struct payload *payload, size_t size)
{
    struct ibs_sample sample;
    ck_assert_int_eq(ibs_sample_decode(&sample, engine, 0x17, 0x31, payload, size), 0);
    FILE *stream = fopen("printed", "w");
    ibs_sample_print(&sample, stream);
    fclose(stream);
    return read_file("printed");
}

TEST(a_fetch_sample_from_a_real_machine_is_read_rightly)
{
    struct payload payload = {0x3ff, {0x02170007ffffffff, 0x56016b2ead40, 0x115cedfd40, 0}};
    ck_assert_str_eq(
        printed(IBS_ENGINE_FETCH, &payload, FETCH_SIZE),
        "  fetch_ctl: MaxCnt=1048560 Cnt=1048560 Lat=7 En=1 Val=1 Comp=1 IcMiss=0 PhyAddrValid=1 "
        "L1TlbPgSz=4096 L1TlbMiss=0 L2TlbMiss=0 RandEn=1 L2Miss=0\n"
        "  fetch_ext_ctl: IbsItlbRefillLat=0\n"
        "  addresses: IbsFetchLinAd=0x56016b2ead40 IbsFetchPhysAd=0x115cedfd40\n");
}

TEST(an_op_sample_from_a_real_machine_is_a_four_byte_store_that_hit)
{
    struct payload payload = {
        0x3ff, {0x9e009e8968, 0x56016b2ea73d, 0xb0002, 2, 0xc60002, 0x7f133c319ce0, 0x270485ce0}};
    char *text = printed(IBS_ENGINE_OP, &payload, OP_SIZE);
    assert_contains(text, "  op_ctl: MaxCnt=10000000 En=1 Val=1 CntCtl=1 (ops) CurCnt=158\n");
    assert_contains(text,
                    "  op_data: CompToRetCtr=2 TagToRetCtr=11 BrnRet=0 RipInvalid=0 BrnFuse=0 Microcode=0\n");
    assert_contains(text, "LdOp=0 StOp=1 ");
    assert_contains(text, " DcMiss=0 ");
    assert_contains(text, " OpMemWidth=4 ");
    assert_contains(text, "  op_data2: DataSrc=2 (cache in this node) RmtNode=0 CacheHitSt=0 (modified)\n");
    assert_contains(text, "IbsOpRip=0x56016b2ea73d IbsDCLinAd=0x7f133c319ce0 IbsDCPhysAd=0x270485ce0\n");
}

TEST(a_payload_must_be_as_long_as_its_capabilities_imply)
{
    struct ibs_sample sample;
    struct payload payload = {.capabilities = 0x3ff};
    ck_assert_int_eq(ibs_sample_decode(&sample, IBS_ENGINE_OP, 0x17, 0x31, &payload, OP_SIZE - 8), -EBADMSG);
    ck_assert_int_eq(ibs_sample_decode(&sample, IBS_ENGINE_OP, 0x17, 0x31, &payload, 2), -EBADMSG);
    payload.capabilities = 0x7;
    ck_assert_int_eq(ibs_sample_decode(&sample, IBS_ENGINE_OP, 0x17, 0x31, &payload, OP_SIZE - 8), 0);
}

static const struct cpu {
    const char *id;
    uint32_t family, model, capabilities;
    const char *pmu_capabilities[3];
} cpus[] = {
    {"AuthenticAMD,23,49,0", 0x17, 0x31, 0x3ff, {NULL}},
    {"AuthenticAMD,25,1,1", 0x19, 0x01, 0x3ff, {NULL}},
    {"AuthenticAMD,25,17,1", 0x19, 0x11, 0xbff, {"zen4_ibs_extensions", "1", NULL}},
};

// Random bits, but enabled and valid, and with a data source that perf prints.
static struct payload random_payload(const struct cpu *cpu, enum ibs_engine engine)
{
    static uint64_t state = 1;
    struct payload payload = {.capabilities = cpu->capabilities};
    for (int32_t i = 0; i < COUNT_OF(payload.registers); i++) {
        state = state * 6364136223846793005 + 1;
        payload.registers[i] = state ^ state >> 32;
    }
    payload.registers[0] |= UINT64_C(3) << (engine == IBS_ENGINE_FETCH ? 48 : 17);
    if (engine == IBS_ENGINE_OP)
        payload.registers[3] &= ~(uint64_t)(payload.registers[3] & 0x40 ? 0x83 : 0x80);
    return payload;
}

// Turns perf's dump into lines of "SAMPLE NAME VALUE", sorted.
static const char perfs_fields[] =
    "set -o pipefail; perf report -D | "
    "sed 's/\\(DataSrc [0-9]*\\)=.*/\\1/; s/=[-a-zA-Z]*//;"
    "  s/ bytes//; s/ 4KB/ 4096/; s/ 16KB/ 16384/; s/ 2MB/ 2097152/; s/ 1GB/ 1073741824/; s/RESERVED/0/' |"
    "awk '/^ibs_(op|fetch)_ctl/ {sample++}"
    "     /^Ibs/ {sub(/:/, \"\"); print sample, $1, $2}"
    "     /^(ic_)?ibs_/ {for (i = 3; i < NF; i += 2) print sample, $i, $(i + 1)}' | sort";

static void list_fields(FILE *list, int32_t number, const struct ibs_sample *sample)
{
    for (const struct ibs_field *field = sample->fields; field < sample->fields + sample->field_count;
         field++)
        fprintf(list, field->is_address ? "%d %s %016lx\n" : "%d %s %lu\n", number, field->name,
                field->value);
}

TEST_EACH(every_field_agrees_with_stock_perf, COUNT_OF(cpus))
{
    const struct cpu *cpu = &cpus[_i];
    uint64_t fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_RAW;
    struct perf_data_pmu pmus[] = {{"ibs_fetch", 10, cpu->pmu_capabilities},
                                   {"ibs_op", 11, cpu->pmu_capabilities}};
    struct perf_data_event events[] = {
        [IBS_ENGINE_FETCH] = {{.type = 10, .sample_type = fields, .sample_id_all = 1}, "ibs_fetch//", 1, 0},
        [IBS_ENGINE_OP] = {{.type = 11, .sample_type = fields, .sample_id_all = 1}, "ibs_op//", 2, 0},
    };
    FILE *stream = fopen("perf.data", "w");
    FILE *ours = fopen("ours", "w");
    struct perf_data_writer *writer =
        perf_data_start(stream, &(struct perf_data_description){"x86_64", cpu->id, NULL, 1, events, 2, pmus,
                                                                2, .pipe_layout = false});
    for (int32_t number = 1; number <= SAMPLES_FOR_PERF; number++) {
        static union perf_record record;
        enum ibs_engine engine = number % 4 ? IBS_ENGINE_OP : IBS_ENGINE_FETCH;
        struct payload payload = random_payload(cpu, engine);
        struct perf_sample sample = {.misc = PERF_RECORD_MISC_USER,
                                     .origin.id = events[engine].id,
                                     .raw = &payload,
                                     .raw_size = engine == IBS_ENGINE_OP ? OP_SIZE : FETCH_SIZE};
        perf_encode_sample(&record, &events[engine].attr, &sample);
        perf_data_write(writer, &record);
        struct ibs_sample decoded;
        ck_assert_int_eq(
            ibs_sample_decode(&decoded, engine, cpu->family, cpu->model, &payload, sample.raw_size), 0);
        list_fields(ours, number, &decoded);
    }
    ck_assert_int_eq(perf_data_finish(writer), 0);
    fclose(ours);
    shell_ok("%s >theirs && sort ours | diff - theirs >&2", perfs_fields);
}
