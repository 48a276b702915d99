// The module that IBS shares with the core counters.
#pragma once

#include "sim/driver/driver.h"

extern const struct driver_kind amd_driver;
