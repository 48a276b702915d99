// The folder in which a sweep keeps what it has done.
#include "sim/base/error.h"
#include "sim/base/folders.h"
#include "sim/tools/report/json.h"
#include "sim/tools/sweep/sweep.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MANIFEST "sweep.json"
#define ADVICE "choose another --out, or remove the folder"

// Bytes of the lock file. The kernel releases a lock with its process, however that ends.
enum {
    LOCK_OF_SWEEP,
    LOCK_OF_FIRST_POINT
};

char *sweep_path(const struct sweep *sweep, const char *name)
{
    return format_text("%s/%s", sweep->options->folder, name);
}

char *sweep_point_path(const struct sweep *sweep, size_t index, const char *extension)
{
    return format_text("%s/points/%zu.%s", sweep->options->folder, index + 1, extension);
}

int32_t sweep_write(const char *path, void (*write)(FILE *stream, const void *subject), const void *subject)
{
    struct output_file file;
    int32_t error = output_file_open(&file, path);
    if (!error) {
        write(file.stream, subject);
        error = output_file_commit(&file);
    }
    return error ? fail("cannot write %s: %s", path, strerror(-error)) : 0;
}

static void write_json(FILE *stream, const void *document)
{
    json_print(json_incref((json_t *)document), stream);
}

int32_t sweep_write_json(const char *path, const json_t *document)
{
    return sweep_write(path, write_json, document);
}

static bool holds(const struct sweep *sweep, const char *name)
{
    char *path = sweep_path(sweep, name);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

// With its parents.
static int32_t make_folder(const struct sweep *sweep, const char *name)
{
    char *path = sweep_path(sweep, name);
    int32_t status = make_parent_folders(path, 0) ? fail("cannot make the folder %s: %m", path) : 0;
    free(path);
    return status;
}

static int32_t open_lock(struct sweep *sweep)
{
    char *path = sweep_path(sweep, ".lock");
    sweep->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    int32_t status = sweep->lock < 0 ? fail("cannot write %s: %m", path) : 0;
    free(path);
    return status;
}

static int32_t lock_byte(const struct sweep *sweep, size_t byte, int32_t command)
{
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = (off_t)byte, .l_len = 1};
    if (TEMP_FAILURE_RETRY(fcntl(sweep->lock, command, &range)) == 0)
        return 0;
    if (errno == EAGAIN || errno == EACCES)
        return fail("another sweep is running in %s; wait for it, or choose another --out",
                    sweep->options->folder);
    return fail("cannot lock %s: %m; choose an --out on a file system with locks", sweep->options->folder);
}

int32_t sweep_lock_point(const struct sweep *sweep, size_t index)
{
    return lock_byte(sweep, LOCK_OF_FIRST_POINT + index, F_SETLKW);
}

static json_t *read_points(const struct sweep *sweep)
{
    char *path = sweep_path(sweep, MANIFEST);
    json_error_t error;
    json_t *manifest = json_load_file(path, 0, &error);
    json_t *points = json_incref(json_object_get(manifest, "points"));
    if (!points)
        fail("cannot read %s: %s; " ADVICE, path, manifest ? "it lists no points" : error.text);
    json_decref(manifest);
    free(path);
    return points;
}

static json_t *inputs_at(const json_t *points, size_t index)
{
    return json_object_get(json_array_get(points, index), "inputs");
}

