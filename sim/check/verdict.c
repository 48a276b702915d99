#include "sim/check/verdict.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const struct known_fault_text known_faults[KNOWN_FAULT_COUNT] = {
    [KNOWN_FILTER_ERASED] = {"filter-erased", "A marked event erases the hardware's branch filter"},
    [KNOWN_KERNEL_TARGET] = {"kernel-target", "A relative branch in the kernel gets a wrong target"},
    [KNOWN_HALF_PAIR] = {"half-pair", "A :u event keeps branches between user and kernel addresses"},
    [KNOWN_PRIVILEGES_IGNORED] = {"privileges-ignored", "The u, k and hv branch flags are ignored"},
    [KNOWN_970_LEAK] = {"970-leak",
                        "On the 970, a :u interrupt taken in the kernel reports a kernel address"},
    [KNOWN_UNLATCHED_LEAK] =
        {"unlatched-leak", "With SIAR left 0, a :u interrupt taken in the kernel reports a kernel address"},
    [KNOWN_LIMITED_CLASH] = {"limited-clash", "On POWER5+, two events are given one of PMC5 and PMC6"},
};

const char *const outcome_names[OUTCOME_COUNT] = {"passed", "refused", "known", "failed"};

enum outcome verdict_outcome(const struct verdict *verdict)
{
    if (verdict->finding_count)
        return OUTCOME_FAILED;
    for (size_t fault = 0; fault < KNOWN_FAULT_COUNT; fault++)
        if (verdict->known[fault])
            return OUTCOME_KNOWN;
    return verdict->refused ? OUTCOME_REFUSED : OUTCOME_PASSED;
}

struct finding *verdict_add(struct verdict *verdict, const char *subject, const char *expected,
                            const char *actual)
{
    for (size_t index = 0; index < verdict->finding_count; index++)
        if (strcmp(verdict->findings[index].subject, subject) == 0)
            return NULL;
    if (verdict->finding_count >= MAX_FINDINGS)
        return NULL;
    struct finding *finding = &verdict->findings[verdict->finding_count++];
    snprintf(finding->subject, sizeof finding->subject, "%s", subject);
    finding_text(finding->expected, "%s", expected);
    finding_text(finding->actual, "%s", actual);
    return finding;
}

const char *finding_text(char *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, FINDING_TEXT_SIZE, format, arguments);
    va_end(arguments);
    return buffer;
}
