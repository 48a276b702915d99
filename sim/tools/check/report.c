// The verdicts as text, JSON and JUnit XML.
#include "sim/base/error.h"
#include "sim/base/printable.h"
#include "sim/tools/check/check.h"
#include "sim/tools/report/html.h"
#include "sim/tools/report/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_GAPS_SHOWN = 40
};

static const char *const status_names[] = {"PASS", "FAIL", "INCOMPLETE"};
static const char *const gap_names[] = {[GAP_NOT_COMPILED] = "not compiled", [GAP_NEVER_RAN] = "never ran"};

static size_t count_old(const struct check *check)
{
    size_t count = 0;
    FOR_EACH_JOB (job, check)
        count += job->old_findings != 0;
    return count;
}

static bool is_mended(const struct check *check, enum known_fault fault)
{
    if (!check->baseline || !check_saw(check->baseline, fault) || check_saw(check, fault))
        return false;
    // A run that failed or was refused had no chance to show it.
    FOR_EACH_JOB (job, check)
        if (check->baseline->jobs[job - check->jobs].verdict->known[fault] &&
            verdict_outcome(job->verdict) != OUTCOME_FAILED && !job->verdict->refused)
            return true;
    return false;
}

static const char *cpu_of(const struct check_job *job)
{
    return job->cpu ? job->cpu : "filter";
}

// ---- Text

static void print_findings(const struct check_job *job, FILE *stream)
{
    for (size_t index = 0; index < job->verdict->finding_count; index++) {
        const struct finding *finding = &job->verdict->findings[index];
        fprintf(stream, "  %s", finding->subject);
        if (finding->sample)
            fprintf(stream, ", in sample %" PRIu64, finding->sample);
        fprintf(stream, "\n    expected:    %s\n    actual:      %s\n", finding->expected, finding->actual);
        if (finding->instruction[0])
            fprintf(stream, "    instruction: %s\n", finding->instruction);
        if (finding->step[0])
            fprintf(stream, "    step:        %s\n", finding->step);
    }
    char *command = check_command(job);
    fprintf(stream, "  repeat with: %s\n", command);
    free(command);
}

