#include "traces/ibs_sample.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum capability {
    HAS_BRANCH_TARGET = 1 << 5,
    HAS_FETCH_EXTENSION = 1 << 9,
    HAS_ZEN4_FIELDS = 1 << 11,
    HAS_LOAD_LATENCY_FILTER = 1 << 12,
    HAS_DATA_PAGE_SIZE = 1 << 19,
};

enum fetch_register {
    FETCH_CTL,
    FETCH_LINEAR,
    FETCH_PHYSICAL,
    FETCH_EXTENSION,
};

enum op_register {
    OP_CTL,
    OP_RIP,
    OP_DATA,
    OP_DATA2,
    OP_DATA3,
    OP_LINEAR,
    OP_PHYSICAL,
    OP_BRANCH_TARGET,
    MAX_REGISTERS,
};

enum {
    COUNT_SCALE = 16,
    ZEN3_FAMILY = 0x19,
    LAST_MODEL_WITH_ERRATA = 0x0f,
    DATA_SOURCE_CODES = 32,
    KIB = 1024,
    TLB_MISS_BITS = 1 << 2 | 1 << 3, // of OpData3
    TLB_HIT_BITS = 1 << 4 | 1 << 5 | 1 << 6 | 1 << 19,
};

struct data_source {
    const char *meaning;
    bool is_cache;
};

static const struct data_source early_sources[DATA_SOURCE_CODES] = {
    [2] = {"cache in this node", true},
    [3] = {"DRAM", false},
    [4] = {"cache in another node", false}, // its hit state is not given
    [7] = {"I/O", false},
};

static const struct data_source zen4_sources[DATA_SOURCE_CODES] = {
    [1] = {"cache in this CCX", true},  [2] = {"cache in a near CCX", true}, [3] = {"DRAM", false},
    [5] = {"cache in a far CCX", true}, [6] = {"persistent memory", false},  [7] = {"I/O", false},
    [8] = {"extension memory", false},  [12] = {"peer agent", false},
};

struct decoder {
    struct ibs_sample *sample;
    uint32_t capabilities;
    bool has_errata; // 1238, 1293 and 1347
    uint64_t registers[MAX_REGISTERS];
    const char *register_name;
    uint64_t value; // of that register
};

static void enter(struct decoder *in, const char *register_name, size_t index)
{
    in->register_name = register_name;
    in->value = in->registers[index];
}

static uint64_t bits(const struct decoder *in, uint32_t high, uint32_t low)
{
    return in->value << (63 - high) >> (63 - high + low);
}

static struct ibs_field *add(struct decoder *in, const char *name, uint64_t value)
{
    struct ibs_field *field = &in->sample->fields[in->sample->field_count++];
    *field = (struct ibs_field){.register_name = in->register_name, .name = name, .value = value};
    return field;
}

static bool add_flag(struct decoder *in, const char *name, uint32_t bit)
{
    return add(in, name, bits(in, bit, bit))->value;
}

static void add_address(struct decoder *in, const char *name, size_t index)
{
    enter(in, "addresses", index);
    add(in, name, in->value)->is_address = true;
}

static void add_page_size(struct decoder *in, const char *name, uint64_t code)
{
    static const uint32_t usual_kib[] = {4, 2 * KIB, KIB * KIB, 0};
    static const uint32_t erratum_1347_kib[] = {4, 16, 2 * KIB, KIB * KIB};
    uint64_t size = (uint64_t)(in->has_errata ? erratum_1347_kib : usual_kib)[code] * KIB;
    add(in, name, size)->meaning = size ? NULL : "reserved";
}

