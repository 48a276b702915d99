// pmusim calibrate
#include "sim/tools/calibrate/calibrate.h"

#include "sim/base/error.h"
#include "sim/base/spawn.h"
#include "sim/tools/cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KEY_FROM = 0x200,
    KEY_BASE,
    KEY_SAVE_REPORT,
    KEY_FIGURES,
    KEY_KERNEL,
};

enum {
    CONFIG,
    FIGURES,
    REPORT,
    OUTPUTS
};

struct request {
    const char *from, *base, *kernel;
    struct output outputs[OUTPUTS];
    bool output_taken; // one of them is standard output
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case 'o':
        request->outputs[CONFIG].path = text;
        return 0;
    case KEY_FROM:
        request->from = text;
        return 0;
    case KEY_BASE:
        request->base = text;
        return 0;
    case KEY_SAVE_REPORT:
        request->outputs[REPORT].path = text;
        return 0;
    case KEY_FIGURES:
        request->outputs[FIGURES].path = text;
        return 0;
    case KEY_KERNEL:
        request->kernel = text;
        return 0;
    case ARGP_KEY_ARG:
        usage_error("calibrate takes no program; a report goes after --from");
    case ARGP_KEY_END:
        if (!request->outputs[CONFIG].path)
            usage_error("name the config to write, with -o FILE.ini");
        if (request->from && request->outputs[REPORT].path)
            usage_error("--save-report keeps a new report of this machine, so it cannot go with --from");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

// On a terminal one line changes. A log gets a line for each stage.
static void show_progress(const char *stage, size_t done, size_t total)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, done < total ? "\r\033[Kpmusim: %s: %zu%%\r" : "\r\033[K", stage, 100 * done / total);
    else if (done == 0)
        fprintf(stderr, "pmusim: %s\n", stage);
    fflush(stderr);
}

// ---- The report

static int32_t run_probe(int32_t output)
{
    char *path = probe_path("x86_64");
    pid_t probe = spawn((const char *[]){path, NULL}, output, -1);
    int ending = 0;
    while (probe > 0 && waitpid(probe, &ending, 0) < 0 && errno == EINTR)
        kill(probe, SIGTERM);
    int32_t status = probe < 0 ? fail("cannot run %s: %m", path) : ending ? fail("%s failed", path) : 0;
    free(path);
    return status;
}

// The report is kept at once, so that a failure of the fit does not lose it.
static int32_t save_report(int32_t file, struct output *output)
{
    char buffer[BUFSIZ];
    off_t offset = 0;
    for (ssize_t got = 0; output->path && (got = pread(file, buffer, sizeof buffer, offset)) > 0;
         offset += got)
        fwrite(buffer, 1, (size_t)got, output->file.stream);
    return close_outputs(output, 1, 0);
}

static int32_t measure_host(struct probe_report *report, struct output *saved)
{
    fputs("pmusim: measuring this machine, which takes about a minute; keep it idle\n", stderr);
    int32_t file = memfd_create("report", MFD_CLOEXEC);
    if (file < 0)
        return fail("cannot make a file in memory: %m");
    bool failed = run_probe(file) || save_report(file, saved) || lseek(file, 0, SEEK_SET) ||
                  probe_report_read(report, file, "the probe's report");
    close(file);
    return failed ? -1 : 0;
}

static int32_t read_report(struct probe_report *report, const char *path)
{
    bool piped = strcmp(path, "-") == 0;
    int32_t file = piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail("cannot open the report %s: %m", path);
    int32_t status = probe_report_read(report, file, piped ? "standard input" : path);
    close(file);
    return status;
}

// A mistake in --base should show before the minute of measuring.
static int32_t check_host_base(const char *base)
{
    struct config config;
    if (config_load(&config, base, NULL, 0))
        return -1;
    int32_t status = config_is_power(&config) ? fail("this machine is x86-64, which %s is not; run the probe "
                                                     "on POWER and give its report to --from",
                                                     config.name)
                                              : 0;
    config_free(&config);
    return status;
}

// Other cores can slow this one in ways that the probe's no-ops do not show. The random loops do.
static void warn_of_drift(const struct probe_report *report)
{
    struct selection loops = select_targets(report, "loop/*", false);
    size_t drifted = 0;
    for (size_t i = 0; i < loops.count; i++)
        drifted += loops.targets[i]->spread > 0.05;
    if (20 * drifted > loops.count)
        warning(
            "the machine's speed changed while it was measured: %zu of %zu loops did not repeat within 5%%; "
            "measure again when it is quieter",
            drifted, loops.count);
    free(loops.targets);
}

static void warn_of_gaps(const struct probe_report *report)
{
    warn_of_drift(report);
    if (report->too_few)
        warning("%" PRIu64
                " probes had too few quiet moments, so nothing that rests on them is marked as measured",
                report->too_few);
    if (!report->same_compiler)
        warning(
            "the report's probe was built by another release of GCC, so its probes in C are only a guide");
    if (!report->clock_known)
        warning("the probe could not find the length of a cycle, so nothing is marked as measured");
    if (report->is_power && report->skid_remark[0])
        warning("the PMU's delays are not both measured: %s", report->skid_remark);
}