static bool fail_alike(const struct check_job *one, const struct check_job *other)
{
    return one->scenario == other->scenario && one->verdict->finding_count && other->verdict->finding_count &&
           strcmp(one->verdict->findings[0].subject, other->verdict->findings[0].subject) == 0;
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
        if (!job->verdict->known[fault] || (last && last->cpu == job->cpu))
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

static void print_gaps(const struct changes *changes, size_t most, FILE *stream)
{
    for (size_t index = 0; index < changes->gap_count && index < most; index++) {
        const struct gap *gap = &changes->gaps[index];
        fprintf(stream, "%s: %s:%zu%s%s\n", gap_names[gap->reason], gap->path, gap->first,
                gap->last == gap->first ? "" : TEXT("-%zu", gap->last),
                gap->removed ? " of the baseline, removed" : "");
    }
    if (changes->gap_count > most)
        fprintf(stream, "and %zu more places; --json lists them all\n", changes->gap_count - most);
}

static void print_comparison(const struct check *check, FILE *stream)
{
    FOR_EACH_JOB (job, check)
        if (job->fixed)
            fprintf(stream, "fixed: %s on %s (%s: %s)\n", job->scenario->name, cpu_of(job),
                    job->fixed->subject, job->fixed->actual);
    for (enum known_fault fault = 0; fault < KNOWN_FAULT_COUNT; fault++)
        if (is_mended(check, fault))
            fprintf(stream, "fixed: the known fault %s\n", known_faults[fault].name);
    if (count_old(check))
        fprintf(stream, "%zu scenarios have faults that the baseline has too, which do not count\n",
                count_old(check));
    print_gaps(&check->changes, MOST_GAPS_SHOWN, stream);
    if (check->changes.lines)
        fprintf(stream, "%zu of %zu changed lines of PMU code were judged\n",
                check->changes.lines - check->changes.unjudged, check->changes.lines);
    else
        fputs("no line of PMU code differs from the baseline\n", stream);
}

static void print_drivers(const struct check *check, FILE *stream)
{
    fputs("lines run   blocks run  of the files that were judged\n", stream);
    for (size_t index = 0; index < check->coverage.count; index++) {
        const struct covered_file *file = &check->coverage.files[index];
        if (file->blocks)
            fprintf(stream, "%9s %12s  %s\n", TEXT("%zu/%zu", file->lines_run, file->code_lines),
                    TEXT("%zu%%", file->blocks_run * 100 / file->blocks), file->path);
    }
    for (size_t kind = 0; driver_kind_at(kind); kind++) {
        const struct check_driver *driver = &check->drivers[kind];
        if (driver->loaded)
            fprintf(stream, "%s%s driver: Linux %s, sources %.12s\n", driver->warnings,
                    driver_kind_at(kind)->title, driver_version(driver->loaded),
                    driver_source_hash(driver->loaded));
    }
}

static void print_all(const struct check *check, FILE *stream)
{
    FOR_EACH_JOB (job, check)
        if (job->verdict->finding_count)
            print_failure(check, job, stream);
    for (enum known_fault fault = 0; fault < KNOWN_FAULT_COUNT && !check->baseline; fault++)
        print_known_fault(check, fault, stream);
    print_drivers(check, stream);
    if (check->baseline)
        print_comparison(check, stream);
    fprintf(stream, "%s: %zu passed, %zu rightly refused, %zu with known faults, %zu failed\n",
            status_names[check_status(check)], check_count(check, OUTCOME_PASSED),
            check_count(check, OUTCOME_REFUSED), check_count(check, OUTCOME_KNOWN),
            check_count(check, OUTCOME_FAILED));
}

// Paths and messages come from the user's tree, and may hold control codes.
void check_print_text(const struct check *check, FILE *stream)
{
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    print_all(check, memory);
    fclose(memory);
    char *safe = printable(text, "\n\t");
    fputs(safe, stream);
    free(safe);
    free(text);
}

// ---- JSON

static json_t *json_drivers(const struct check *check)
{
    json_t *drivers = json_object();
    for (size_t kind = 0; driver_kind_at(kind); kind++) {
        const struct driver *driver = check->drivers[kind].loaded;
        if (driver)
            json_object_set_new(drivers, driver_kind_at(kind)->title,
                                json_pack("{so ss}", "version", json_text(driver_version(driver)), "sha256",
                                          driver_source_hash(driver)));
    }
    return drivers;
}

static json_t *json_recipe(const struct check *check)
{
    char *required = branch_filter_describe(check->required);
    json_t *recipe = json_pack(
        "{so so so so so ss sI so}", "cpus", json_texts(check->cpus.count ? check->cpus.items : config_cpus),
        "only", json_texts(check->only.items), "kernel", json_text(check->kernel), "shim_include",
        json_text(check->shim_include), "sw_filter", json_text(check->software_filter), "require", required,
        "seed", (json_int_t)check->seed, "drivers", json_drivers(check));
    free(required);
    if (check->baseline)
        json_object_set_new(recipe, "baseline",
                            json_pack("{so so so}", "kernel", json_text(check->baseline->kernel), "patches",
                                      json_texts(check->patches), "drivers", json_drivers(check->baseline)));
    return recipe;
}

static json_t *json_files(const struct coverage *coverage)
{
    json_t *files = json_array();
    for (size_t index = 0; index < coverage->count; index++) {
        const struct covered_file *file = &coverage->files[index];
        if (file->blocks)
            json_array_append_new(files,
                                  json_pack("{so sI sI sI sI}", "path", json_text(file->path), "lines",
                                            (json_int_t)file->code_lines, "lines_run",
                                            (json_int_t)file->lines_run, "blocks", (json_int_t)file->blocks,
                                            "blocks_run", (json_int_t)file->blocks_run));
    }
    return files;
}

static json_t *json_warnings(const struct check *check)
{
    json_t *warnings = json_array();
    for (size_t kind = 0; kind < MAX_DRIVER_KINDS; kind++)
        for (const char *line = check->drivers[kind].warnings; line && *line; line += strcspn(line, "\n") + 1)
            json_array_append_new(warnings, json_text(TEXT("%.*s", (int)strcspn(line, "\n"), line)));
    return warnings;
}

static json_t *json_changes(const struct check *check)
{
    if (!check->baseline)
        return json_null();
    json_t *gaps = json_array();
    json_t *fixed = json_array();
    for (size_t index = 0; index < check->changes.gap_count; index++) {
        const struct gap *gap = &check->changes.gaps[index];
        json_array_append_new(gaps, json_pack("{so sI sI sb ss}", "path", json_text(gap->path), "first",
                                              (json_int_t)gap->first, "last", (json_int_t)gap->last,
                                              "removed", gap->removed, "reason", gap_names[gap->reason]));
    }
    for (enum known_fault fault = 0; fault < KNOWN_FAULT_COUNT; fault++)
        if (is_mended(check, fault))
            json_array_append_new(fixed, json_string(known_faults[fault].name));
    return json_pack("{sI so so}", "lines", (json_int_t)check->changes.lines, "unjudged", gaps,
                     "fixed_known_faults", fixed);
}

static json_t *json_finding(const struct finding *finding)
{
    return json_pack("{so so so so so so}", "step", json_text(finding->step[0] ? finding->step : NULL),
                     "subject", json_text(finding->subject), "expected", json_text(finding->expected),
                     "actual", json_text(finding->actual), "instruction",
                     json_text(finding->instruction[0] ? finding->instruction : NULL), "sample",
                     finding->sample ? json_integer((json_int_t)finding->sample) : json_null());
}

static json_t *json_job(const struct check_job *job)
{
    json_t *failures = json_array();
    json_t *known = json_array();
    for (size_t index = 0; index < job->verdict->finding_count; index++)
        json_array_append_new(failures, json_finding(&job->verdict->findings[index]));
    for (size_t fault = 0; fault < KNOWN_FAULT_COUNT; fault++)
        if (job->verdict->known[fault])
            json_array_append_new(known, json_string(known_faults[fault].name));
    char *command = check_command(job);
    json_t *result = json_pack("{ss so ss sI so so so}", "scenario", job->scenario->name, "cpu",
                               json_text(job->cpu), "outcome", outcome_names[verdict_outcome(job->verdict)],
                               "samples", (json_int_t)job->verdict->samples, "command", json_text(command),
                               "known_faults", known, "failures", failures);
    json_object_set_new(result, "old_faults", json_integer((json_int_t)job->old_findings));
    json_object_set_new(result, "fixed", job->fixed ? json_finding(job->fixed) : json_null());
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
    json_print(json_pack("{si ss so so so so so so}", "format", JSON_FORMAT, "verdict",
                         status_names[check_status(check)], "recipe", json_recipe(check), "summary", summary,
                         "files", json_files(&check->coverage), "warnings", json_warnings(check), "changes",
                         json_changes(check), "results", results),
               stream);
}

// ---- JUnit

// XML has no way to write bytes that are not UTF-8, or most control characters.
static void xml_text(FILE *stream, const char *text)
{
    json_t *valid = json_text(text);
    char *cleaned = format_text("%s", json_string_value(valid));
    for (char *byte = cleaned; *byte; byte++)
        if ((uint8_t)*byte < ' ' && *byte != '\n' && *byte != '\t')
            *byte = '?';
    html_text(stream, cleaned);
    free(cleaned);
    json_decref(valid);
}

static void print_junit_failure(const struct check_job *job, FILE *stream)
{
    char *details = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&details, &size);
    print_findings(job, text);
    fclose(text);
    const struct finding *first = job->verdict->findings;
    fputs("      <failure message=\"", stream);
    xml_text(stream, TEXT("%s: %s", first->subject, first->actual));
    fputs("\">", stream);
    xml_text(stream, details);
    fputs("</failure>\n", stream);
    free(details);
}

