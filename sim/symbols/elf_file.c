#include "sim/symbols/elf_file.h"

#include "sim/base/error.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"

// What makes a debug file the right one.
struct identity {
    const void *build_id;
    ssize_t build_id_size;
    const char *link;
    GElf_Word checksum;
};

// The descriptor is not kept: a guest may map any number of files.
static Elf *read_elf(int32_t descriptor)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    if (!elf || gelf_getclass(elf) != ELFCLASS64 || elf_cntl(elf, ELF_C_FDREAD)) {
        elf_end(elf);
        elf = NULL;
    }
    close(descriptor);
    return elf;
}

static int32_t open_without_waiting(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

Elf *elf_file_open(const char *path)
{
    int32_t descriptor = open_without_waiting(path);
    if (descriptor < 0) {
        fail("cannot read symbols from %s: %s", path, strerror(errno));
        return NULL;
    }
    Elf *elf = read_elf(descriptor);
    if (!elf)
        fail("cannot read symbols from %s: it is not a 64-bit ELF file", path);
    return elf;
}

static bool is_debug_file_of(Elf *debug, const struct identity *identity)
{
    const void *id = NULL;
    if (identity->build_id_size > 0)
        return dwelf_elf_gnu_build_id(debug, &id) == identity->build_id_size &&
               memcmp(id, identity->build_id, (size_t)identity->build_id_size) == 0;
    size_t size = 0;
    const char *bytes = elf_rawfile(debug, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == identity->checksum;
}

// Frees `candidate`. A link may have the name of the file that holds it.
static Elf *try_file(char *candidate, const char *path, const struct identity *identity)
{
    int32_t descriptor = strcmp(candidate, path) != 0 ? open_without_waiting(candidate) : -1;
    Elf *debug = descriptor < 0 ? NULL : read_elf(descriptor);
    if (descriptor >= 0 && !(debug && is_debug_file_of(debug, identity))) {
        warning("%s is damaged, or not from the same build as %s, so its symbols are not used", candidate,
                path);
        elf_end(debug);
        debug = NULL;
    }
    free(candidate);
    return debug;
}

static char *build_id_path(const char *root, const struct identity *identity)
{
    const uint8_t *id = identity->build_id;
    char *digits = allocate((size_t)identity->build_id_size + 1, 2);
    for (ssize_t index = 0; index < identity->build_id_size; index++)
        snprintf(digits + 2 * index, sizeof "ff", "%02x", id[index]);
    char *path = format_text("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, digits, digits + 2);
    free(digits);
    return path;
}

static Elf *find_under(const char *root, const char *path, const char *folder,
                       const struct identity *identity)
{
    Elf *debug = identity->build_id_size > 0 ? try_file(build_id_path(root, identity), path, identity) : NULL;
    if (debug || !identity->link)
        return debug;
    size_t length = strlen(root);
    bool inside = strncmp(folder, root, length) == 0 && folder[length] == '/';
    return try_file(
        format_text("%s" DEBUG_FOLDER "%s%s", root, folder + (inside ? length : 0), identity->link), path,
        identity);
}

Elf *elf_file_find_debug(Elf *elf, const char *path, const struct debug_roots *roots)
{
    struct identity identity = {0};
    identity.build_id_size = dwelf_elf_gnu_build_id(elf, &identity.build_id);
    const char *link = dwelf_elf_gnu_debuglink(elf, &identity.checksum);
    identity.link = link && *basename(link) ? basename(link) : NULL;
    char *folder = format_text("%.*s", (int)(basename(path) - path), path); // with its slash
    bool has_sysroot = roots && roots->sysroot && strcmp(roots->sysroot, "/") != 0;
    Elf *debug = has_sysroot ? find_under(roots->sysroot, path, folder, &identity) : NULL;
    if (!debug && !(roots && roots->only_sysroot))
        debug = find_under("", path, folder, &identity);
    if (!debug && identity.link)
        debug = try_file(format_text("%s%s", folder, identity.link), path, &identity);
    if (!debug && identity.link)
        debug = try_file(format_text("%s.debug/%s", folder, identity.link), path, &identity);
    free(folder);
    return debug;
}
