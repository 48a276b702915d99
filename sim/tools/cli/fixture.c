// pmusim fixture, and pmusim list cases
#include "sim/tools/fixture/fixture.h"

#include "sim/base/error.h"
#include "sim/base/resources.h"
#include "sim/tools/cli/list.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    KEY_INPUT = 0x200,
    KEY_CASE,
    KEY_HASHES_ONLY,
    KEY_KERNEL,
    KEY_SHIM_INCLUDE,
    KEY_TRUST,
};

// ---- make

struct make_options {
    struct fixture_request request;
    const char *folder;
};

static error_t parse_make_option(int key, char *text, struct argp_state *state)
{
    struct make_options *options = state->input;
    if (key == ARGP_KEY_INIT)
        share_recipe(state, &options->request.recipe);
    else if (key == KEY_INPUT)
        add_repeated(&options->request.inputs, "--input", text);
    else if (key == KEY_CASE)
        options->request.case_name = text;
    else if (key == ARGP_KEY_ARG && !options->folder && !state->quoted)
        options->folder = text;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp make_parser = {
    .options =
        (const struct argp_option[]){
            {"input", KEY_INPUT, "FILE", 0, "Keep a file or folder that the program reads", 0},
            {"case", KEY_CASE, "NAME", 0, "In place of a program, make an odd file: see `pmusim list cases`",
             0},
            {0},
        },
    .parser = parse_make_option,
    .args_doc = "DIR",
    .doc = "Sample a program, and keep perf.data, its truth and all that made them in the folder DIR.",
    .children = recording_children,
};

// The user's options come after the case's own, as if both had been typed.
static int32_t make_case(int32_t argc, char **argv, const struct fixture_case *chosen)
{
    char **arguments = allocate(MAX_CASE_OPTIONS + (size_t)argc + 1, sizeof *arguments);
    size_t count = 0;
    arguments[count++] = "fixture make";
    for (const char *const *option = chosen->options; *option; option++)
        arguments[count++] = (char *)*option;
    for (int32_t index = 1; index < argc; index++)
        arguments[count++] = argv[index];
    struct make_options options = {.request = {.recipe = DEFAULT_RECIPE, .pipe_layout = chosen->pipe_layout}};
    parse_command(&make_parser, (int32_t)count, arguments, &options);
    char *name = format_text("traces/workloads/%s", chosen->workload);
    char *program = resource_path(name);
    const char *const command[] = {program, chosen->argument, NULL};
    options.request.recipe.arguments = command;
    options.request.case_name = chosen->name;
    int32_t result = fixture_make(options.folder, &options.request);
    free(program);
    free(name);
    free(arguments);
    return result;
}

static int32_t make(int32_t argc, char **argv)
{
    struct make_options options = {.request.recipe = DEFAULT_RECIPE};
    struct recipe *recipe = &options.request.recipe;
    parse_command(&make_parser, argc, argv, &options);
    if (!options.folder || !*options.folder)
        return fail("name the fixture's folder, as in: pmusim fixture make DIR -- PROGRAM");
    if (!recipe->arguments == !options.request.case_name)
        return fail("name either a program, after --, or a --case");
    if (open_outputs(NULL, 0, recipe))
        return -1;
    if (options.request.case_name) {
        const struct fixture_case *chosen = fixture_case_find(options.request.case_name);
        return chosen ? make_case(argc, argv, chosen) : -1;
    }
    int waiting = 0;
    if (!recipe->standard_input && !isatty(STDIN_FILENO) && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 &&
        waiting)
        warning("the program's standard input is empty; to keep what was sent there, add --stdin /dev/stdin");
    return fixture_make(options.folder, &options.request);
}

// ---- verify and update

struct stored_options {
    struct fixture_driver driver;
    bool hashes_only;
    char **folders;
    size_t count;
};

static error_t parse_stored_option(int key, char *text, struct argp_state *state)
{
    struct stored_options *options = state->input;
    if (key == KEY_HASHES_ONLY)
        options->hashes_only = true;
    else if (key == KEY_TRUST)
        options->driver.trusts_fixture = true;
    else if (key == KEY_KERNEL)
        options->driver.kernel = text;
    else if (key == KEY_SHIM_INCLUDE)
        options->driver.shim_include = text;
    else if (key == ARGP_KEY_ARG)
        options->folders[options->count++] = text;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

#define KERNEL_OPTION                                                                                        \
    {"kernel", KEY_KERNEL, "PATH", 0, "Take the driver from this Linux source folder or tarball", 0}

#define TRUST_OPTION                                                                                         \
    {"trust", KEY_TRUST, NULL, 0, "Compile and run a filter or shim header that a fixture holds", 0}

static const struct argp verify_parser = {
    .options =
        (const struct argp_option[]){
            {"hashes-only", KEY_HASHES_ONLY, NULL, 0, "Check the files, and run nothing", 0},
            TRUST_OPTION,
            KERNEL_OPTION,
            {"shim-include", KEY_SHIM_INCLUDE, "FILE", 0,
             "Add a header to the shim that the driver is built against", 0},
            {0},
        },
    .parser = parse_stored_option,
    .args_doc = "DIR...",
    .doc = "Run fixtures again, and say where the first difference is. The status is 1 if there is one.",
};

static const struct argp update_parser = {
    .options = (const struct argp_option[]){TRUST_OPTION, KERNEL_OPTION, {0}},
    .parser = parse_stored_option,
    .args_doc = "DIR...",
    .doc = "Run fixtures again, and keep the new outputs.",
};

// One that is refused does not keep the others from their turn.
static int32_t for_each_fixture(const struct argp *parser, int32_t argc, char **argv)
{
    struct stored_options options = {.folders = allocate((size_t)argc, sizeof(char *))};
    parse_command(parser, argc, argv, &options);
    int32_t worst = options.count ? 0 : fail("name the folder of at least one fixture");
    for (size_t index = 0; index < options.count && !machine_stop_requested; index++) {
        char *folder = options.folders[index];
        for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/';)
            folder[--length] = '\0';
        int32_t status = parser == &update_parser
                             ? fixture_update(folder, &options.driver, stdout)
                             : fixture_verify(folder, &options.driver, options.hashes_only, stdout);
        fflush(stdout);
        if (status < 0) {
            fprintf(stderr, "pmusim: %s\n", failure());
            status = STATUS_REFUSED;
        }
        worst = status > worst ? status : worst;
    }
    free(options.folders);
    return machine_stop_requested && worst != STATUS_REFUSED ? fail("interrupted") : worst;
}

int32_t command_fixture(int32_t argc, char **argv)
{
    const char *action = argc > 1 ? argv[1] : "";
    if (strcmp(action, "--help") == 0 || strcmp(action, "-h") == 0 || strcmp(action, "-?") == 0) {
        puts("Usage: pmusim fixture COMMAND [OPTION...] DIR...\n"
             "A fixture is a movable folder with perf.data, its truth, and all that made them.\n\n"
             "  make     Sample a program, or make an odd file, into a folder\n"
             "  verify   Run fixtures again, and say where the first difference is\n"
             "  update   Run fixtures again, and keep the new outputs\n\n"
             "`pmusim fixture COMMAND --help` gives a command's options.");
        return 0;
    }
    catch_stop_signals();
    if (strcmp(action, "make") == 0) {
        argv[1] = "fixture make";
        return make(argc - 1, argv + 1);
    }
    bool updates = strcmp(action, "update") == 0;
    if (!updates && strcmp(action, "verify") != 0)
        return fail("fixture needs one of: make | verify | update");
    argv[1] = updates ? "fixture update" : "fixture verify";
    return for_each_fixture(updates ? &update_parser : &verify_parser, argc - 1, argv + 1);
}

int32_t list_cases(const struct recipe *recipe)
{
    (void)recipe;
    for (const struct fixture_case *known = fixture_cases; known->name; known++)
        printf("%-15s %s\n", known->name, known->summary);
    return 0;
}
