#include "sim/tools/calibrate/report.h"

#include "sim/base/byte_order_mark.h"
#include "sim/base/error.h"
#include "sim/base/resources.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_REPORT_SIZE = 4 << 20,
    MAX_PROBES = 2048,
    HELD_BACK_ONE_IN = 3,
    FEWEST_SIGNALS = 100,
};

#define MIB (UINT64_C(1) << 20)

static const double MOST_CYCLES = 1e9;
static const double REPEATABLE = 0.1;
static const double REPEATABLE_SKID = 2; // instructions, on top of that share

static const char *const abis[] = {"x86_64", "ppc64le", "ppc64"};

char *probe_path(const char *abi)
{
    char *name = format_text("probes/pmusim-probe-%s", abi);
    char *path = resource_path(name);
    free(name);
    return path;
}

struct target *probe_report_find(const struct probe_report *report, const char *name)
{
    for (struct target *target = report->targets; target < report->targets + report->count; target++)
        if (strcmp(target->name, name) == 0)
            return target;
    return NULL;
}

void probe_report_free(struct probe_report *report)
{
    free(report->targets);
    *report = (struct probe_report){0};
}

static json_t *parse(const char *text, size_t size, const char *label)
{
    size_t start = byte_order_mark_size(text);
    json_error_t error;
    json_t *root = NULL;
    if (size > MAX_REPORT_SIZE)
        fail("%s is larger than the limit for a report, %d MiB", label, MAX_REPORT_SIZE >> 20);
    else if (size == 0)
        fail("%s is empty; the probe prints its report only when it has finished", label);
    else if (strlen(text) != size)
        fail("%s is no report of the probe: it holds NUL bytes, as UTF-16 and binary files do", label);
    else if ((root = json_loadb(text + start, size - start, JSON_REJECT_DUPLICATES, &error)))
        return root;
    else if (json_error_code(&error) == json_error_premature_end_of_input)
        fail("%s is cut short at line %d; copy the whole report again", label, error.line);
    else
        fail("%s is not valid JSON at line %d; it must hold the probe's standard output and nothing else",
             label, error.line);
    return NULL;
}

static json_t *load(int32_t file, const char *label)
{
    char *text = allocate(MAX_REPORT_SIZE + 2, 1);
    size_t size = 0;
    ssize_t got = 0;
    while (size <= MAX_REPORT_SIZE && (got = read(file, text + size, MAX_REPORT_SIZE + 1 - size)) > 0)
        size += (size_t)got;
    if (got < 0)
        fail("cannot read %s: %m", label);
    json_t *root = got < 0 ? NULL : parse(text, size, label);
    free(text);
    return root;
}

// The text goes to terminals and into a config's comments.
static void copy_printable(char *to, size_t size, const char *from)
{
    snprintf(to, size, "%s", from);
    for (; *to; to++)
        *to = *to >= ' ' && *to <= '~' ? *to : '?';
}

