// Skid passes through the driver and the kernel, so its probes run on the whole simulated machine.
#include "sim/base/error.h"
#include "sim/machine/session.h"
#include "sim/tools/calibrate/calibrate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int32_t run_probe(const struct calibration *calibration, const char *config_path, const char *name)
{
    // "skid/chain/nip" is one of the figures of "skid/chain".
    char *only = format_text("--only=%.*s", (int)(strrchr(name, '/') - name), name);
    char *path = probe_path(calibration->report.abi);
    struct recipe recipe = DEFAULT_RECIPE;
    recipe.arguments = (const char *[]){path, "--quick", only, NULL};
    recipe.cpu = config_path;
    recipe.kernel = calibration->kernel;
    struct session *session = session_open(&recipe, SESSION_RUN);
    int32_t status = session ? session_run(session) : -1;
    if (status == 0 && session_status(session))
        status = fail("the probe ended with status %d", session_status(session));
    session_close(session);
    free(path);
    free(only);
    return status;
}

static double read_skid(int32_t file, const char *name)
{
    struct probe_report report;
    lseek(file, 0, SEEK_SET);
    if (probe_report_read(&report, file, "the simulated probe's report"))
        return NAN;
    const struct target *target = probe_report_find(&report, name);
    double skid = target ? target->figure : NAN;
    if (!target)
        fail("the base's PMU does not give it (%s); choose another --base", report.skid_remark);
    probe_report_free(&report);
    return skid;
}

double simulate_skid(const struct calibration *calibration, const struct config *config, const char *name)
{
    int32_t output = memfd_create("report", MFD_CLOEXEC);
    FILE *file = fdopen(memfd_create("config", MFD_CLOEXEC), "w");
    double skid = NAN;
    if (output < 0 || !file || dup2(output, STDOUT_FILENO) < 0) {
        fail("cannot make a file in memory: %m");
    } else {
        calibration_write(calibration, config, file);
        fflush(file);
        char *path = format_text("/proc/self/fd/%d", fileno(file));
        skid = run_probe(calibration, path, name) ? NAN : read_skid(output, name);
        free(path);
    }
    if (file)
        fclose(file);
    close(output);
    if (isnan(skid))
        fail("cannot simulate %s: %s", name, failure());
    return skid;
}
