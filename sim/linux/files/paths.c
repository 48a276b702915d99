#include "sim/linux/files/paths.h"

#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"
#include "sim/linux/files/virtual.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    LEVEL_COUNT = (sizeof ALIAS_LEVELS - 1) / 2
};

struct alias {
    const char *name;
    char *folder; // on the host; the root is ""
};

struct path_roots {
    char *sysroot; // "" for none
    struct alias aliases[2];
    const char *jail; // or NULL
};

static char *real_folder(const char *path)
{
    char *real = realpath(path, NULL);
    if (real && strcmp(real, "/") == 0)
        *real = 0;
    return real;
}

int32_t paths_start(struct linux_system *system, const char *sysroot)
{
    struct stat status;
    struct path_roots *roots = system->roots = allocate(1, sizeof *roots);
    roots->jail = system->jail ? system->jail->root : NULL;
    roots->aliases[0] = (struct alias){"/.start", roots->jail ? NULL : real_folder(".")};
    if (!roots->jail && !roots->aliases[0].folder)
        return fail("cannot find the current folder: %s; change to one that exists", strerror(errno));
    if (sysroot && (stat(sysroot, &status) < 0 || !S_ISDIR(status.st_mode)))
        return fail("the sysroot %s is not a folder; name the one that holds the program's lib folder",
                    sysroot);
    roots->sysroot = real_folder(sysroot ? sysroot : system->abi->sysroot);
    if (!roots->sysroot)
        roots->sysroot = copy_text(system->abi->sysroot);
    return 0;
}

void paths_stop(struct linux_system *system)
{
    free(system->roots->sysroot);
    for (size_t i = 0; i < LENGTH_OF(system->roots->aliases); i++)
        free(system->roots->aliases[i].folder);
    free(system->roots);
}

const char *paths_sysroot(const struct linux_system *system)
{
    return *system->roots->sysroot ? system->roots->sysroot : "/";
}

// What follows `folder` in `path`, or NULL if the path is not in it.
static const char *below(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]) ? path + length
                                                                                        : NULL;
}

// An absolute link can lead out, and /proc/self/exe would then name the folder as the host does.
static bool stays_under_alias(struct task *task, const char *folder)
{
    struct path path;
    const struct path_roots *roots = task->system->roots;
    return roots->jail || path_resolve(task, AT_FDCWD, folder, 0, &path) < 0 ||
           below(path.guest, roots->aliases[0].name);
}

char *paths_name_program(struct task *task, const char *host_path)
{
    const char *name = basename(host_path);
    char *folder = format_text("%.*s", (int32_t)(name - host_path), host_path);
    bool as_typed = *host_path != '/' && stays_under_alias(task, folder);
    if (!as_typed)
        task->system->roots->aliases[1] = (struct alias){"/.program", real_folder(folder)};
    free(folder);
    return as_typed ? copy_text(host_path) : format_text("/.program" ALIAS_LEVELS "/%s", name);
}

static bool is_simulated(const char *path)
{
    static const char *const roots[] = {"/proc",      "/sys",        NAME_SERVICE_FILE, "/dev/fd",
                                        "/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (size_t i = 0; i < LENGTH_OF(roots); i++)
        if (below(path, roots[i]))
            return true;
    return false;
}

static void drop_last_part(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = 0;
}

static int32_t join(char joined[PATH_MAX], const char *first, const char *second)
{
    return snprintf(joined, PATH_MAX, "%s%s", first, second) < PATH_MAX ? 0 : -ENAMETOOLONG;
}

static int32_t expand_alias(const struct alias *alias, const char *rest, char host[PATH_MAX])
{
    char folder[PATH_MAX];
    size_t level = 0;
    for (; level < LEVEL_COUNT && below(rest, "/_"); level++)
        rest += 2;
    join(folder, alias->folder, "");
    for (; level < LEVEL_COUNT; level++)
        drop_last_part(folder);
    return join(host, folder, rest);
}

// The host's loader settings would make a program with a sysroot run differently from host to host.
static bool belongs_to_sysroot(const char *guest, const char *in_sysroot)
{
    struct stat status;
    return *guest &&
           (strncmp(guest, "/etc/ld.so.", strlen("/etc/ld.so.")) == 0 || lstat(in_sysroot, &status) == 0);
}

static bool is_device_in_jail(const char *guest)
{
    static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random",
                                          "/dev/urandom"};
    for (size_t i = 0; i < LENGTH_OF(devices); i++)
        if (strcmp(guest, devices[i]) == 0)
            return true;
    return false;
}

