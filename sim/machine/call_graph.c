#include "sim/machine/call_graph.h"

#include "sim/base/error.h"
#include "traces/perf_record.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SIZED_DWARF "dwarf,"

int32_t choose_call_graph(struct recipe *recipe, const char *text)
{
    recipe->call_chains = strcmp(text, "fp") == 0;
    recipe->stack_dump_size = strcmp(text, "dwarf") == 0 ? DEFAULT_STACK_DUMP : 0;
    if (recipe->call_chains || recipe->stack_dump_size)
        return 0;
    if (strncmp(text, SIZED_DWARF, strlen(SIZED_DWARF)) != 0)
        return fail("--call-graph %s is not modelled; use fp, dwarf or dwarf,SIZE", text);
    const char *digits = text + strlen(SIZED_DWARF);
    char *end = NULL;
    uint64_t size = strtoull(digits, &end, 0);
    if (!isdigit((unsigned char)*digits) || *end || !size || size > PERF_MAX_STACK_DUMP)
        return fail("--call-graph dwarf needs a size from 1 to %d bytes, not \"%s\"", PERF_MAX_STACK_DUMP,
                    digits);
    recipe->stack_dump_size = size + -size % sizeof(uint64_t); // perf rounds up to whole words
    return 0;
}

char *describe_call_graph(const struct recipe *recipe)
{
    if (recipe->stack_dump_size)
        return format_text(SIZED_DWARF "%" PRIu64, recipe->stack_dump_size);
    return recipe->call_chains ? format_text("fp") : NULL;
}
