// The verdicts as text, JSON and JUnit XML.
#include "sim/check/check.h"
#include "sim/error.h"
#include "sim/report/html.h"
#include "sim/report/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FOR_EACH_JOB(job, check)                                                                             \
    for (const struct check_job *job = (check)->jobs; job < (check)->jobs + (check)->job_count; job++)

static const char *cpu_of(const struct check_job *job)
{
    return job->cpu ? job->cpu : "filter";
}

// ---- Text

static void print_findings(const struct check_job *job, FILE *stream)
{
    for (size_t index = 0; index < job->verdict.finding_count; index++) {
        const struct finding *finding = &job->verdict.findings[index];
        fprintf(stream, "  %s", finding->subject);
        if (finding->sample)
            fprintf(stream, ", in sample %" PRIu64, finding->sample);
        fprintf(stream, "\n    expected:    %s\n    actual:      %s\n", finding->expected, finding->actual);
        if (finding->instruction[0])
            fprintf(stream, "    instruction: %s\n", finding->instruction);
    }
    char *command = check_command(job);
    fprintf(stream, "  repeat with: %s\n", command);
    free(command);
}

static bool fail_alike(const struct check_job *one, const struct check_job *other)
{
    return one->scenario == other->scenario && one->verdict.finding_count && other->verdict.finding_count &&
           strcmp(one->verdict.findings[0].subject, other->verdict.findings[0].subject) == 0;
}

// A scenario that fails in one way on several CPUs is shown once.
static void print_failure(const struct check *check, const struct check_job *job, FILE *stream)
{
    for (const struct check_job *earlier = check->jobs; earlier < job; earlier++)
        if (fail_alike(earlier, job))
            return;
    fprintf(stream, "FAILED %s%s%s", job->scenario->name, job->cpu ? " on " : "", job->cpu ? job->cpu : "");
    for (const struct check_job *later = job + 1; later < check->jobs + check->job_count; later++)
        if (fail_alike(job, later))
            fprintf(stream, ", %s", cpu_of(later));
    fputc('\n', stream);
    print_findings(job, stream);
    fputc('\n', stream);
}

static void print_known_fault(const struct check *check, enum known_fault fault, FILE *stream)
{
    const struct check_job *last = NULL;
    FOR_EACH_JOB (job, check) {
        if (!job->verdict.known[fault] || (last && last->cpu == job->cpu))
            continue;
        if (!last)
            fprintf(stream, "known fault %s: %s (%s on", known_faults[fault].name,
                    known_faults[fault].description, job->scenario->name);
        fprintf(stream, "%s %s", last ? "," : "", cpu_of(job));
        last = job;
    }
    if (last)
        fputs(")\n", stream);
}

void check_print_text(const struct check *check, FILE *stream)
{
    FOR_EACH_JOB (job, check)
        if (job->verdict.finding_count)
            print_failure(check, job, stream);
    for (enum known_fault fault = 0; fault < KNOWN_FAULT_COUNT; fault++)
        print_known_fault(check, fault, stream);
    for (size_t kind = 0; driver_kind_at(kind); kind++)
        if (check->drivers[kind].version)
            fprintf(stream, "%s driver: Linux %s, sources %.12s\n", driver_kind_at(kind)->title,
                    check->drivers[kind].version, check->drivers[kind].hash);
    fprintf(stream, "%s: %zu passed, %zu rightly refused, %zu with known faults, %zu failed\n",
            check_count(check, OUTCOME_FAILED) ? "FAIL" : "PASS", check_count(check, OUTCOME_PASSED),
            check_count(check, OUTCOME_REFUSED), check_count(check, OUTCOME_KNOWN),
            check_count(check, OUTCOME_FAILED));
}

// ---- JSON

static json_t *json_list(const char *const *texts)
{
    json_t *array = json_array();
    for (; *texts; texts++)
        json_array_append_new(array, json_text(*texts));
    return array;
}

