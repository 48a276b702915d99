#include "traces/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS_FOLLOWED = 40
};

// The folder part of `path` followed by `name`, or NULL.
static char *beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    int32_t folder_length = slash && name[0] != '/' ? (int32_t)(slash - path) + 1 : 0;
    char *result = NULL;
    return asprintf(&result, "%.*s%s", folder_length, path, name) < 0 ? NULL : result;
}

// Unlike realpath(), this follows a link whose target is yet to be made.
static char *follow_links(const char *path)
{
    char *current = strdup(path);
    for (int32_t followed = 0; current && followed < MAX_LINKS_FOLLOWED; followed++) {
        char target[PATH_MAX] = "";
        if (readlink(current, target, sizeof target - 1) < 0)
            break;
        char *next = beside(current, target);
        free(current);
        current = next;
    }
    return current;
}

bool output_file_names_a_descriptor(const char *path)
{
    return !strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/stderr") ||
           !strncmp(path, "/dev/fd/", strlen("/dev/fd/")) || !strncmp(path, "/proc/", strlen("/proc/"));
}

static int32_t name_temporary(struct output_file *file)
{
    file->temporary = beside(file->path, ".pmusim-XXXXXX");
    int32_t descriptor = file->temporary ? mkostemp(file->temporary, O_CLOEXEC) : -1;
    if (descriptor < 0) {
        free(file->temporary);
        file->temporary = NULL;
    }
    return descriptor;
}

// A file without a name leaves nothing behind even after a kill, but NFS and some others have none.
static int32_t open_temporary(struct output_file *file)
{
    char *folder = beside(file->path, ".");
    int32_t descriptor = folder ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE) : -1;
    free(folder);
    if (descriptor >= 0)
        return descriptor;
    descriptor = name_temporary(file);
    if (descriptor >= 0) {
        mode_t mask = umask(0);
        umask(mask);
        fchmod(descriptor, DEFFILEMODE & ~mask);
    }
    return descriptor;
}

// Returns a descriptor, or -1 with errno set.
static int32_t open_descriptor(struct output_file *file, const char *path)
{
    if (!strcmp(path, "-")) {
        file->direct = true;
        fflush(stdout);
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    }
    struct stat earlier;
    bool exists = stat(path, &earlier) == 0;
    if (!exists && (errno != ENOENT || !path[0]))
        return -1;
    if (exists && (!S_ISREG(earlier.st_mode) || output_file_names_a_descriptor(path))) {
        file->direct = true;
        return open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    }
    if (exists && access(path, W_OK))
        return -1;
    file->path = follow_links(path);
    int32_t descriptor = file->path ? open_temporary(file) : -1;
    if (descriptor >= 0 && exists)
        fchmod(descriptor, earlier.st_mode & ACCESSPERMS);
    return descriptor;
}

int32_t output_file_open(struct output_file *file, const char *path)
{
    *file = (struct output_file){0};
    int32_t descriptor = open_descriptor(file, path);
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (file->stream)
        return 0;
    int32_t error = -errno;
    if (descriptor >= 0)
        close(descriptor);
    output_file_discard(file);
    return error;
}

// linkat() cannot replace a file, so the nameless one gets a temporary name first.
static int32_t link_temporary(struct output_file *file)
{
    int32_t placeholder = name_temporary(file);
    if (placeholder < 0)
        return -errno;
    close(placeholder);
    unlink(file->temporary);
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", fileno(file->stream));
    return linkat(AT_FDCWD, source, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) ? -errno : 0;
}

static int32_t flush_error(FILE *stream)
{
    if (fflush(stream))
        return -errno;
    if (!ferror(stream))
        return 0;
    // The stream has forgotten why a write failed. One more byte most likely meets the same cause.
    return write(fileno(stream), "", 1) < 0 ? -errno : -EIO;
}

int32_t output_file_error(const struct output_file *file)
{
    if (!file->stream)
        return 0;
    if (ferror(file->stream))
        return flush_error(file->stream);
    struct stat status;
    struct pollfd end = {.fd = fileno(file->stream)};
    if (fstat(end.fd, &status))
        return 0;
    if (S_ISCHR(status.st_mode))
        return write(end.fd, "", 0) < 0 && errno == ENOSPC ? -ENOSPC : 0;
    // A report is written only when the run is over, so ask for its first block now.
    if (!file->direct && status.st_blocks == 0)
        return fallocate(end.fd, FALLOC_FL_KEEP_SIZE, 0, 1) && (errno == ENOSPC || errno == EDQUOT) ? -errno
                                                                                                    : 0;
    return poll(&end, 1, 0) > 0 && end.revents & (POLLERR | POLLHUP) ? -EPIPE : 0;
}

int32_t output_file_commit(struct output_file *file)
{
    if (!file->stream)
        return 0;
    int32_t error = flush_error(file->stream);
    if (!error && !file->direct && !file->temporary)
        error = link_temporary(file);
    if (fclose(file->stream) && !error)
        error = -errno;
    file->stream = NULL;
    if (!error && !file->direct && rename(file->temporary, file->path))
        error = -errno;
    if (!error) {
        free(file->temporary);
        file->temporary = NULL;
    }
    output_file_discard(file);
    return error;
}

void output_file_discard(struct output_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct output_file){0};
}
