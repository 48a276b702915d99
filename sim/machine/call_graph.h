// The value of --call-graph.
#pragma once

#include "sim/machine/recipe.h"

// From "fp", "dwarf" or "dwarf,SIZE". Returns 0 or -1.
int32_t choose_call_graph(struct recipe *recipe, const char *text);

// The same text, or NULL without a call graph. The caller frees it.
char *describe_call_graph(const struct recipe *recipe);
