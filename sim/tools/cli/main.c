#include "sim/base/error.h"
#include "sim/machine/progress.h"
#include "sim/tools/cli/commands.h"
#include "sim/tools/library/pmusim.h"

#include <errno.h>
#include <string.h>

static const struct command {
    const char *name;
    int32_t (*run)(int32_t argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", command_run, "Run a program, which may call perf_event_open itself"},
    {"stat", command_stat, "Count events through the driver, beside their true counts"},
    {"record", command_record, "Sample a program, and write perf.data and the truth"},
    {"skew", command_skew, "Report how far samples lie from the truth"},
    {"check", command_check, "Judge a driver or a branch filter against the truth"},
    {"fixture", command_fixture, "Make and verify perf.data files that never drift"},
    {"sweep", command_sweep, "Measure skew at many points, and tabulate and plot it"},
    {"calibrate", command_calibrate, "Fit a config to a real machine"},
    {"list", command_list, "List what can be chosen"},
    {0},
};

static int32_t print_help(void)
{
    puts("Usage: pmusim COMMAND [OPTION...] [-- PROGRAM [ARG...]]\n"
         "Runs a POWER or x86-64 Linux program on a simulated core, whose PMU the real Linux driver "
         "programs.\n");
    for (const struct command *command = commands; command->name; command++)
        printf("  %-10s %s\n", command->name, command->summary);
    puts("\n`pmusim COMMAND --help` gives a command's options.");
    return 0;
}

static int32_t dispatch(int32_t argc, char **argv)
{
    if (argc < 2)
        return fail("name a command; pmusim --help lists them");
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0)
        return print_help();
    if (strcmp(argv[1], "--version") == 0) {
        puts("pmusim " PMUSIM_VERSION);
        return 0;
    }
    for (const struct command *command = commands; command->name; command++)
        if (strcmp(argv[1], command->name) == 0)
            return command->run(argc - 1, argv + 1);
    return fail("there is no command \"%s\"; pmusim --help lists them", argv[1]);
}

int pmusim_main(int argc, char **argv)
{
    // Reports come in many small pieces.
    setvbuf(stderr, NULL, _IOLBF, 0);
    progress_enable();
    int32_t status = dispatch(argc, argv);
    if (status >= 0 && (fflush(stdout) || ferror(stdout)))
        status = fail("cannot write standard output: %s", strerror(errno));
    if (status >= 0)
        return status;
    fprintf(stderr, "pmusim: %s\n", failure());
    return STATUS_REFUSED;
}
