// Tells which lines a skip has touched, so that the caller can keep its caches warm.
#include "isa/engine.h"
#include "isa/host/thunks.h"

void log_new_line(struct executor *executor, uint64_t address, enum line_kind kind)
{
    struct line_log *log = executor->line_log;
    uint64_t line = address - address % LOGGED_LINE_SIZE;
    size_t slot = line / LOGGED_LINE_SIZE % LINE_FILTER_ENTRIES;
    log->filter[kind][slot] = line;
    if (kind != LINE_CODE)
        executor->memory.lines[kind][slot].address = line ^ LOGGED_LINE_SIZE; // belongs in another slot
    log->lines[log->count++] = line + kind;
    if (log->count == LINE_LOG_ENTRIES)
        log->full(log);
}

void use_line_log(struct executor *executor, struct line_log *log)
{
    executor->line_log = log;
    if (executor->memory.caches_lines != (log != NULL))
        memcpy(executor->code_space.start, log ? logging_thunks : plain_thunks, THUNKS_SPACE);
    executor->memory.caches_lines = log != NULL;
    memory_uncache_lines(&executor->memory);
}