static int32_t read_header(struct probe_report *report, json_t *root)
{
    const char *abi = NULL, *name = NULL, *vendor = "", *source = NULL, *remark = NULL;
    json_int_t largest = 0, family = 0, model = 0, pvr = 0, too_few = 0;
    int quick = 0;
    json_error_t error;
    if (json_unpack_ex(root, &error, 0,
                       "{s:s, s:b, s:I, s:{s:s, s?s, s?I, s?I, s?I}, s:{s:s, s:F}, s:s, s:{s:I}}", "abi",
                       &abi, "quick", &quick, "largest", &largest, "machine", "name", &name, "vendor",
                       &vendor, "family", &family, "model", &model, "pvr", &pvr, "clock", "source", &source,
                       "frequency", &report->frequency, "skid_remark", &remark, "quiet", "too_few", &too_few))
        return fail("its header is wrong: %s", error.text);
    for (size_t i = 0; i < sizeof abis / sizeof *abis; i++)
        if (strcmp(abi, abis[i]) == 0)
            report->abi = abis[i];
    if (!report->abi)
        return fail("its abi is none of x86_64, ppc64le and ppc64");
    report->largest = (uint64_t)largest;
    if (report->largest % MIB || report->largest < MIB || report->largest > 1024 * MIB)
        return fail("its largest working set is not from 1 to 1,024 whole MiB");
    if (report->frequency < 1e3 || report->frequency > 2e11)
        return fail("its clock's frequency, %g Hz, is impossible", report->frequency);
    report->is_power = report->abi != abis[0];
    report->quick = quick;
    report->is_amd = strcmp(vendor, "AuthenticAMD") == 0;
    report->family = (uint64_t)family;
    report->model = (uint64_t)model;
    report->pvr = (uint32_t)pvr;
    report->too_few = (uint64_t)too_few;
    report->clock_known =
        strcmp(source, "addition") == 0 || strcmp(source, "pmu") == 0 || strcmp(source, "cpuinfo") == 0;
    copy_printable(report->chip, sizeof report->chip, *name ? name : "an unnamed chip");
    copy_printable(report->skid_remark, sizeof report->skid_remark, remark);
    return 0;
}

static int32_t read_landing(struct probe_report *report, const struct target *loop, json_t *entry)
{
    json_t *counts = NULL, *count = NULL, *spread = NULL;
    int enough = 0;
    if (json_unpack(entry, "{s:o, s:o, s:b}", "landing", &counts, "landing_spread", &spread, "landing_enough",
                    &enough) ||
        json_array_size(counts) < 2 || json_array_size(counts) > PROBE_MAX_LOOP ||
        json_array_size(counts) != json_array_size(json_object_get(entry, "loop")))
        return fail("the landings of %s do not match its loop", loop->name);
    struct target target = *loop;
    snprintf(target.name, sizeof target.name, "landing/%u", (uint32_t)loop->size);
    target.kind = TARGET_LANDING;
    target.spread = json_is_number(spread) ? json_number_value(spread) : 1;
    target.trusted = enough;
    target.loop_length = (uint32_t)json_array_size(counts);
    double total = 0;
    size_t i = 0;
    json_array_foreach (counts, i, count) {
        if (!json_is_integer(count) || json_integer_value(count) < 0)
            return fail("a landing of %s is not a count", loop->name);
        total += target.landing[i] = (double)json_integer_value(count);
    }
    if (total < FEWEST_SIGNALS)
        return 0;
    for (i = 0; i < target.loop_length; i++)
        target.landing[i] /= total;
    report->targets[report->count++] = target;
    return 0;
}

static bool is_probe_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_/KM");
    return !name[length] && length < PROBE_NAME_SIZE && strchr(name, '/');
}

static int32_t read_probe(struct probe_report *report, json_t *entry, size_t index)
{
    const char *name = json_string_value(json_object_get(entry, "name"));
    if (!name || !is_probe_name(name))
        return fail("probe %zu has no proper name", index + 1);
    if (probe_report_find(report, name))
        return fail("%s is there twice", name);
    bool is_skid = strncmp(name, "skid/", strlen("skid/")) == 0;
    json_t *figure = NULL, *spread = NULL;
    json_int_t samples = 0;
    int enough = 0, compiled = 0;
    if (json_unpack(entry, "{s:o, s:o, s:I, s:b, s?b}", is_skid ? "instructions" : "cycles", &figure,
                    "spread", &spread, "samples", &samples, "enough", &enough, "compiled", &compiled) ||
        !(json_is_number(figure) || json_is_null(figure)) ||
        !(json_is_number(spread) || json_is_null(spread)) || json_number_value(spread) < 0 || samples < 0)
        return fail("a field of %s is missing or wrong", name);
    struct target target = {.kind = is_skid ? TARGET_SKID : TARGET_CYCLES,
                            .size = strtoull(strrchr(name, '/') + 1, NULL, 10),
                            .figure = json_number_value(figure),
                            .spread = json_is_number(spread) ? json_number_value(spread) : INFINITY};
    bool possible =
        json_is_number(figure) && fabs(target.figure) < MOST_CYCLES && (is_skid || target.figure > 0);
    if (!possible && enough)
        return fail("the figure of %s is impossible", name);
    // What was only seen beside a busy neighbour describes another core.
    if (!possible || !samples)
        return 0;
    snprintf(target.name, sizeof target.name, "%s", name);
    double repeatable = is_skid ? REPEATABLE_SKID + REPEATABLE * fabs(target.figure) : REPEATABLE;
    target.trusted = enough && target.spread <= repeatable && (report->same_compiler || !compiled);
    report->targets[report->count++] = target;
    return json_object_get(entry, "landing") ? read_landing(report, &target, entry) : 0;
}

