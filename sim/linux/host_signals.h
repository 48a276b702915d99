// Keeps the host signals that a guest can provoke from ending pmusim.
#pragma once

#include <stdbool.h>

// These nest.
void host_signals_guard(void);
void host_signals_release(void);

// Whether a mapped page beyond the end of its file was touched since the last call. It then read as zeroes.
bool host_signals_take_bus_error(void);