// While a name is followed, the root is "" in both spellings.
static int32_t find_on_host(const struct path_roots *roots, struct path *path)
{
    for (size_t i = 0; i < LENGTH_OF(roots->aliases); i++) {
        const char *rest = roots->aliases[i].folder ? below(path->guest, roots->aliases[i].name) : NULL;
        if (rest) {
            int32_t result = expand_alias(&roots->aliases[i], rest, path->host);
            return is_simulated(path->host) ? -ENOENT : result;
        }
    }
    if (is_simulated(path->guest))
        return join(path->host, "", "");
    if (roots->jail)
        return join(path->host, is_device_in_jail(path->guest) ? "" : roots->jail, path->guest);
    if (*roots->sysroot && join(path->host, roots->sysroot, path->guest) == 0 &&
        belongs_to_sysroot(path->guest, path->host))
        return 0;
    return join(path->host, path->guest, "");
}

int32_t path_read_link(struct task *task, const struct path *path, char target[PATH_MAX])
{
    if (!*path->host)
        return virtual_read_link(task, path->guest, target);
    ssize_t length = readlink(path->host, target, PATH_MAX - 1);
    if (length >= 0)
        target[length] = 0;
    return (int32_t)host_result(length);
}

static int32_t go_up(const struct path_roots *roots, struct path *path)
{
    for (size_t i = 0; i < LENGTH_OF(roots->aliases); i++)
        if (roots->aliases[i].folder && strcmp(path->guest, roots->aliases[i].name) == 0)
            expand_alias(&roots->aliases[i], "", path->guest);
    drop_last_part(path->guest);
    return 0;
}

struct walk {
    char remaining[PATH_MAX];
    const char *next;
    bool follows_last;
    uint32_t links;
};

static int32_t follow_link(struct path *path, struct walk *walk, const char *target)
{
    char joined[PATH_MAX];
    if (++walk->links > MAX_LINKS)
        return -ELOOP;
    if (join(joined, target, walk->next) < 0)
        return -ENAMETOOLONG;
    walk->next = memcpy(walk->remaining, joined, sizeof joined);
    drop_last_part(path->guest);
    if (*target == '/')
        *path->guest = 0;
    return 0;
}

static int32_t require_folder(const struct path *path)
{
    struct stat status;
    return *path->host && stat(path->host, &status) == 0 && !S_ISDIR(status.st_mode) ? -ENOTDIR : 0;
}

// Links are followed here and not by the host, so that none leads into the host's /proc.
static int32_t step(struct task *task, struct path *path, struct walk *walk)
{
    char target[PATH_MAX];
    const char *part = walk->next;
    size_t length = strcspn(part, "/");
    size_t used = strlen(path->guest);
    walk->next += length;
    if (length <= 2 && strncmp(part, "..", length) == 0)
        return length == 2 ? go_up(task->system->roots, path) : 0;
    if (used + 1 + length >= PATH_MAX)
        return -ENAMETOOLONG;
    snprintf(path->guest + used, PATH_MAX - used, "/%.*s", (int32_t)length, part);
    int32_t result = find_on_host(task->system->roots, path);
    if (result == 0 && *path->host)
        NOTIFY(task->system, used_file, path->host, LINUX_FILE_LOOKED_UP);
    if (result < 0 || (!*walk->next && !walk->follows_last))
        return result;
    if (!*path->host && !is_simulated(path->guest)) // an alias of the root
        return 0;
    if (!*walk->next && (path->file = virtual_descriptor(task, path->guest)))
        return 0;
    result = path_read_link(task, path, target);
    if (result >= 0)
        return follow_link(path, walk, target);
    if (result == -EINVAL)
        return *walk->next ? require_folder(path) : 0;
    return result == -ENOENT && !walk->next[strspn(walk->next, "/")] ? 0 : result;
}

// The name of a current folder or an open file is not walked again, and a link may since have taken the place
// of a part of it. The host would follow that link out of the jail.
static bool crosses_link_in_jail(const struct path_roots *roots, const char *guest)
{
    char host[PATH_MAX];
    struct stat status;
    if (!roots->jail || join(host, roots->jail, guest) < 0)
        return false;
    for (; strlen(host) > strlen(roots->jail); drop_last_part(host))
        if (lstat(host, &status) == 0 && S_ISLNK(status.st_mode))
            return true;
    return false;
}

static int32_t find_start(struct task *task, int32_t folder, const char *name, struct path *path)
{
    const char *start = *name == '/' ? "" : task->process->folder;
    if (*name != '/' && folder != AT_FDCWD) {
        struct open_file *file = descriptor_file(task, (uint32_t)folder);
        if (!file)
            return -EBADF;
        if (*name && !S_ISDIR(file->type))
            return -ENOTDIR;
        path->file = *name ? NULL : file;
        start = file->path ? file->path : "";
    }
    if (!path->file && crosses_link_in_jail(task->system->roots, start))
        return -ENOENT;
    return join(path->guest, strcmp(start, "/") == 0 ? "" : start, "");
}

