// Reads the sampling commands' options for a caller whose process must go on after a mistake.
#include "sim/base/error.h"
#include "sim/tools/cli/options.h"

#include <errno.h>
#include <stdlib.h>

static bool ends_options(const struct argp_option *option)
{
    return !option->name && !option->key && !option->doc;
}

// One table, so that one parser gets every key. The caller frees it.
static struct argp_option *all_options(void)
{
    struct argp_option *options = allocate(1, sizeof *options);
    size_t count = 0;
    for (const struct argp_child *child = sampling_children; child->argp; child++) {
        for (const struct argp_option *option = child->argp->options; !ends_options(option); option++) {
            options = reallocate(options, count + 2, sizeof *options);
            options[count++] = *option;
            options[count] = (struct argp_option){0};
        }
    }
    return options;
}

static error_t offer_to_each(int key, char *text, struct argp_state *state)
{
    error_t result = ARGP_ERR_UNKNOWN;
    for (const struct argp_child *child = sampling_children; child->argp && result == ARGP_ERR_UNKNOWN;
         child++)
        result = child->argp->parser(key, text, state);
    return result;
}

// The jump stays below argp_parse(), which can then free what it holds.
static error_t parse_option(int key, char *text, struct argp_state *state)
{
    if (key == ARGP_KEY_ERROR && !failure()[0])
        fail("an option near \"%s\" is unknown, or lacks its value; see `pmusim record --help`",
             state->argv[state->next > 1 ? state->next - 1 : 1]);
    jmp_buf escape;
    if (setjmp(escape)) {
        usage_escape = NULL;
        return EINVAL;
    }
    usage_escape = &escape;
    error_t result = offer_to_each(key, text, state);
    usage_escape = NULL;
    return result;
}

int32_t parse_recipe(int32_t argc, char **argv, struct recipe *recipe)
{
    struct argp_option *options = all_options();
    const struct argp parser = {.options = options, .parser = parse_option};
    fail("%s", "");
    error_t error = argp_parse(&parser, argc, argv, ARGP_IN_ORDER | ARGP_SILENT, NULL, recipe);
    free(options);
    return error ? -1 : 0;
}
