#include "sim/symbols/names.h"

#include "sim/base/error.h"
#include "sim/base/printable.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

// A short symbol can stand for a name of any length.
enum {
    LONGEST_NAME = 1 << 14
};

struct demangling {
    char text[LONGEST_NAME];
    size_t length;
    jmp_buf too_long;
};

static void append(const char *part, size_t length, void *context)
{
    struct demangling *job = context;
    if (length >= LONGEST_NAME - job->length)
        longjmp(job->too_long, 1);
    memcpy(job->text + job->length, part, length);
    job->length += length;
}

// Rust's older symbols are valid as C++ too, so it goes first.
static bool try_demanglers(struct demangling *job, const char *symbol, int32_t options)
{
    if (setjmp(job->too_long))
        return false;
    job->length = 0;
    if (rust_demangle_callback(symbol, options, append, job))
        return true;
    job->length = 0;
    return cplus_demangle_v3_callback(symbol, options, append, job);
}

// Of the first `length` bytes, which come back as they are if they are not mangled.
static char *demangle(const char *symbol, size_t length, int32_t options)
{
    struct demangling job;
    char *mangled = format_text("%.*s", (int)length, symbol);
    if (mangled[0] != '_' || !try_demanglers(&job, mangled, options))
        return mangled;
    free(mangled);
    return format_text("%.*s", (int)job.length, job.text);
}

char *symbol_display_name(const char *symbol)
{
    size_t length = strcspn(symbol, "@");
    char *name = demangle(symbol, length, DMGL_PARAMS | DMGL_ANSI);
    char *with_version = format_text("%s%s", name, symbol + length);
    char *safe = printable(with_version, "");
    free(name);
    free(with_version);
    return safe;
}

enum name_fit symbol_fits_exactly(const char *symbol, const char *typed)
{
    size_t length = strlen(typed);
    if (strncmp(symbol, typed, length) != 0 || (symbol[length] && symbol[length] != '@'))
        return NAME_DIFFERS;
    return !symbol[length] || symbol[length + 1] == '@' ? NAME_EXACT : NAME_OF_OLD_VERSION;
}

// Of the symbol without its version, and without the suffix of a compiler's copy.
static size_t stem_length(const char *symbol)
{
    static const char *const suffixes[] = {".constprop.", ".isra.", ".lto_priv.", ".llvm.", ".__uniq."};
    size_t length = strcspn(symbol, "@");
    for (size_t index = 0; index < sizeof suffixes / sizeof suffixes[0]; index++) {
        const char *suffix = strstr(symbol, suffixes[index]);
        if (suffix && (size_t)(suffix - symbol) < length)
            length = (size_t)(suffix - symbol);
    }
    return length;
}

// These are entered in the middle of a call.
static bool is_fragment(const char *symbol)
{
    const char *cold = strstr(symbol, ".cold");
    return (cold && strchr(".", cold[strlen(".cold")]) && !strstr(symbol, "..cold")) ||
           strstr(symbol, ".part.");
}

// Compares from the ends, and passes over spaces. With `suffix`, `typed` may leave out leading scopes.
static bool is_same(const char *name, const char *typed, bool suffix)
{
    size_t left = strlen(name);
    for (size_t index = strlen(typed); index-- > 0;) {
        if (typed[index] == ' ')
            continue;
        while (left && name[left - 1] == ' ')
            left--;
        if (!left || name[--left] != typed[index])
            return false;
    }
    return !left || (suffix && left >= 2 && name[left - 1] == ':' && name[left - 2] == ':');
}

// Removes template arguments and ABI tags. Rust's <Type as Trait> starts a name, and stays.
static void remove_arguments(char *name)
{
    const char *operator_name = strstr(name, "operator");
    char *end = name;
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        if (!depth && at == operator_name && !(at[strlen("operator")] >= 'A')) {
            memmove(end, at, strlen(at) + 1);
            return;
        }
        if ((*at == '<' && at != name) ||
            (*at == '[' && (depth || strncmp(at, "[abi:", strlen("[abi:")) == 0)))
            depth++;
        else if (depth && (*at == ']' || (*at == '>' && at[-1] != '-')))
            depth--;
        else if (!depth)
            *end++ = *at;
    }
    // Rust writes solve::<T>.
    while (end > name && end[-1] == ':')
        end--;
    *end = '\0';
}

enum name_fit symbol_fits_demangled(const char *symbol, const char *typed)
{
    if (is_fragment(symbol))
        return NAME_DIFFERS;
    size_t length = stem_length(symbol);
    bool has_parameters = strchr(typed, '(');
    char *shown = has_parameters ? symbol_display_name(symbol) : NULL;
    char *full = has_parameters ? demangle(symbol, length, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP) : NULL;
    char *name = demangle(symbol, length, DMGL_ANSI);
    bool as_shown = shown && is_same(shown, typed, false);
    bool unqualified = is_same(name, typed, true) || (full && is_same(full, typed, true));
    enum name_fit fit = NAME_DIFFERS;
    if (as_shown || (full && is_same(full, typed, false))) {
        fit = NAME_DEMANGLED;
    } else if (is_same(name, typed, false)) {
        fit = NAME_WITHOUT_PARAMETERS;
    } else {
        remove_arguments(name);
        if (is_same(name, typed, false))
            fit = NAME_WITHOUT_TEMPLATE;
        else if (unqualified || is_same(name, typed, true))
            fit = NAME_UNQUALIFIED;
    }
    free(shown);
    free(full);
    free(name);
    return fit && symbol[length] == '.' ? fit - 1 : fit;
}

static void offer_copy(struct nearest *nearest, const char *candidate)
{
    const char *before = nearest->best;
    nearest_offer(nearest, candidate);
    if (nearest->best == before)
        return;
    free((char *)before);
    nearest->best = format_text("%s", candidate);
}

void symbol_offer(struct nearest *nearest, const char *symbol)
{
    if (is_fragment(symbol))
        return;
    bool has_parameters = strchr(nearest->word, '(');
    char *name =
        demangle(symbol, stem_length(symbol), DMGL_ANSI | (has_parameters ? DMGL_PARAMS | DMGL_RET_DROP : 0));
    if (!has_parameters)
        remove_arguments(name);
    const char *parameters = strrchr(name, '(');
    for (const char *scope = name; scope && (!has_parameters || !parameters || scope < parameters);) {
        offer_copy(nearest, scope);
        scope = strstr(scope, "::");
        scope = scope ? scope + 2 : NULL;
    }
    free(name);
}