static void decode_fetch(struct decoder *in)
{
    enter(in, "fetch_ctl", FETCH_CTL);
    add(in, "MaxCnt", bits(in, 15, 0) * COUNT_SCALE);
    add(in, "Cnt", bits(in, 31, 16) * COUNT_SCALE);
    add(in, "Lat", bits(in, 47, 32));
    add_flag(in, "En", 48);
    add_flag(in, "Val", 49);
    bool completed = add_flag(in, "Comp", 50);
    if (!in->has_errata) // 1238
        add_flag(in, "IcMiss", 51);
    bool translated = add_flag(in, "PhyAddrValid", 52);
    if (translated)
        add_page_size(in, "L1TlbPgSz", bits(in, 54, 53));
    add_flag(in, "L1TlbMiss", 55);
    add_flag(in, "L2TlbMiss", 56);
    add_flag(in, "RandEn", 57);
    if (completed)
        add_flag(in, "L2Miss", 58);
    if (in->capabilities & HAS_ZEN4_FIELDS) {
        add_flag(in, "L3MissOnly", 59);
        add_flag(in, "FetchOcMiss", 60);
        add_flag(in, "FetchL3Miss", 61);
    }
    if (in->capabilities & HAS_FETCH_EXTENSION) {
        enter(in, "fetch_ext_ctl", FETCH_EXTENSION);
        add(in, "IbsItlbRefillLat", bits(in, 15, 0));
    }
    add_address(in, "IbsFetchLinAd", FETCH_LINEAR);
    if (translated)
        add_address(in, "IbsFetchPhysAd", FETCH_PHYSICAL);
}

static void decode_op_control(struct decoder *in)
{
    enter(in, "op_ctl", OP_CTL);
    add(in, "MaxCnt", (bits(in, 26, 20) << 16 | bits(in, 15, 0)) * COUNT_SCALE);
    if (in->capabilities & HAS_ZEN4_FIELDS)
        add_flag(in, "L3MissOnly", 16);
    add_flag(in, "En", 17);
    add_flag(in, "Val", 18);
    add(in, "CntCtl", bits(in, 19, 19))->meaning = bits(in, 19, 19) ? "ops" : "cycles";
    add(in, "CurCnt", bits(in, 58, 32));
    if (in->capabilities & HAS_LOAD_LATENCY_FILTER) {
        add(in, "LdLatThrsh", bits(in, 62, 59));
        add_flag(in, "LdLatEn", 63);
    }
}

static void decode_op_retirement(struct decoder *in)
{
    enter(in, "op_data", OP_DATA);
    add(in, "CompToRetCtr", bits(in, 15, 0));
    add(in, "TagToRetCtr", bits(in, 31, 16));
    if (add_flag(in, "BrnRet", 37)) {
        add_flag(in, "OpReturn", 34);
        add_flag(in, "OpBrnTaken", 35);
        add_flag(in, "OpBrnMisp", 36);
    }
    add_flag(in, "RipInvalid", 38);
    add_flag(in, "BrnFuse", 39);
    add_flag(in, "Microcode", 40);
}

static void decode_op_source(struct decoder *in)
{
    enter(in, "op_data2", OP_DATA2);
    bool extended = in->capabilities & HAS_ZEN4_FIELDS;
    uint64_t code = bits(in, 2, 0) | (extended ? bits(in, 7, 6) << 3 : 0);
    const struct data_source *source = &(extended ? zen4_sources : early_sources)[code];
    if (code)
        add(in, "DataSrc", code)->meaning = source->meaning ? source->meaning : "reserved";
    add_flag(in, "RmtNode", 4);
    if (source->is_cache)
        add(in, "CacheHitSt", bits(in, 5, 5))->meaning = bits(in, 5, 5) ? "owned" : "modified";
}

