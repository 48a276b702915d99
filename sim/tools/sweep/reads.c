// Notes what a point's program found in the host's files, so that its result is not used once they have
// changed.
#include "sim/base/error.h"
#include "sim/tools/fixture/files.h"
#include "sim/tools/report/json.h"
#include "sim/tools/sweep/sweep.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define CONTENTS "sha256 "

struct sweep_reads {
    struct task_watcher watcher;
    char *start;    // the current folder, with a final slash
    json_t *states; // by name, as each was first found; null for the program's own output
};

// What a program can learn without opening it.
static json_t *outward_state(const char *path)
{
    struct stat status;
    char target[PATH_MAX] = "";
    if (lstat(path, &status))
        return json_string("absent");
    if (S_ISLNK(status.st_mode) && readlink(path, target, sizeof target - 1) > 0) {
        char *text = format_text("link to %s", target);
        json_t *state = json_text(text);
        free(text);
        return state;
    }
    if (S_ISREG(status.st_mode))
        return json_sprintf("%" PRId64 " bytes", (int64_t)status.st_size);
    return json_string(S_ISDIR(status.st_mode) ? "folder" : "special");
}

static char *hash_listing(const char *path)
{
    struct dirent **entries = NULL;
    int32_t count = scandir(path, &entries, NULL, versionsort);
    if (count < 0)
        return NULL;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    for (int32_t index = 0; index < count; index++) {
        fprintf(stream, "%s/", entries[index]->d_name);
        free(entries[index]);
    }
    free(entries);
    fclose(stream);
    char *hash = hash_bytes(text, size);
    free(text);
    return hash;
}

static json_t *inward_state(const char *path)
{
    struct stat status;
    char *hash = NULL;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
        hash = hash_listing(path);
    else
        hash = *path == '/' ? hash_file("", path + 1) : hash_file(".", path);
    json_t *state = hash ? json_sprintf(CONTENTS "%s", hash) : outward_state(path);
    free(hash);
    return state;
}

static bool was_read(const json_t *state)
{
    return json_is_string(state) && strncmp(json_string_value(state), CONTENTS, strlen(CONTENTS)) == 0;
}

// Names below the current folder are relative, as those on the command line are.
static const char *name_of(const struct sweep_reads *reads, const char *path, enum linux_file_use use)
{
    size_t length = strlen(path);
    if (strncmp(path, reads->start, strlen(reads->start)) == 0 && path[strlen(reads->start)])
        return path + strlen(reads->start);
    bool leads_to_start = strncmp(path, reads->start, length) == 0 && reads->start[length] == '/';
    if (leads_to_start && use == LINUX_FILE_LOOKED_UP)
        return NULL;
    return leads_to_start && !reads->start[length + 1] ? "." : path;
}

static void note_use(void *context, const char *path, enum linux_file_use use)
{
    struct sweep_reads *reads = context;
    const char *name = name_of(reads, path, use);
    const json_t *known = name ? json_object_get(reads->states, name) : NULL;
    if (!name || json_is_null(known) || was_read(known) || (known && use == LINUX_FILE_LOOKED_UP))
        return;
    // A file that has appeared or changed since it was looked up is taken for the program's own work.
    json_t *outside = outward_state(name);
    bool is_own = use == LINUX_FILE_WRITTEN || (known && !json_equal(known, outside));
    json_object_set_new_nocheck(reads->states, name,
                                is_own                   ? json_null()
                                : use == LINUX_FILE_READ ? inward_state(name)
                                                         : json_incref(outside));
    json_decref(outside);
}

struct sweep_reads *sweep_reads_watch(struct session *session)
{
    struct sweep_reads *reads = allocate(1, sizeof *reads);
    *reads = (struct sweep_reads){.watcher.hooks = {.context = reads, .used_file = note_use},
                                  .start = absolute_path(""),
                                  .states = json_object()};
    machine_watch_tasks(&session->machine, &reads->watcher);
    return reads;
}

json_t *sweep_reads_finish(struct sweep_reads *reads)
{
    json_t *files = json_object();
    const char *name = NULL;
    json_t *state = NULL;
    json_object_foreach (reads->states, name, state) {
        json_t *now = outward_state(name);
        // JSON cannot hold a name that is not UTF-8, so such a file always counts as changed.
        json_t *spelling = json_text(name);
        if (was_read(state) || json_equal(state, now))
            json_object_set(files, json_string_value(spelling), state);
        json_decref(spelling);
        json_decref(now);
    }
    json_decref(reads->states);
    free(reads->start);
    free(reads);
    return files;
}

const char *sweep_changed_file(json_t *files, json_t *known_contents)
{
    const char *name = NULL;
    json_t *state = NULL;
    json_object_foreach (files, name, state) {
        if (was_read(state) && !json_object_get(known_contents, name))
            json_object_set_new(known_contents, name, inward_state(name));
        json_t *now =
            was_read(state) ? json_incref(json_object_get(known_contents, name)) : outward_state(name);
        bool same = json_equal(state, now);
        json_decref(now);
        if (!same)
            return name;
    }
    return NULL;
}
