// The report of pmusim stat.
#pragma once

#include "sim/machine/session.h"
#include "sim/truth/topdown.h"

// `topdown` may be NULL.
void counts_print_text(struct session *session, const struct topdown *topdown, FILE *stream);
void counts_print_json(struct session *session, const struct topdown *topdown, FILE *stream);
