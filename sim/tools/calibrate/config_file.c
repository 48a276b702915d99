// Writes a fitted config. It gives every key, so that it means the same when a later release refits its base.
#include "sim/tools/calibrate/calibrate.h"

#include <string.h>

enum {
    COMMENT_COLUMN = 30
};

// What the base's source says of these still holds, since they describe its PMU and its kernel.
static bool stays_the_bases(const char *name)
{
    static const char *const sections[] = {"cpu.", "pmu.", "bhrb.", "errata.", "kernel."};
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        if (strncmp(name, sections[i], strlen(sections[i])) == 0)
            return true;
    return false;
}

// A file's name may hold anything, and must not end its comment.
static void write_base_name(const struct calibration *calibration, FILE *stream)
{
    for (const char *letter = calibration->base.name; *letter; letter++)
        fputc(*letter >= ' ' && *letter <= '~' ? *letter : '?', stream);
}

static void write_provenance(const struct calibration *calibration, const struct config *config,
                             const struct parameter *parameter, FILE *stream)
{
    const struct config_origin *origin = parameter_origin(&calibration->base, parameter);
    enum finding finding = calibration->parameters[parameter - parameters].finding;
    const char *source = calibration->parameters[parameter - parameters].source;
    if (finding != FINDING_NONE && source) {
        fprintf(stream, "%s: %s", finding == FINDING_MEASURED ? "measured" : "assumed", source);
    } else if (parameter_value(config, parameter) != parameter_value(&calibration->base, parameter)) {
        fputs("assumed: follows from a fitted key", stream);
    } else if (origin->provenance == PROVENANCE_DOCUMENTED &&
               (calibration->base_is_this_chip || stays_the_bases(parameter->name))) {
        fprintf(stream, "documented: %s", origin->source);
    } else {
        fputs("assumed: as in ", stream);
        write_base_name(calibration, stream);
    }
}

static void write_heading(const struct calibration *calibration, FILE *stream)
{
    const struct probe_report *report = &calibration->report;
    fprintf(stream, "; Fitted by `pmusim calibrate` to a %sreport of %s (%s), starting from ",
            report->quick ? "quick " : "", report->chip, report->abi);
    write_base_name(calibration, stream);
    fputs(".\n; The PMU stays that of ", stream);
    write_base_name(calibration, stream);
    fputs(report->is_power
              ? ": its kind, its errata, and each delay that is not marked as measured or fitted.\n"
              : ", whatever this chip has: only the core and its caches were fitted.\n",
          stream);
    fputs("; Times are in cycles. `pmusim list params` explains each key.\n", stream);
}

static bool same_section(const struct parameter *a, const struct parameter *b)
{
    return strncmp(a->name, b->name, strcspn(a->name, ".") + 1) == 0;
}

static void write_section(const struct calibration *calibration, const struct config *config,
                          const struct parameter *first, FILE *stream)
{
    int length = (int)strcspn(first->name, ".");
    fprintf(stream, "\n[%.*s]\n", length, first->name);
    if (first == parameters && calibration->base_is_bundled)
        fprintf(stream, "base = %s\n", calibration->base.name);
    for (const struct parameter *parameter = first; parameter < parameters + parameter_count; parameter++) {
        if (!same_section(parameter, first) || !parameter_applies(config, parameter))
            continue;
        char text[CONFIG_TEXT_SIZE];
        value_format(parameter, parameter_value(config, parameter), text);
        int width = fprintf(stream, "%s = %s", parameter->name + length + 1, text);
        fprintf(stream, "%*s; ", width < COMMENT_COLUMN ? COMMENT_COLUMN - width : 1, "");
        write_provenance(calibration, config, parameter, stream);
        fputc('\n', stream);
    }
}

void calibration_write(const struct calibration *calibration, const struct config *config, FILE *stream)
{
    write_heading(calibration, stream);
    for (const struct parameter *parameter = parameters; parameter < parameters + parameter_count;
         parameter++) {
        const struct parameter *first = parameters;
        while (first < parameter && !(same_section(first, parameter) && parameter_applies(config, first)))
            first++;
        if (first == parameter && parameter_applies(config, parameter))
            write_section(calibration, config, parameter, stream);
    }
}