// A sweep comes in order of size, and nothing depends on the order in the file.
static int compare_names(const void *left, const void *right)
{
    return strverscmp(((const struct target *)left)->name, ((const struct target *)right)->name);
}

static void hold_back(struct probe_report *report)
{
    uint32_t programs = 0;
    for (struct target *target = report->targets; target < report->targets + report->count; target++)
        if (strncmp(target->name, "program/", strlen("program/")) == 0)
            target->held_back = programs++ % HELD_BACK_ONE_IN == 0;
        else if (target->kind == TARGET_LANDING || strncmp(target->name, "loop/", strlen("loop/")) == 0)
            target->held_back = (target->size + 1) % HELD_BACK_ONE_IN == 0;
}

// Most probes load words that never change. A core that renames or predicts those loads shows no cache in
// them.
static int32_t check_loads(const struct probe_report *report)
{
    const struct target *word = probe_report_find(report, "latency/load");
    const struct target *ring = probe_report_find(report, "chase/4096");
    if (word && ring && word->figure < ring->figure / 2)
        return fail("its loads took %.1f cycles from one word but %.1f from a ring, so they bypassed the L1",
                    word->figure, ring->figure);
    return 0;
}

static int32_t read_body(struct probe_report *report, json_t *root)
{
    json_t *probes = json_object_get(root, "probes"), *entry = NULL;
    const char *compiler = json_string_value(json_object_get(root, "compiler"));
    if (read_header(report, root))
        return -1;
    if (!compiler)
        return fail("it names no compiler");
    if (!json_is_array(probes) || json_array_size(probes) > MAX_PROBES)
        return fail("it has no list of at most %d probes", MAX_PROBES);
    report->targets = allocate(2 * json_array_size(probes) + 1, sizeof *report->targets);
    // The probes are built with the same release of GCC as this file.
    report->same_compiler = strtoul(compiler, NULL, 10) == __GNUC__;
    size_t index = 0;
    json_array_foreach (probes, index, entry)
        if (read_probe(report, entry, index))
            return -1;
    qsort(report->targets, report->count, sizeof *report->targets, compare_names);
    hold_back(report);
    return 0;
}

int32_t probe_report_read(struct probe_report *report, int32_t file, const char *label)
{
    *report = (struct probe_report){0};
    json_t *root = load(file, label);
    if (!root)
        return -1;
    const char *format = json_string_value(json_object_get(root, "format"));
    double version = json_number_value(json_object_get(root, "version"));
    int32_t status = 0;
    if (!format || strcmp(format, PROBE_FORMAT) != 0)
        status = fail("%s is no report of the probe; make one with pmusim-probe-ABI >report.json", label);
    else if (version > PROBE_VERSION)
        status = fail("%s has version %g, and this pmusim reads up to %d; upgrade it, or use its own probe",
                      label, version, PROBE_VERSION);
    else if ((version < 1 && fail("it has no version")) || read_body(report, root))
        status = fail("%s is damaged: %s; run the probe again", label, failure());
    else if (check_loads(report))
        status = fail("%s cannot be fitted: %s; make it again with this pmusim's probe", label, failure());
    json_decref(root);
    if (status)
        probe_report_free(report);
    return status;
}
