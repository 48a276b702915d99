// pmusim stat
#include "sim/tools/cli/commands.h"
#include "sim/tools/report/counts.h"
#include "sim/tools/report/topdown_report.h"

enum {
    KEY_JSON = 0x200,
    KEY_TOPDOWN,
};

struct stat_options {
    struct recipe recipe;
    struct output output;
    bool json, topdown;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct stat_options *options = state->input;
    if (key == ARGP_KEY_INIT)
        share_recipe(state, &options->recipe);
    else if (key == 'o')
        options->output.path = text;
    else if (key == KEY_JSON)
        options->json = true;
    else if (key == KEY_TOPDOWN)
        options->topdown = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int32_t command_stat(int32_t argc, char **argv)
{
    const struct argp parser = {
        .options =
            (const struct argp_option[]){
                {"json", KEY_JSON, NULL, 0, "Report as JSON", 0},
                {"topdown", KEY_TOPDOWN, NULL, 0, "Also give the cycles by cause, exactly, and the IPC", 0},
                {"output", 'o', "FILE", 0, "Report here, not on standard error", 0},
                {0},
            },
        .parser = parse_option,
        .doc = "Count events through the driver, beside their true counts.",
        .children = counting_children,
    };
    struct stat_options options = {.recipe = DEFAULT_RECIPE};
    parse_command(&parser, argc, argv, &options);
    struct session *session = open_outputs(&options.output, 1, &options.recipe)
                                  ? NULL
                                  : open_program(&options.recipe, SESSION_COUNT);
    struct analysis analysis = {0};
    if (session && options.topdown)
        topdown_attach(&analysis, session);
    int32_t status = session ? run_program(session) : -1;
    if (status >= 0)
        (options.json ? counts_print_json : counts_print_text)(
            session, options.topdown ? &analysis.topdown : NULL, report_stream(&options.output));
    session_close(session);
    analysis_free(&analysis);
    return close_outputs(&options.output, 1, status);
}
