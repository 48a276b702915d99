// The names of the files in configs/.
#include "sim/base/error.h"
#include "sim/base/nearest.h"
#include "sim/config/parameters.h"

#include <strings.h>

const char *const config_cpus[] = {"ppc970",  "power5+", "power6", "power7", "power7+", "power8", "power9",
                                   "power10", "power11", "zen2",   "zen3",   "zen4",    "zen5",   NULL};

const char *config_find_cpu(const char *name)
{
    struct nearest nearest = {.word = name};
    for (const char *const *cpu = config_cpus; *cpu; cpu++) {
        if (strcasecmp(name, *cpu) == 0)
            return *cpu;
        nearest_offer(&nearest, *cpu);
    }
    if (nearest.best)
        fail("there is no CPU named '%s'; did you mean %s? 'pmusim list cpus' shows them all", name,
             nearest.best);
    else
        fail("there is no CPU named '%.80s'; 'pmusim list cpus' shows them all", name);
    return NULL;
}