static void print_junit_changes(const struct changes *changes, FILE *stream)
{
    fputs("    <testcase classname=\"baseline\" name=\"changed-lines\">\n", stream);
    if (changes->unjudged) {
        char *details = NULL;
        size_t size = 0;
        FILE *text = open_memstream(&details, &size);
        print_gaps(changes, SIZE_MAX, text);
        fclose(text);
        fprintf(stream, "      <failure message=\"INCOMPLETE: %zu changed lines were not judged\">",
                changes->unjudged);
        xml_text(stream, details);
        fputs("</failure>\n", stream);
        free(details);
    }
    fputs("    </testcase>\n", stream);
}

void check_print_junit(const struct check *check, FILE *stream)
{
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"pmusim check\" tests=\"%zu\" failures=\"%zu\">\n",
            check->job_count + (check->baseline != NULL),
            check_count(check, OUTCOME_FAILED) + (check->changes.unjudged != 0));
    if (check->baseline)
        print_junit_changes(&check->changes, stream);
    FOR_EACH_JOB (job, check) {
        fputs("    <testcase classname=\"", stream);
        xml_text(stream, cpu_of(job));
        fprintf(stream, "\" name=\"%s\">\n", job->scenario->name);
        if (job->verdict->finding_count)
            print_junit_failure(job, stream);
        if (verdict_outcome(job->verdict) == OUTCOME_REFUSED)
            fputs("      <system-out>The driver refuses the request, as it may.</system-out>\n", stream);
        if (verdict_outcome(job->verdict) == OUTCOME_KNOWN) {
            fputs("      <system-out>Known faults:", stream);
            for (size_t fault = 0; fault < KNOWN_FAULT_COUNT; fault++)
                if (job->verdict->known[fault])
                    fprintf(stream, " %s", known_faults[fault].name);
            fputs("</system-out>\n", stream);
        }
        fputs("    </testcase>\n", stream);
    }
    fputs("  </testsuite>\n</testsuites>\n", stream);
}
