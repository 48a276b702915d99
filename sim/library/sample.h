// What stands behind the public header's opaque sample.
#pragma once

#include "sim/pmusim.h"
#include "sim/session/session.h"

struct pmusim_sample {
    const struct session *session;
    const struct session_sample *whole;
};
