#include "sim/tools/report/perf_file.h"

#include "sim/base/error.h"
#include "sim/base/folders.h"
#include "sim/base/resources.h"
#include "sim/linux/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define PHYSICAL_SPAN (UINT64_C(1) << 40) // chip_physical_address() scatters pages over it

enum {
    MAX_CAPABILITIES = 8,
    MAX_CACHES = 4,
    WINDOW_OPTIONS = 3,
};

static const char *const machine_names[] = {
    [ISA_POWER_LITTLE] = "ppc64le", [ISA_POWER_BIG] = "ppc64", [ISA_X86_64] = "x86_64"};

struct perf_file {
    struct session *session;
    struct linux_mapping vdso; // its size is 0 once perf has been given a copy
    struct session_sink sink;
    struct task_watcher watcher;
    struct perf_data_writer *writer;
    struct perf_data_description description;
    struct perf_data_event *events;
    struct perf_data_pmu pmus[DRIVER_MAX_PMUS];
    const char *capabilities[DRIVER_MAX_PMUS][2 * MAX_CAPABILITIES + 1];
    char *cpu_id, *cpu_name;
    struct perf_data_cache caches[MAX_CACHES];
    const char **command_line;
    char window_options[WINDOW_OPTIONS][sizeof "--max-instructions=18446744073709551615"];
};

static void describe_events(struct perf_file *file)
{
    const struct session *session = file->session;
    file->events = allocate(session->event_count, sizeof *file->events);
    for (size_t index = 0; index < session->event_count; index++) {
        const struct session_event *event = &session->events[index];
        file->events[index] = (struct perf_data_event){event->perf->attr, event->name, event->perf->id, 0};
        if (event->parsed->group)
            file->events[event->parsed->leader].group_size++;
        if (event->perf->attr.sample_type & PERF_SAMPLE_READ)
            file->description.spare_ids = SESSION_READ_IDS - 1;
    }
    file->description.events = file->events;
    file->description.event_count = session->event_count;
}

static void describe_pmus(struct perf_file *file)
{
    struct driver *driver = file->session->machine.driver;
    size_t attribute_count = 0;
    const struct driver_attribute *attributes = driver_attributes(driver, &attribute_count);
    const struct driver_pmu *pmus = driver_pmus(driver, &file->description.pmu_count);
    for (size_t pmu = 0; pmu < file->description.pmu_count; pmu++) {
        size_t found = 0;
        for (size_t index = 0; attributes && index < attribute_count && found < MAX_CAPABILITIES; index++) {
            if (strcmp(attributes[index].group, "caps") != 0 ||
                strcmp(attributes[index].pmu, pmus[pmu].name) != 0)
                continue;
            file->capabilities[pmu][2 * found] = attributes[index].name;
            file->capabilities[pmu][2 * found++ + 1] = attributes[index].text;
        }
        file->pmus[pmu] =
            (struct perf_data_pmu){pmus[pmu].name, pmus[pmu].type, found ? file->capabilities[pmu] : NULL};
    }
    file->description.pmus = file->pmus;
}

static void describe_cpu(struct perf_file *file)
{
    const struct config *config = &file->session->config;
    file->cpu_id = file->session->machine.cpu->arch->cpu_id(&config->chip);
    file->cpu_name = format_text("pmusim %s", config->name);
    file->description.architecture = machine_names[file->session->machine.isa];
    file->description.cpu_count = file->session->machine.cpu_count;
    file->description.cpu_id = file->cpu_id;
    file->description.cpu_name = file->cpu_name;
}

static void add_cache(struct perf_file *file, uint32_t level, const char *type,
                      const struct cache_config *cache)
{
    uint32_t line_size = (uint32_t)file->session->config.chip.memory.line_size;
    if (cache->size)
        file->caches[file->description.cache_count++] = (struct perf_data_cache){
            level, line_size, (uint32_t)cache->ways, cache->size, type, .per_cpu = level < 3};
}

static void describe_memory(struct perf_file *file)
{
    const struct chip_config *chip = &file->session->config.chip;
    add_cache(file, 1, "Data", &chip->l1d);
    add_cache(file, 1, "Instruction", &chip->l1i);
    add_cache(file, 2, "Unified", &chip->l2);
    add_cache(file, 3, "Unified", &chip->l3);
    file->description.caches = file->caches;
    file->description.memory_size = MAX_MAPPED_BYTES;
    file->description.physical_span = PHYSICAL_SPAN;
}

