// The topics of pmusim list that have a file of their own. Each prints, and returns 0 or -1.
#pragma once

#include "sim/tools/cli/commands.h"

int32_t list_checks(const struct recipe *recipe);
int32_t list_cases(const struct recipe *recipe);
