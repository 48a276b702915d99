// What Linux tells a program about a POWER chip, and which instructions the chip has.
#pragma once

#include "isa/power/power.h"

struct power_features {
    const char *platform;
    uint64_t hwcap;
    uint64_t hwcap2;
    enum power_level level;
};

// `platform` is AT_PLATFORM.
const struct power_features *power_features_of(const char *platform);