int32_t path_resolve(struct task *task, int32_t folder, const char *name, uint64_t flags, struct path *path)
{
    struct walk walk;
    walk.next = walk.remaining;
    walk.follows_last = !(flags & AT_SYMLINK_NOFOLLOW);
    walk.links = 0;
    path->file = NULL;
    if (!*name && !(flags & AT_EMPTY_PATH))
        return -ENOENT;
    int32_t result = join(walk.remaining, name, "");
    if (result == 0)
        result = find_start(task, folder, name, path);
    while (result == 0 && *(walk.next += strspn(walk.next, "/")))
        result = step(task, path, &walk);
    if (result == 0 && path->file) {
        join(path->guest, path->file->path ? path->file->path : "", "");
        bool has_name = path->file->host_path && !crosses_link_in_jail(task->system->roots, path->guest);
        return join(path->host, has_name ? path->file->host_path : "", "");
    }
    if (result == 0)
        result = find_on_host(task->system->roots, path);
    if (result == 0 && !*path->host && !is_simulated(path->guest))
        join(path->host, "/", "");
    if (result == 0 && !*path->guest)
        join(path->guest, "/", "");
    return result;
}

int32_t path_resolve_argument(struct task *task, uint64_t folder, uint64_t address, uint64_t flags,
                              struct path *path)
{
    char name[PATH_MAX];
    int32_t result = read_string(task, address, name, sizeof name);
    return result < 0 ? result : path_resolve(task, (int32_t)folder, name, flags, path);
}

// Replaces `*name`, which stands for `host`, if the rename has moved that.
static void follow_rename(char **name, const char *host, const struct path *const ends[2], bool exchanged,
                          bool on_host)
{
    for (size_t from = 0; from <= (size_t)exchanged; from++) {
        const char *rest = below(host, ends[from]->host);
        if (!rest)
            continue;
        char *moved = format_text("%s%s", on_host ? ends[!from]->host : ends[!from]->guest, rest);
        free(*name);
        *name = moved;
        return;
    }
}

// A name that reaches the renamed folder through an alias of it, or of a folder in it, moves with the alias.
static void follow_guest_rename(const struct path_roots *roots, char **name, const struct path *const ends[2],
                                bool exchanged)
{
    struct path path;
    if (!*name || join(path.guest, *name, "") < 0 || find_on_host(roots, &path) < 0)
        return;
    for (size_t i = 0; i < LENGTH_OF(roots->aliases); i++) {
        const struct alias *alias = &roots->aliases[i];
        if (alias->folder && below(*name, alias->name) &&
            (below(alias->folder, ends[0]->host) || (exchanged && below(alias->folder, ends[1]->host))))
            return;
    }
    follow_rename(name, path.host, ends, exchanged, false);
}

void paths_follow_rename(struct linux_system *system, const struct path *from, const struct path *to,
                         bool exchanged)
{
    const struct path *const ends[] = {from, to};
    struct path_roots *roots = system->roots;
    struct open_file *file;
    LIST_FOREACH(file, &system->open_files, link)
    {
        follow_guest_rename(roots, &file->path, ends, exchanged);
        if (file->host_path)
            follow_rename(&file->host_path, file->host_path, ends, exchanged, true);
    }
    for (struct process *process = system->processes; process; process = process->next) {
        follow_guest_rename(roots, &process->folder, ends, exchanged);
        follow_guest_rename(roots, &process->program, ends, exchanged);
    }
    for (struct alias *alias = roots->aliases; alias < roots->aliases + LENGTH_OF(roots->aliases); alias++)
        if (alias->folder)
            follow_rename(&alias->folder, alias->folder, ends, exchanged, true);
}

bool path_ask_jail_for(struct task *task, int32_t folder, const char *name)
{
    const struct linux_jail *jail = task->system->jail;
    struct path start;
    start.file = NULL;
    if (!jail || !jail->missing || !*name || find_start(task, folder, name, &start) < 0)
        return false;
    char *whole = format_text("%s%s%s", start.guest, *name == '/' ? "" : "/", name);
    bool supplied = jail->missing(jail->context, task, whole);
    free(whole);
    return supplied;
}

int32_t path_find_outside_jail(struct task *task, const char *name, struct path *path)
{
    task->system->roots->jail = NULL;
    int32_t result = path_resolve(task, AT_FDCWD, name, 0, path);
    task->system->roots->jail = task->system->jail->root;
    return result;
}
