// Pairs scenarios with CPUs, and writes each pair as the command that a user would type.
#include "sim/base/error.h"
#include "sim/base/resources.h"
#include "sim/pmu/pmu.h"
#include "sim/tools/check/check.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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

static const struct scenario own_run = {"own-run", "The user's own run", .kind = SCENARIO_RECORD};
static const struct scenario own_sequence = {"sequence", "The user's own sequence", .kind = SCENARIO_CASES};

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
    return branch_filter_name(check->software_filter, check->kernel);
}

static void add_own_run(struct words *words, const struct check *check)
{
    add_option(words, "--sw-filter", check->software_filter);
    for (const char *const *word = check->run_options; *word; word++)
        add_word(words, format_text("%s", *word));
    add_words(words, "--");
    for (const char *const *word = check->program; *word; word++)
        add_word(words, format_text("%s", *word));
}

static void add_workload(struct words *words, const struct check *check, const struct scenario *scenario,
                         const struct config *config)
{
    if (strstr(scenario->options, "-j ") && !strstr(scenario->options, "--sw-filter"))
        add_option(words, "--sw-filter", check->software_filter);
    add_words(words, scenario->options);
    char *events = scenario->more_events ? scenario->more_events(config) : NULL;
    add_option(words, "-e", events);
    free(events);
    add_words(words, "--");
    size_t program = words->count;
    add_words(words, scenario->workload);
    char *name = format_text("traces/workloads/%s", words->items[program]);
    free(words->items[program]);
    words->items[program] = resource_path(name);
    free(name);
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
    bool is_sequence = scenario->kind == SCENARIO_CASES || scenario->kind == SCENARIO_RANDOM;
    add_option(&words,
               is_sequence                       ? "check --cpu"
               : scenario->kind == SCENARIO_STAT ? "stat --cpu"
                                                 : "record --cpu",
               cpu);
    add_option(&words, "--kernel", check->kernel);
    add_option(&words, "--shim-include", check->shim_include);
    if (check->seed != DEFAULT_RECIPE.seed)
        add_option(&words, "--seed", TEXT("%" PRIu64, check->seed));
    if (is_sequence)
        add_option(&words, check->sequence ? "--sequence" : "--only",
                   check->sequence ? check->sequence : scenario->name);
    else if (check->program)
        add_own_run(&words, check);
    else
        add_workload(&words, check, scenario, config);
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
    FOR_EACH_JOB (job, check)
        if (job->scenario == scenario && (!job->cpu || strcmp(job->cpu, cpu) == 0))
            return true;
    return false;
}

static void add_job(struct check *check, const struct scenario *scenario, const char *cpu,
                    const struct config *config, const struct pmu_ops *pmu)
{
    if (is_planned(check, scenario, cpu))
        return;
    check->jobs = reallocate(check->jobs, check->job_count + 1, sizeof *check->jobs);
    check->jobs[check->job_count++] = (struct check_job){
        .scenario = scenario,
        .cpu = scenario->kind == SCENARIO_FILTER_WORDS ? NULL : cpu,
        .pmu = pmu,
        .chip = pmu->check->chip_of(config),
        .first_linux = pmu->check->first_linux ? pmu->check->first_linux(config) : 0,
        .words = command_words(check, scenario, cpu, config),
        .verdict = allocate(1, sizeof(struct verdict)),
    };
}

static int32_t plan_cpu(struct check *check, const char *cpu)
{
    struct config config;
    if (config_load(&config, cpu, NULL, 0))
        return -1;
    FOR_EACH_PMU (pmu, &config) {
        if (!pmu->check)
            continue;
        if (check->program || check->sequence) {
            add_job(check, check->program ? &own_run : &own_sequence, cpu, &config, pmu);
            continue;
        }
        for (const struct scenario *scenario = pmu->check->scenarios; scenario->name; scenario++)
            if ((scenario->cpus & pmu->check->chip_of(&config)) && is_chosen(check, scenario))
                add_job(check, scenario, cpu, &config, pmu);
    }
    config_free(&config);
    return 0;
}

int32_t check_plan(struct check *check)
{
    if (check->program && !check->cpus.count) {
        enum isa isa = ISA_POWER_LITTLE;
        if (linux_identify_program(check->program[0], &isa))
            return -1;
        check->cpus.items[check->cpus.count++] = default_cpu(isa);
    }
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

void check_free_job(struct check_job *job)
{
    for (char **word = job->words; *word; word++)
        free(*word);
    free(job->words);
    free(job->verdict);
}

void check_free(struct check *check)
{
    FOR_EACH_JOB (job, check)
        check_free_job(job);
    for (struct check_driver *driver = check->drivers; driver < check->drivers + MAX_DRIVER_KINDS; driver++) {
        driver_unload(driver->loaded);
        free(driver->warnings);
        if (driver->hits)
            munmap(driver->hits, driver->probe_count);
    }
    coverage_free(&check->coverage);
    changes_free(&check->changes);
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
    const struct finding *first = job->verdict->finding_count ? job->verdict->findings : NULL;
    uint64_t sample = first ? first->sample : 0;
    fputs("pmusim", stream);
    for (char **word = job->words; *word; word++) {
        if (first && first->sequence[0] && strcmp(*word, "--only") == 0) {
            fputs(" --sequence ", stream);
            print_quoted(stream, first->sequence);
            break;
        }
        if (sample && strcmp(*word, "--") == 0) {
            fprintf(stream, " --max-samples %" PRIu64, sample);
            sample = 0;
        }
        fputc(' ', stream);
        print_quoted(stream, *word);
    }
    fclose(stream);
    return command;
}
