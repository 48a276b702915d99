// Tells which lines a skip has touched, so that the caller can keep its caches warm.
#include "isa/engine.h"

void log_new_line(struct executor *executor, uint64_t address, enum line_kind kind)
{
    struct line_log *log = executor->line_log;
    uint64_t line = address - address % LOGGED_LINE_SIZE;
    size_t slot = line / LOGGED_LINE_SIZE % LINE_FILTER_ENTRIES;
    log->filter[kind][slot] = filter_entry(line, kind);
    if (kind != LINE_CODE)
        executor->memory.lines[kind][slot].address = line ^ LOGGED_LINE_SIZE; // belongs in another slot
    log->lines[log->count++] = line + kind;
    if (log->count == LINE_LOG_ENTRIES)
        log->full(log);
}

void use_line_log(struct executor *executor, struct line_log *log)
{
    executor->line_log = log;
    for (uint32_t power = 0; power < THUNK_SIZES; power++)
        executor->page_bounds[power] = log ? 0 : MEMORY_GRAIN - (1 << power) + 1;
    if (executor->memory.caches_lines != (log != NULL))
        memcpy(executor->code_space.start, log ? logging_thunks : plain_thunks, THUNKS_SPACE);
    // Hot code goes on looking there after a log has gone.
    executor->memory.caches_lines |= log != NULL;
    memory_uncache_lines(&executor->memory);
    executor->memory.caches_lines = log != NULL;
}