static int32_t check_same_sweep(struct sweep *sweep)
{
    json_t *earlier = read_points(sweep);
    int32_t status = earlier ? 0 : -1;
    if (earlier && json_array_size(earlier) != sweep->count)
        status = fail("%s holds another sweep, of %zu points where this one has %zu; " ADVICE,
                      sweep->options->folder, json_array_size(earlier), sweep->count);
    for (size_t index = 0; index < sweep->count && status == 0; index++) {
        json_t *inputs = inputs_at(sweep->points, index);
        const char *typed = sweep_requests_differ(inputs, inputs_at(earlier, index));
        if (!json_equal(json_object_get(json_array_get(sweep->points, index), "values"),
                        json_object_get(json_array_get(earlier, index), "values")) &&
            sweep->options->stored_only)
            typed = "values";
        const char *input = typed || sweep->options->stored_only
                                ? typed
                                : sweep_inputs_differ(inputs, inputs_at(earlier, index));
        if (input)
            status = fail("%s holds another sweep, whose point %zu differs in its %s; " ADVICE "%s",
                          sweep->options->folder, index + 1, input,
                          typed ? "" : "; --stored tabulates its results as they are");
    }
    if (status == 0 && sweep->options->stored_only) {
        json_decref(sweep->points);
        sweep->points = json_incref(earlier);
    }
    json_decref(earlier);
    return status;
}

static int32_t start_afresh(const struct sweep *sweep)
{
    static const char *const ours[] = {"results.csv", "index.html", "points", "plots", "slurm.log", NULL};
    for (const char *const *name = ours; *name; name++)
        if (holds(sweep, *name))
            return fail("%s is not a sweep's folder, and its %s would be overwritten; choose another --out",
                        sweep->options->folder, *name);
    char *path = sweep_path(sweep, MANIFEST);
    json_t *manifest = json_pack("{s:i, s:O}", "format", JSON_FORMAT, "points", sweep->points);
    int32_t status = sweep_write_json(path, manifest);
    json_decref(manifest);
    free(path);
    return status;
}

static void count_points(struct sweep *sweep)
{
    sweep->count = json_array_size(sweep->points);
    sweep->finished = allocate(sweep->count + 1, sizeof *sweep->finished);
}

int32_t sweep_folder_claim(struct sweep *sweep)
{
    count_points(sweep);
    if (sweep->options->stored_only && !holds(sweep, MANIFEST))
        return fail("%s holds no sweep; leave out --stored", sweep->options->folder);
    if (make_folder(sweep, "") || open_lock(sweep) || lock_byte(sweep, LOCK_OF_SWEEP, F_SETLK))
        return -1;
    if (holds(sweep, MANIFEST) ? check_same_sweep(sweep) : start_afresh(sweep))
        return -1;
    return make_folder(sweep, "points/") ? -1 : make_folder(sweep, "plots/");
}

int32_t sweep_folder_join(struct sweep *sweep)
{
    sweep->points = read_points(sweep);
    count_points(sweep);
    return sweep->points ? open_lock(sweep) : -1;
}

// A file that a power cut has emptied, or that was made from other inputs, counts as missing.
json_t *sweep_read_result(const struct sweep *sweep, size_t index)
{
    char *path = sweep_point_path(sweep, index, "json");
    json_t *result = json_load_file(path, 0, NULL);
    free(path);
    if (json_equal(json_object_get(result, "inputs"), inputs_at(sweep->points, index)))
        return result;
    json_decref(result);
    return NULL;
}

void sweep_notice_result(struct sweep *sweep, size_t index)
{
    json_t *result = sweep->finished[index] ? NULL : sweep_read_result(sweep, index);
    if (!result)
        return;
    json_decref(result);
    sweep->finished[index] = true;
    sweep->finished_count++;
    if (sweep->options->progress)
        sweep->options->progress(sweep->finished_count, sweep->count);
}

// Lists the folder: an NFS client would remember for a while that a name it had asked for was missing.
void sweep_notice_results(struct sweep *sweep)
{
    if (sweep->options->progress)
        sweep->options->progress(sweep->finished_count, sweep->count);
    char *path = sweep_path(sweep, "points");
    DIR *folder = opendir(path);
    free(path);
    if (!folder)
        return;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        char *extension = NULL;
        uint64_t number = strtoull(entry->d_name, &extension, 10);
        if (number >= 1 && number <= sweep->count && strcmp(extension, ".json") == 0)
            sweep_notice_result(sweep, number - 1);
    }
    closedir(folder);
}
