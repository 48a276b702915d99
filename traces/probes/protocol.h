// What the probe and `pmusim calibrate` agree on.
#pragma once

#define PROBE_FORMAT "pmusim-probe"

enum {
    // Rises when a probe's name comes to mean other code, or a field of the report changes its meaning.
    PROBE_VERSION = 1,
    PROBE_NAME_SIZE = 40,
    PROBE_MAX_LOOP = 32, // instructions in a random loop
};

// `--replay NAME...` runs each probe once, untimed, and marks its phases by calling getppid(PROBE_MARK,
// phase, index of the name, value). The figure is (timed - base) / units.
enum {
    PROBE_MARK = 0x70726f62
};

enum probe_phase {
    PROBE_WARM,  // the value is the address of the kernel's loop, or 0
    PROBE_BASE,  // the value is the bytes that the probe visits, or 0
    PROBE_TIMED, // the value is the units
    PROBE_DONE,
};
