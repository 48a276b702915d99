// executor_open refuses x86-64, so these cannot be reached.
#include "isa/executor.h"

#include <stdlib.h>

void executor_get_fxsave(__attribute__((unused)) struct executor *executor,
                         __attribute__((unused)) uint8_t area[512])
{
    abort();
}

void executor_set_fxsave(__attribute__((unused)) struct executor *executor,
                         __attribute__((unused)) const uint8_t area[512])
{
    abort();
}
