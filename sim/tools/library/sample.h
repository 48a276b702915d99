// What stands behind the public header's opaque sample.
#pragma once

#include "sim/machine/session.h"
#include "sim/tools/library/pmusim.h"

struct pmusim_sample {
    const struct session *session;
    const struct session_sample *whole;
};