// Returns whether OpData2 can be trusted.
static bool decode_op_access(struct decoder *in)
{
    static const char *const flags[] = {
        [0] = "LdOp",
        [1] = "StOp",
        [2] = "DcL1TlbMiss",
        [3] = "DcL2TlbMiss",
        [4] = "DcL1TlbHit2M",
        [5] = "DcL1TlbHit1G",
        [6] = "DcL2TlbHit2M",
        [7] = "DcMiss",
        [8] = "DcMisAcc",
        [13] = "DcWcMemAcc",
        [14] = "DcUcMemAcc",
        [15] = "DcLockedOp",
        [17] = "DcLinAddrValid",
        [18] = "DcPhyAddrValid",
        [19] = "DcL2TlbHit1G",
    };
    enter(in, "op_data3", OP_DATA3);
    // Zen5 gives the page size in place of the TLB hit bits, and its TLB bits only with a physical address.
    bool has_size = in->capabilities & HAS_DATA_PAGE_SIZE;
    bool translated = bits(in, 18, 18);
    uint32_t absent = has_size ? TLB_HIT_BITS | (translated ? 0 : TLB_MISS_BITS) : 0;
    for (uint32_t bit = 0; bit < sizeof flags / sizeof flags[0]; bit++)
        if (flags[bit] && !(absent >> bit & 1))
            add_flag(in, flags[bit], bit);
    if (has_size && translated)
        add_page_size(in, "DcPageSize", bits(in, 5, 4));
    bool joined_a_miss = add_flag(in, "DcMissNoMabAlloc", 16);
    bool prefetch = add_flag(in, "SwPf", 21);
    bool trusted = !(in->has_errata && (joined_a_miss || prefetch)); // 1293
    if (trusted) {
        add_flag(in, "L2Miss", 20);
        add(in, "OpDcMissOpenMemReqs", bits(in, 31, 26));
    }
    if (bits(in, 25, 22))
        add(in, "OpMemWidth", UINT64_C(1) << bits(in, 25, 22) >> 1);
    add(in, "DcMissLat", bits(in, 47, 32));
    add(in, "TlbRefillLat", bits(in, 63, 48));
    return trusted;
}

static bool is_set(const struct decoder *in, const char *name)
{
    for (size_t i = 0; i < in->sample->field_count; i++)
        if (!strcmp(in->sample->fields[i].name, name))
            return in->sample->fields[i].value;
    return false;
}

static void decode_op(struct decoder *in)
{
    decode_op_control(in);
    decode_op_retirement(in);
    if (decode_op_access(in))
        decode_op_source(in);
    if (!is_set(in, "RipInvalid"))
        add_address(in, "IbsOpRip", OP_RIP);
    if (is_set(in, "DcLinAddrValid"))
        add_address(in, "IbsDCLinAd", OP_LINEAR);
    if (is_set(in, "DcPhyAddrValid"))
        add_address(in, "IbsDCPhysAd", OP_PHYSICAL);
    if (is_set(in, "BrnRet") && in->registers[OP_BRANCH_TARGET])
        add_address(in, "IbsBrTarget", OP_BRANCH_TARGET);
}

static size_t register_count(enum ibs_engine engine, uint32_t capabilities)
{
    if (engine == IBS_ENGINE_FETCH)
        return FETCH_EXTENSION + !!(capabilities & HAS_FETCH_EXTENSION);
    return OP_BRANCH_TARGET + !!(capabilities & HAS_BRANCH_TARGET);
}

int32_t ibs_sample_decode(struct ibs_sample *sample, enum ibs_engine engine, uint32_t family, uint32_t model,
                          const void *raw, size_t raw_size)
{
    struct decoder in = {.sample = sample,
                         .has_errata = family == ZEN3_FAMILY && model <= LAST_MODEL_WITH_ERRATA};
    sample->field_count = 0;
    if (raw_size < sizeof in.capabilities)
        return -EBADMSG;
    memcpy(&in.capabilities, raw, sizeof in.capabilities);
    size_t size = register_count(engine, in.capabilities) * sizeof(uint64_t);
    if (raw_size - sizeof in.capabilities < size)
        return -EBADMSG;
    memcpy(in.registers, (const uint8_t *)raw + sizeof in.capabilities, size);
    if (engine == IBS_ENGINE_FETCH)
        decode_fetch(&in);
    else
        decode_op(&in);
    return 0;
}

void ibs_sample_print(const struct ibs_sample *sample, FILE *stream)
{
    for (size_t i = 0; i < sample->field_count; i++) {
        const struct ibs_field *field = &sample->fields[i];
        if (i == 0 || strcmp(field->register_name, field[-1].register_name) != 0)
            fprintf(stream, "%s  %s:", i ? "\n" : "", field->register_name);
        fprintf(stream, field->is_address ? " %s=0x%" PRIx64 : " %s=%" PRIu64, field->name, field->value);
        if (field->meaning)
            fprintf(stream, " (%s)", field->meaning);
    }
    fputc('\n', stream);
}