static json_t *json_recipe(const struct check *check)
{
    json_t *drivers = json_object();
    for (size_t kind = 0; driver_kind_at(kind); kind++)
        if (check->drivers[kind].version)
            json_object_set_new(drivers, driver_kind_at(kind)->title,
                                json_pack("{so ss}", "version", json_text(check->drivers[kind].version),
                                          "sha256", check->drivers[kind].hash));
    char *required = branch_filter_describe(check->required);
    json_t *recipe = json_pack(
        "{so so so so so ss sI so}", "cpus", json_list(check->cpus.count ? check->cpus.items : config_cpus),
        "only", json_list(check->only.items), "kernel", json_text(check->kernel), "shim_include",
        json_text(check->shim_include), "sw_filter", json_text(check->software_filter), "require", required,
        "seed", (json_int_t)DEFAULT_RECIPE.seed, "drivers", drivers);
    free(required);
    return recipe;
}

static json_t *json_finding(const struct finding *finding)
{
    return json_pack("{so so so so so}", "subject", json_text(finding->subject), "expected",
                     json_text(finding->expected), "actual", json_text(finding->actual), "instruction",
                     json_text(finding->instruction[0] ? finding->instruction : NULL), "sample",
                     finding->sample ? json_integer((json_int_t)finding->sample) : json_null());
}

static json_t *json_job(const struct check_job *job)
{
    json_t *failures = json_array();
    json_t *known = json_array();
    for (size_t index = 0; index < job->verdict.finding_count; index++)
        json_array_append_new(failures, json_finding(&job->verdict.findings[index]));
    for (size_t fault = 0; fault < KNOWN_FAULT_COUNT; fault++)
        if (job->verdict.known[fault])
            json_array_append_new(known, json_string(known_faults[fault].name));
    char *command = check_command(job);
    json_t *result = json_pack("{ss so ss sI so so so}", "scenario", job->scenario->name, "cpu",
                               json_text(job->cpu), "outcome", outcome_names[verdict_outcome(&job->verdict)],
                               "samples", (json_int_t)job->verdict.samples, "command", json_text(command),
                               "known_faults", known, "failures", failures);
    free(command);
    return result;
}

void check_print_json(const struct check *check, FILE *stream)
{
    json_t *summary = json_object();
    json_t *results = json_array();
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        json_object_set_new(summary, outcome_names[outcome],
                            json_integer((json_int_t)check_count(check, outcome)));
    FOR_EACH_JOB (job, check)
        json_array_append_new(results, json_job(job));
    json_print(json_pack("{si so so so}", "format", JSON_FORMAT, "recipe", json_recipe(check), "summary",
                         summary, "results", results),
               stream);
}

// ---- JUnit

// XML has no way to write bytes that are not UTF-8, or most control characters.
static void xml_text(FILE *stream, const char *text)
{
    json_t *valid = json_text(text);
    char *printable = format_text("%s", json_string_value(valid));
    for (char *byte = printable; *byte; byte++)
        if ((uint8_t)*byte < ' ' && *byte != '\n' && *byte != '\t')
            *byte = '?';
    html_text(stream, printable);
    free(printable);
    json_decref(valid);
}

static void print_junit_failure(const struct check_job *job, FILE *stream)
{
    char *details = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&details, &size);
    print_findings(job, text);
    fclose(text);
    const struct finding *first = job->verdict.findings;
    fputs("      <failure message=\"", stream);
    xml_text(stream, TEXT("%s: %s", first->subject, first->actual));
    fputs("\">", stream);
    xml_text(stream, details);
    fputs("</failure>\n", stream);
    free(details);
}

void check_print_junit(const struct check *check, FILE *stream)
{
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"pmusim check\" tests=\"%zu\" failures=\"%zu\">\n",
            check->job_count, check_count(check, OUTCOME_FAILED));
    FOR_EACH_JOB (job, check) {
        fputs("    <testcase classname=\"", stream);
        xml_text(stream, cpu_of(job));
        fprintf(stream, "\" name=\"%s\">\n", job->scenario->name);
        if (job->verdict.finding_count)
            print_junit_failure(job, stream);
        if (verdict_outcome(&job->verdict) == OUTCOME_REFUSED)
            fputs("      <system-out>The driver refuses the request, as it may.</system-out>\n", stream);
        if (verdict_outcome(&job->verdict) == OUTCOME_KNOWN) {
            fputs("      <system-out>Known faults:", stream);
            for (size_t fault = 0; fault < KNOWN_FAULT_COUNT; fault++)
                if (job->verdict.known[fault])
                    fprintf(stream, " %s", known_faults[fault].name);
            fputs("</system-out>\n", stream);
        }
        fputs("    </testcase>\n", stream);
    }
    fputs("  </testsuite>\n</testsuites>\n", stream);
}
