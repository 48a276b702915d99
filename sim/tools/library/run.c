#include "sim/base/error.h"
#include "sim/tools/cli/commands.h"
#include "sim/tools/library/sample.h"

#include <stdatomic.h>
#include <stdlib.h>

struct caller {
    struct session *session;
    pmusim_callback *callback;
    void *context;
};

static void call_back(void *context, const struct session_sample *whole)
{
    const struct caller *caller = context;
    if (!caller->callback(caller->context, &(struct pmusim_sample){caller->session, whole}))
        caller->session->machine.state = MACHINE_STOPPED;
}

static int32_t run(struct recipe *recipe, struct caller *caller)
{
    caller->session = open_outputs(NULL, 0, recipe) ? NULL : open_program(recipe, SESSION_SAMPLE);
    if (!caller->session)
        return -1;
    struct session_sink sink = {.context = caller, .sample = caller->callback ? call_back : NULL};
    session_follow_control_flow(caller->session, false);
    session_add_sink(caller->session, &sink);
    int32_t status = session_run(caller->session) ? -1 : session_status(caller->session);
    session_close(caller->session);
    return status;
}

static atomic_flag running = ATOMIC_FLAG_INIT;
// Kept apart from failure(), which belongs to the run under way.
static _Thread_local bool was_busy;

int32_t pmusim_run(const char *const *arguments, pmusim_callback *callback, void *context)
{
    was_busy = atomic_flag_test_and_set(&running);
    if (was_busy)
        return -1;
    size_t count = 0;
    while (arguments[count])
        count++;
    char **words = allocate(count + 2, sizeof *words);
    words[0] = "pmusim";
    for (size_t index = 0; index < count; index++)
        words[index + 1] = (char *)arguments[index];
    struct recipe recipe = DEFAULT_RECIPE;
    int32_t status = parse_recipe((int32_t)count + 1, words, &recipe)
                         ? -1
                         : run(&recipe, &(struct caller){NULL, callback, context});
    free(words);
    was_busy = false;
    atomic_flag_clear(&running);
    return status;
}

const char *pmusim_error(void)
{
    return was_busy ? "another run is under way in this process; wait for it, or use a process for each"
                    : failure();
}

const char *pmusim_version(void)
{
    return PMUSIM_VERSION;
}