// Without the rest of what was typed, which may hold the host's paths or a secret.
static void describe_command(struct perf_file *file)
{
    const struct recipe *recipe = &file->session->recipe;
    const char *start[] = {"pmusim", "record", "--cpu", file->session->config.name};
    size_t count = LENGTH_OF(start);
    const char **words = allocate(count + 2 * recipe->events.count + WINDOW_OPTIONS + 3, sizeof *words);
    memcpy(words, start, sizeof start);
    for (const char *const *events = recipe->events.items; *events; events++) {
        words[count++] = "-e";
        words[count++] = *events;
    }
    struct window_plan plan = window_plan_of(recipe);
    const char *names[WINDOW_OPTIONS] = {"every", "warmup", "max-instructions"};
    const uint64_t lengths[WINDOW_OPTIONS] = {plan.every, plan.warmup, plan.length};
    for (size_t index = 0; plan.every && index < WINDOW_OPTIONS; index++) {
        snprintf(file->window_options[index], sizeof file->window_options[index], "--%s=%" PRIu64,
                 names[index], lengths[index]);
        words[count++] = file->window_options[index];
    }
    words[count++] = "--";
    words[count] = basename(recipe->arguments[0]);
    file->description.command_line = file->command_line = words;
}

static void write_record(void *context, const union perf_record *record)
{
    perf_data_write(((struct perf_file *)context)->writer, record);
}

static void note_build_id(void *context, struct linux_task_id task, const struct linux_mapping *mapping)
{
    (void)task;
    struct perf_file *file = context;
    size_t size = 0;
    const uint8_t *id = session_build_id(file->session, mapping, &size);
    if (id && !file->session->recipe.build_ids_in_mappings)
        perf_data_add_build_id(file->writer, mapping->recorded_name, id, size);
    if (id && mapping->resource)
        file->vdso = *mapping;
}

// perf finds a vDSO's symbols only in its build-id cache, where `perf record` puts the host's.
// Without them it shows addresses, so a failure is let pass.
static void cache_for_perf(const char *home, const char *image, const uint8_t *id, size_t size)
{
    char path[PATH_MAX];
    size_t length = (size_t)snprintf(path, sizeof path, "%s/.debug/.build-id/%02x/", home, id[0]);
    if (length >= sizeof path || make_parent_folders(path, strlen(home)))
        return;
    for (size_t i = 1; i < size && length < sizeof path; i++)
        length += (size_t)snprintf(path + length, sizeof path - length, "%02x", id[i]);
    int32_t from = open(image, O_RDONLY | O_CLOEXEC);
    int32_t to = from < 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (to >= 0) {
        ssize_t sent = 1;
        while (sent > 0)
            sent = sendfile(to, from, NULL, INT32_MAX);
        if (sent < 0)
            unlink(path);
        close(to);
    }
    if (from >= 0)
        close(from);
}

static void note_vdso_sample(void *context, const struct session_sample *sample)
{
    struct perf_file *file = context;
    if (sample->sample->ip - file->vdso.address >= file->vdso.size)
        return;
    const char *home = getenv("HOME");
    char *image = resource_path(file->vdso.resource);
    size_t size = 0;
    const uint8_t *id = symbols_build_id(code_map_symbols(file->session->machine.code, image), &size);
    if (home)
        cache_for_perf(home, image, id, size);
    free(image);
    file->vdso.size = 0;
}

struct perf_file *perf_file_attach(struct session *session, FILE *stream, bool pipe_layout)
{
    struct perf_file *file = allocate(1, sizeof *file);
    file->session = session;
    file->description.pipe_layout = pipe_layout;
    file->description.big_endian = session->recipe.big_endian_file;
    file->description.compression_level = (uint32_t)session->recipe.compression_level;
    describe_cpu(file);
    describe_memory(file);
    describe_command(file);
    describe_events(file);
    describe_pmus(file);
    file->writer = perf_data_start(stream, &file->description);
    if (!file->writer)
        return file;
    struct driver_range text = session->machine.cpu->arch->kernel_text;
    perf_data_add_kernel(file->writer, &(struct perf_data_kernel){text.start, text.end - text.start});
    file->sink = (struct session_sink){.context = file, .sample = note_vdso_sample, .record = write_record};
    file->watcher.hooks = (struct linux_hooks){.context = file, .mapped = note_build_id};
    session_add_sink(session, &file->sink);
    machine_watch_tasks(&session->machine, &file->watcher);
    return file;
}

int32_t perf_file_finish(struct perf_file *file)
{
    int32_t error = file->writer ? perf_data_finish(file->writer) : -ENOMEM;
    free(file->events);
    free(file->command_line);
    free(file->cpu_id);
    free(file->cpu_name);
    free(file);
    return error;
}
