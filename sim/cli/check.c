// pmusim check, and pmusim list checks
#include "sim/check/check.h"

#include "sim/cli/list.h"
#include "sim/error.h"

#include <string.h>

enum {
    KEY_CPU = 0x200,
    KEY_KERNEL,
    KEY_SHIM_INCLUDE,
    KEY_SW_FILTER,
    KEY_REQUIRE,
    KEY_ONLY,
    KEY_JSON,
    KEY_JUNIT,
};
enum {
    OUTPUT_REPORT,
    OUTPUT_JUNIT,
    OUTPUT_COUNT
};

struct check_options {
    struct check check;
    struct output outputs[OUTPUT_COUNT];
    bool json;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct check_options *options = state->input;
    uint64_t filters = 0;
    switch (key) {
    case KEY_CPU:
        add_repeated(&options->check.cpus, "--cpu", text);
        return 0;
    case KEY_ONLY:
        add_repeated(&options->check.only, "--only", text);
        return 0;
    case KEY_KERNEL:
        options->check.kernel = text;
        return 0;
    case KEY_SHIM_INCLUDE:
        options->check.shim_include = text;
        return 0;
    case KEY_SW_FILTER:
        options->check.software_filter = text;
        return 0;
    case KEY_REQUIRE:
        if (branch_filter_parse(text, &filters))
            usage_error("--require: %s", failure());
        if (filters & PERF_SAMPLE_BRANCH_HV)
            usage_error(
                "--require: hv cannot be judged, as the BHRB holds no hypervisor branch; leave it out");
        options->check.required |= filters;
        return 0;
    case KEY_JSON:
        options->json = true;
        return 0;
    case KEY_JUNIT:
    case 'o':
        options->outputs[key == 'o' ? OUTPUT_REPORT : OUTPUT_JUNIT].path = text;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option check_options[] = {
    {"cpu", KEY_CPU, "NAME", 0, "Only this CPU, or FILE.ini; may be repeated (default: all)", 0},
    {"only", KEY_ONLY, "GLOB", 0, "Only these scenarios: see `pmusim list checks`; may be repeated", 0},
    {"kernel", KEY_KERNEL, "PATH", 0, "Judge the drivers of this Linux source folder or tarball", 0},
    {"shim-include", KEY_SHIM_INCLUDE, "FILE", 0, "Add a header to the shim that they are built against", 0},
    {"sw-filter", KEY_SW_FILTER, "FILTER", 0,
     "The software stage behind -j: builtin, none or FILE.c (default: builtin, or none with --kernel)", 0},
    {"require", KEY_REQUIRE, "FILTERS", 0,
     "Fail if one of these branch filters is refused, as in any_ret,save_type", 0},
    {"json", KEY_JSON, NULL, 0, "Report as JSON", 0},
    {"output", 'o', "FILE", 0, "Report here, not on standard output", 0},
    {"junit", KEY_JUNIT, "FILE", 0, "Also write JUnit XML", 0},
    {0},
};

static int32_t open_reports(struct check_options *options)
{
    const struct check *check = &options->check;
    const char *report = options->outputs[OUTPUT_REPORT].path;
    const char *junit = options->outputs[OUTPUT_JUNIT].path;
    if (junit && strcmp(junit, "-") == 0 && (!report || strcmp(report, "-") == 0))
        return fail("--junit - and the report would share standard output; add -o FILE");
    struct recipe inputs = {.kernel = check->kernel,
                            .shim_include = check->shim_include,
                            .software_filter = check->software_filter};
    for (const char *const *cpu = check->cpus.items; *cpu; cpu++) {
        inputs.cpu = *cpu;
        if (check_not_input(report, &inputs) || check_not_input(junit, &inputs))
            return -1;
    }
    return open_outputs(options->outputs, OUTPUT_COUNT, &inputs);
}

static int32_t judge(struct check_options *options)
{
    struct check *check = &options->check;
    if (check_plan(check) || open_reports(options) || check_run(check))
        return -1;
    FILE *report = options->outputs[OUTPUT_REPORT].file.stream;
    (options->json ? check_print_json : check_print_text)(check, report ? report : stdout);
    if (options->outputs[OUTPUT_JUNIT].path)
        check_print_junit(check, options->outputs[OUTPUT_JUNIT].file.stream);
    return check_count(check, OUTCOME_FAILED) ? 1 : 0;
}

int32_t command_check(int32_t argc, char **argv)
{
    const struct argp parser = {
        .options = check_options,
        .parser = parse_option,
        .doc = "Judge a driver or a branch filter against the truth. The status is 1 if it has a fault.",
    };
    struct check_options options = {.check.parse = parse_recipe};
    parse_command(&parser, argc, argv, &options);
    int32_t status = judge(&options);
    check_free(&options.check);
    return close_outputs(options.outputs, OUTPUT_COUNT, status);
}

int32_t list_checks(const struct recipe *recipe)
{
    struct config config = {0};
    if (recipe->cpu && config_load(&config, recipe->cpu, NULL, 0))
        return -1;
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
        if (!recipe->cpu || (scenario->cpus & cpu_set_of(&config)))
            printf("%-27s %s\n", scenario->name, scenario->purpose);
    config_free(&config);
    return 0;
}
