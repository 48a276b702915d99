// pmusim run, and what every command that runs a program does as it does.
#include "sim/base/error.h"
#include "sim/tools/cli/commands.h"

#include <inttypes.h>
#include <stdlib.h>

static void request_stop(int signal)
{
    machine_stop_requested = signal;
}

struct session *open_program(const struct recipe *recipe, enum session_kind kind)
{
    if (recipe->arguments)
        return session_open(recipe, kind);
    fail("name a program to run, after --");
    return NULL;
}

void catch_stop_signals(void)
{
    // Not restarted, so that a read from the terminal gives way.
    struct sigaction action = {.sa_handler = request_stop};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    // A write past a limit on file size should fail, and be reported, like one to a full disk.
    signal(SIGXFSZ, SIG_IGN);
}

int32_t run_program(struct session *session)
{
    catch_stop_signals();
    if (session_run(session))
        return -1;
    char *crash = session_describe_crash(session);
    if (crash)
        fprintf(stderr, "pmusim: %s\n", crash);
    free(crash);
    if (!machine_stop_requested)
        return session_status(session);
    fprintf(stderr, "pmusim: interrupted after %" PRIu64 " instructions; the output covers those\n",
            session->machine.instructions);
    return STATUS_KILLED + machine_stop_requested;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    (void)text;
    if (key != ARGP_KEY_INIT)
        return ARGP_ERR_UNKNOWN;
    share_recipe(state, state->input);
    return 0;
}

int32_t command_run(int32_t argc, char **argv)
{
    static const struct argp parser = {
        .parser = parse_option,
        .doc = "Run a program, which may call perf_event_open itself.",
        .children = running_children,
    };
    struct recipe recipe = DEFAULT_RECIPE;
    parse_command(&parser, argc, argv, &recipe);
    struct session *session = open_outputs(NULL, 0, &recipe) ? NULL : open_program(&recipe, SESSION_RUN);
    int32_t status = session ? run_program(session) : -1;
    session_close(session);
    return status;
}
