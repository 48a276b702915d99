// The report of pmusim stat.
#pragma once

#include "sim/session/session.h"

void counts_print_text(struct session *session, FILE *stream);
void counts_print_json(struct session *session, FILE *stream);
