// Runs points, each in a child process, so that one that crashes takes no other with it.
#include "sim/base/workers.h"
#include "sim/base/error.h"
#include "sim/tools/report/json.h"
#include "sim/tools/report/skew_report.h"
#include "sim/tools/sweep/sweep.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// The points that this process is to run.
struct share {
    struct sweep *sweep;
    size_t first, stride;
};

// The guest sees the same three files wherever the sweep was started, and none is a terminal.
static int32_t redirect(const struct sweep *sweep, size_t index)
{
    char *path = sweep_point_path(sweep, index, "log");
    int32_t log = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE);
    int32_t nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int32_t status = 0;
    if (log < 0 || dup2(nothing, STDIN_FILENO) < 0 || dup2(log, STDOUT_FILENO) < 0 ||
        dup2(log, STDERR_FILENO) < 0)
        status = fail("cannot write %s: %m", path);
    free(path);
    return status;
}

static json_t *describe_run(const struct skew_report *report)
{
    struct session *session = report->session;
    // An event's own period= or freq= wins over the point's.
    const struct perf_event_attr *own = &report->event->parsed->attr;
    bool by_frequency = own->sample_period ? own->freq : session->recipe.frequency != 0;
    uint64_t common = by_frequency ? session->recipe.frequency : session->recipe.period;
    uint64_t rate = own->sample_period ? own->sample_period : common ? common : DEFAULT_PERIOD;
    char *crash = session_describe_crash(session);
    if (crash)
        warning("%s", crash);
    free(crash);
    json_t *result = skew_report_json(report);
    json_object_update_new(result, json_pack("{s:I, s:i, s:I}", by_frequency ? "frequency" : "period",
                                             (json_int_t)rate, "status", session_status(session),
                                             "instructions", (json_int_t)session->machine.instructions));
    return result;
}

static json_t *measure(const struct recipe *recipe)
{
    struct session *session = session_open(recipe, SESSION_SAMPLE);
    struct sweep_reads *reads = session ? sweep_reads_watch(session) : NULL;
    struct skew_report report = {0};
    bool failed = !session || skew_report_attach(&report, session) || session_run(session);
    json_t *result = failed ? json_pack("{s:i, s:o}", "format", JSON_FORMAT, "error", json_text(failure()))
                            : describe_run(&report);
    skew_report_free(&report);
    session_close(session);
    if (reads)
        json_object_set_new(result, "files", sweep_reads_finish(reads));
    return result;
}

// Someone may have rebuilt the program or the driver while the point waited or ran.
static int32_t check_inputs(struct sweep *sweep, const struct recipe *recipe, json_t *planned,
                            const json_t *result)
{
    const json_t *driver = json_object_get(json_object_get(result, "recipe"), "driver");
    if (driver && !json_equal(json_object_get(driver, "sha256"), json_object_get(planned, "driver")))
        return fail("its driver changed after the sweep began");
    json_object_del(sweep->hashes, "files");
    json_t *inputs = sweep_inputs(sweep, recipe);
    if (!inputs)
        return -1;
    const char *changed = sweep_inputs_differ(inputs, planned);
    int32_t status = changed ? fail("its %s changed after the sweep began", changed) : 0;
    json_decref(inputs);
    return status;
}

static int32_t run_point(struct sweep *sweep, size_t index)
{
    // A job that an earlier sweep left with Slurm may be at this point, or have finished it.
    if (sweep_lock_point(sweep, index))
        return -1;
    json_t *result = sweep_read_result(sweep, index);
    if (result) {
        json_decref(result);
        return 0;
    }
    json_t *point = json_array_get(sweep->points, index);
    json_t *inputs = json_object_get(point, "inputs");
    struct point_recipe made;
    char *path = sweep_point_path(sweep, index, "json");
    bool failed = point_recipe_make(&made, &sweep->options->common, json_object_get(point, "values")) ||
                  redirect(sweep, index);
    if (!failed) {
        result = measure(&made.recipe);
        json_object_set(result, "inputs", inputs);
        failed = check_inputs(sweep, &made.recipe, inputs, result) || sweep_write_json(path, result);
    }
    json_decref(result);
    free(path);
    point_recipe_free(&made);
    return failed ? -1 : 0;
}

static size_t point_of(const struct share *share, size_t job)
{
    return share->first + job * share->stride;
}

static int32_t is_finished(void *context, size_t job, size_t slot)
{
    (void)slot;
    const struct share *share = context;
    return share->sweep->finished[point_of(share, job)];
}

static int32_t work(void *context, size_t job, size_t slot)
{
    (void)slot;
    const struct share *share = context;
    if (run_point(share->sweep, point_of(share, job)) == 0)
        return 0;
    fprintf(stderr, "pmusim: point %zu: %s\n", point_of(share, job) + 1, failure());
    return STATUS_REFUSED;
}

static void note_ending(void *context, size_t job, size_t slot, int32_t status)
{
    (void)slot;
    struct sweep *sweep = ((const struct share *)context)->sweep;
    size_t index = point_of(context, job);
    sweep_notice_result(sweep, index);
    if (sweep->finished[index])
        return;
    char *number = format_text("%zu", index + 1);
    json_t *reason = WIFSIGNALED(status)
                         ? json_sprintf("pmusim was killed by signal %d", WTERMSIG(status))
                         : json_sprintf("pmusim could not keep the result; see points/%s.log", number);
    json_object_set_new(sweep->reasons, number, reason);
    free(number);
}

int32_t sweep_run_locally(struct sweep *sweep, size_t first, size_t stride, uint64_t jobs)
{
    struct worker_pool pool = {.jobs = first < sweep->count ? (sweep->count - first - 1) / stride + 1 : 0,
                               .limit = jobs,
                               .context = &(struct share){sweep, first, stride},
                               .prepare = is_finished,
                               .work = work,
                               .finished = note_ending};
    return workers_run(&pool) ? fail("%s; try fewer --jobs", failure()) : 0;
}
