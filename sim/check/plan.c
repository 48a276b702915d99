// Pairs scenarios with CPUs, and writes each pair as the command that a user would type.
#include "sim/check/check.h"
#include "sim/error.h"
#include "sim/pmu/pmu.h"
#include "sim/resources.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct words {
    char **items;
    size_t count;
};

// Takes over the word.
static void add_word(struct words *words, char *word)
{
    words->items = reallocate(words->items, words->count + 2, sizeof *words->items);
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

static void add_words(struct words *words, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, " ");
        add_word(words, format_text("%.*s", (int)length, text));
        text += length + (text[length] == ' ');
    }
}

static void add_option(struct words *words, const char *option, const char *value)
{
    if (!value)
        return;
    add_words(words, option);
    add_word(words, format_text("%s", value));
}

static const char *software_filter(const struct check *check)
{
    return check->software_filter ? check->software_filter : check->kernel ? "none" : "builtin";
}

static char **command_words(const struct check *check, const struct scenario *scenario, const char *cpu,
                            const struct config *config)
{
    struct words words = {0};
    if (scenario->kind == SCENARIO_FILTER_WORDS) {
        add_option(&words, "check --sw-filter", software_filter(check));
        add_option(&words, "--only", scenario->name);
        return words.items;
    }
    add_option(&words, scenario->kind == SCENARIO_STAT ? "stat --cpu" : "record --cpu", cpu);
    add_option(&words, "--kernel", check->kernel);
    add_option(&words, "--shim-include", check->shim_include);
    if (strstr(scenario->options, "-j ") && !strstr(scenario->options, "--sw-filter"))
        add_option(&words, "--sw-filter", check->software_filter);
    add_words(&words, scenario->options);
    char *events = scenario->more_events ? scenario->more_events(config) : NULL;
    add_option(&words, "-e", events);
    free(events);
    add_words(&words, "--");
    size_t program = words.count;
    add_words(&words, scenario->workload);
    char *name = format_text("traces/workloads/%s", words.items[program]);
    free(words.items[program]);
    words.items[program] = resource_path(name);
    free(name);
    return words.items;
}

static bool is_chosen(const struct check *check, const struct scenario *scenario)
{
    if (scenario->kind == SCENARIO_FILTER_WORDS && strcmp(software_filter(check), "none") == 0)
        return false;
    for (size_t index = 0; index < check->only.count; index++)
        if (fnmatch(check->only.items[index], scenario->name, 0) == 0)
            return true;
    return !check->only.count;
}

static bool is_planned(const struct check *check, const struct scenario *scenario, const char *cpu)
{
    for (const struct check_job *job = check->jobs; job < check->jobs + check->job_count; job++)
        if (job->scenario == scenario && (!job->cpu || strcmp(job->cpu, cpu) == 0))
            return true;
    return false;
}

static int32_t plan_cpu(struct check *check, const char *cpu)
{
    struct config config;
    if (config_load(&config, cpu, NULL, 0))
        return -1;
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++) {
        if (!(scenario->cpus & cpu_set_of(&config)) || !is_chosen(check, scenario) ||
            is_planned(check, scenario, cpu))
            continue;
        check->jobs = reallocate(check->jobs, check->job_count + 1, sizeof *check->jobs);
        check->jobs[check->job_count++] = (struct check_job){
            .scenario = scenario,
            .cpu = scenario->kind == SCENARIO_FILTER_WORDS ? NULL : cpu,
            .driver = pmu_at(&config, 0)->driver,
            .words = command_words(check, scenario, cpu, &config),
        };
    }
    config_free(&config);
    return 0;
}

int32_t check_plan(struct check *check)
{
    for (const char *const *cpu = check->cpus.count ? check->cpus.items : config_cpus; *cpu; cpu++)
        if (plan_cpu(check, *cpu))
            return -1;
    // A mistyped name must not pass for a clean result.
    for (const char *const *pattern = check->only.items; *pattern; pattern++) {
        size_t index = 0;
        while (index < check->job_count && fnmatch(*pattern, check->jobs[index].scenario->name, 0) != 0)
            index++;
        if (index == check->job_count)
            return fail(
                "--only \"%s\" matches no scenario for these CPUs and this filter; see pmusim list checks",
                *pattern);
    }
    return 0;
}

void check_free(struct check *check)
{
    for (struct check_job *job = check->jobs; job < check->jobs + check->job_count; job++) {
        for (char **word = job->words; *word; word++)
            free(*word);
        free(job->words);
    }
    for (size_t kind = 0; driver_kind_at(kind); kind++) {
        free(check->drivers[kind].version);
        free(check->drivers[kind].hash);
    }
    free(check->jobs);
}

static void print_quoted(FILE *stream, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/";
    if (word[0] && !word[strspn(word, plain)]) {
        fputs(word, stream);
        return;
    }
    fputc('\'', stream);
    for (; *word; word++)
        *word == '\'' ? fputs("'\\''", stream) : fputc(*word, stream);
    fputc('\'', stream);
}

char *check_command(const struct check_job *job)
{
    char *command = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&command, &size);
    uint64_t sample = job->verdict.finding_count ? job->verdict.findings[0].sample : 0;
    fputs("pmusim", stream);
    for (char **word = job->words; *word; word++) {
        if (sample && strcmp(*word, "--") == 0)
            fprintf(stream, " --max-samples %" PRIu64, sample);
        fputc(' ', stream);
        print_quoted(stream, *word);
    }
    fclose(stream);
    return command;
}
