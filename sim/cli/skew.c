// pmusim skew
#include "sim/cli/commands.h"
#include "sim/report/json.h"
#include "sim/report/skew_report.h"

enum {
    KEY_JSON = 0x200
};
enum {
    OUTPUT_REPORT,
    OUTPUT_COUNT
};

struct skew_options {
    struct recipe recipe;
    struct output outputs[OUTPUT_COUNT];
    bool json;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct skew_options *options = state->input;
    if (key == ARGP_KEY_INIT)
        share_recipe(state, &options->recipe);
    else if (key == 'o')
        options->outputs[OUTPUT_REPORT].path = text;
    else if (key == KEY_JSON)
        options->json = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static int32_t measure(struct session *session, const struct skew_options *options)
{
    struct skew_report report;
    FILE *stream = report_stream(&options->outputs[OUTPUT_REPORT]);
    int32_t status = skew_report_attach(&report, session) ? -1 : run_program(session);
    if (status >= 0 && options->json)
        json_print(skew_report_json(&report), stream);
    else if (status >= 0)
        skew_report_print(&report, stream);
    skew_report_free(&report);
    return status;
}

int32_t command_skew(int32_t argc, char **argv)
{
    const struct argp parser = {
        .options =
            (const struct argp_option[]){
                {"json", KEY_JSON, NULL, 0, "Report as JSON", 0},
                {"output", 'o', "FILE", 0, "Report here, not on standard error", 0},
                {0},
            },
        .parser = parse_option,
        .doc = "Sample a program, and report how far the samples lie from the truth.",
        .children = sampling_children,
    };
    struct skew_options options = {.recipe = DEFAULT_RECIPE};
    parse_command(&parser, argc, argv, &options);
    struct session *session = open_outputs(options.outputs, OUTPUT_COUNT, &options.recipe)
                                  ? NULL
                                  : open_program(&options.recipe, SESSION_SAMPLE);
    int32_t status = session ? measure(session, &options) : -1;
    session_close(session);
    return close_outputs(options.outputs, OUTPUT_COUNT, status);
}
