// Gives a process the vDSO, and the data from which it computes the time.
#pragma once

#include "sim/linux/memory/space.h"

int32_t vdso_map(struct address_space *space);
