#include "sim/arch/user_stack.h"

#include "sim/arch/arch.h"
#include "traces/perf_swap.h"

#include <string.h>

size_t cpu_copy_user_stack(void *context, uint64_t *words, size_t size)
{
    const struct cpu *cpu = context;
    struct executor *task = linux_current_executor(cpu->host->system);
    if (!task)
        return 0;
    uint64_t start = executor_get(task, cpu->arch->stack_pointer);
    size_t done = 0;
    memset(words, 0, size);
    while (done < size) {
        size_t in_page = MEMORY_GRAIN - (start + done) % MEMORY_GRAIN;
        size_t part = size - done < in_page ? size - done : in_page;
        if (memory_read(executor_memory(task), start + done, (uint8_t *)words + done, part))
            break;
        done += part;
    }
    // A record is in the host's order until it is written, and readers swap a dump with the rest.
    if (cpu->isa == ISA_POWER_BIG)
        perf_swap_words(words, size);
    return done;
}