// ---- The result

static void print_error_row(FILE *stream, const char *what, size_t count, double before, double after,
                            bool percent)
{
    if (count && percent)
        fprintf(stream, "  %-30s %6zu %7.1f%% %7.1f%%\n", what, count, 100 * before, 100 * after);
    else if (count)
        fprintf(stream, "  %-30s %6zu %8.3f %8.3f\n", what, count, before, after);
}

static void print_summary(const struct calibration *calibration, const struct calibration_errors *before,
                          const struct calibration_errors *after, FILE *stream)
{
    size_t findings[FINDING_MEASURED + 1] = {0};
    for (size_t i = 0; i < parameter_count; i++)
        findings[calibration->parameters[i].finding] += calibration->parameters[i].source != NULL;
    fprintf(stream, "%s, from %s: %zu keys are measured, and %zu more are fitted but assumed.\n",
            calibration->report.chip, calibration->base.name, findings[FINDING_MEASURED],
            findings[FINDING_FITTED]);
    if (!after->loop_count && !after->landing_count && !after->program_count) {
        fputs("The report has no loops or programs to hold back, so the error is unknown.\n", stream);
        return;
    }
    fprintf(stream, "%-32s %6s %8s %8s\n", "Mean error, not fitted to", "probes", "before", "after");
    print_error_row(stream, "landing distance", after->landing_count, before->landing, after->landing, false);
    print_error_row(stream, "cycles of loops", after->loop_count, before->loops, after->loops, true);
    print_error_row(stream, "cycles of programs", after->program_count, before->programs, after->programs,
                    true);
}

static int32_t calibrate(struct calibration *calibration, struct request *request)
{
    if (!request->from && request->base && check_host_base(request->base))
        return -1;
    if (request->from ? read_report(&calibration->report, request->from)
                      : measure_host(&calibration->report, &request->outputs[REPORT]))
        return -1;
    if (calibration_start(calibration, request->base))
        return -1;
    warn_of_gaps(&calibration->report);
    if (calibration_fit(calibration))
        return -1;
    struct calibration_errors before, after;
    show_progress("checking the result", 0, 2);
    if (calibration_errors(calibration, &calibration->base, &before))
        return -1;
    show_progress("checking the result", 1, 2);
    if (calibration_errors(calibration, &calibration->fitted, &after))
        return -1;
    FILE *figures = request->outputs[FIGURES].file.stream;
    if (figures && calibration_write_figures(calibration, figures))
        return -1;
    show_progress("checking the result", 2, 2);
    calibration_write(calibration, &calibration->fitted, request->outputs[CONFIG].file.stream);
    if (close_outputs(request->outputs, OUTPUTS, 0))
        return -1;
    print_summary(calibration, &before, &after, request->output_taken ? stderr : stdout);
    return 0;
}

int32_t command_calibrate(int32_t argc, char **argv)
{
    const struct argp parser = {
        .options =
            (const struct argp_option[]){
                {"output", 'o', "FILE.ini", 0, "The config to write", 0},
                {"from", KEY_FROM, "REPORT.json", 0, "Fit to this report of the probe, not to this machine",
                 0},
                {"base", KEY_BASE, "CPU", 0,
                 "Start from this CPU or FILE.ini, and keep its PMU (default the nearest)", 0},
                {"save-report", KEY_SAVE_REPORT, "FILE", 0, "Keep the report of this machine", 0},
                {"figures", KEY_FIGURES, "FILE.csv", 0,
                 "Write each probe's figure on the chip, the base and the result", 0},
                {"kernel", KEY_KERNEL, "PATH", 0,
                 "Simulate skid with the driver of this Linux source folder or tarball", 0},
                {0},
            },
        .parser = parse_option,
        .doc = "Fit a config to this machine, or to the report that a probe made of another.",
    };
    struct request request = {0};
    parse_command(&parser, argc, argv, &request);
    catch_stop_signals();
    signal(SIGCHLD, SIG_DFL); // if our starter ignores it, no worker could be waited for

    struct recipe inputs = {.standard_input = request.from, .cpu = request.base, .kernel = request.kernel};
    int32_t status = open_outputs(request.outputs, OUTPUTS, &inputs);
    request.output_taken = inputs.output_to_error;
    struct calibration calibration = {.kernel = request.kernel, .progress = show_progress};
    if (status == 0)
        status = calibrate(&calibration, &request);
    if (status)
        show_progress("", 1, 1);
    close_outputs(request.outputs, OUTPUTS, -1);
    calibration_free(&calibration);
    if (status && machine_stop_requested) {
        fputs("pmusim: interrupted; no config was written\n", stderr);
        return STATUS_KILLED + machine_stop_requested;
    }
    return status;
}
