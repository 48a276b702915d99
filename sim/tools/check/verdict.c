#include "sim/tools/check/verdict.h"

#include <ctype.h>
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
    [KNOWN_FILTER_SHARED] = {"filter-shared",
                             "An event's branch filter is replaced by that of another event"},
    [KNOWN_OVERFLOW_LOST] = {"overflow-lost", "On POWER8, a pending overflow is lost when an event is added"},
    [KNOWN_PERIOD_COUNT] = {"period-count", "A new period adds events that never happened to the count"},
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

// The next letter that is in no number and no brackets, or 0.
static char next_letter(const char **text)
{
    for (int32_t depth = 0; **text;) {
        char letter = *(*text)++;
        depth += (letter == '(') - (letter == ')' && depth);
        if (isdigit((unsigned char)letter))
            *text += strspn(*text, "0123456789abcdefx");
        else if (!depth && isalpha((unsigned char)letter))
            return letter;
    }
    return 0;
}

static bool texts_alike(const char *one, const char *other)
{
    for (char letter = next_letter(&one); letter == next_letter(&other); letter = next_letter(&one))
        if (!letter)
            return true;
    return false;
}

static bool says(const struct finding *finding, const char *subject, const char *expected, const char *actual)
{
    return strcmp(finding->subject, subject) == 0 && texts_alike(finding->expected, expected) &&
           texts_alike(finding->actual, actual);
}

bool findings_alike(const struct finding *one, const struct finding *other)
{
    return says(one, other->subject, other->expected, other->actual);
}

struct finding *verdict_add(struct verdict *verdict, const char *subject, const char *expected,
                            const char *actual)
{
    struct finding *finding = verdict->findings;
    for (; finding < verdict->findings + verdict->finding_count; finding++) {
        if (verdict->keep_going ? says(finding, subject, expected, actual)
                                : strcmp(finding->subject, subject) == 0) {
            finding->count++;
            return NULL;
        }
    }
    if (verdict->finding_count == MAX_FINDINGS) {
        verdict->unlisted++;
        return NULL;
    }
    verdict->finding_count++;
    *finding = (struct finding){.count = 1};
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
