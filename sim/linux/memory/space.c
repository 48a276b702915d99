#include "sim/linux/memory/space.h"

#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/power_features.h"
#include "sim/linux/files/files.h"
#include "sim/linux/tasks/signals.h"
#include "sim/linux/tasks/tasks.h"

#include <signal.h>
#include <sys/mman.h>

static uint64_t end_of(const struct mapping *mapping)
{
    return mapping->address + mapping->size;
}

// A Java virtual machine finds out what the chip has by trying instructions, and catching SIGILL.
static bool meet_newer_instruction(void *context, enum power_level level)
{
    struct linux_system *system = context;
    bool is_caught = signal_would_be_caught(system->cpu->current, SIGILL);
    if (is_caught)
        warn_once(system,
                  "the program got SIGILL for an instruction that %s lacks; unless it was only trying that, "
                  "use --cpu %s",
                  system->platform, level == LEVEL_POWER9 ? "power9" : "power10");
    else if (level == LEVEL_POWER9)
        warn_once(system,
                  "the program uses POWER9 instructions, which %s lacks. They run, but no real %s could be "
                  "measured so; use --cpu power9 or power10",
                  system->platform, system->platform);
    return is_caught;
}

struct address_space *space_create(struct linux_system *system, uint64_t page_size)
{
    struct executor *executor;
    if (executor_open(system->abi->isa, &system->x86, &executor) < 0)
        return NULL;
    if (system->abi->is_power)
        power_set_level(executor, power_features_of(system->platform)->level, meet_newer_instruction, system);
    struct address_space *space = allocate(1, sizeof *space);
    space->system = system;
    space->references = 1;
    space->page_size = page_size;
    space->executor = executor;
    space->memory = executor_memory(executor);
    memory_set_fault_size(space->memory, system->fault_size);
    space->mappings =
        allocate(MAX_MAPPINGS + 3, sizeof *space->mappings); // room for the splits of one change
    return space;
}

static void count_bytes(struct address_space *space, uint64_t added, uint64_t removed)
{
    space->mapped_bytes += added - removed;
    space->system->mapped_bytes += added - removed;
    if (space->mapped_bytes > space->peak_mapped_bytes)
        space->peak_mapped_bytes = space->mapped_bytes;
}

static void insert(struct address_space *space, size_t index, struct mapping mapping)
{
    memmove(&space->mappings[index + 1], &space->mappings[index],
            (space->mapping_count++ - index) * sizeof mapping);
    space->mappings[index] = mapping;
    file_retain(mapping.file);
}

static void erase(struct address_space *space, size_t index)
{
    struct open_file *file = space->mappings[index].file;
    memmove(&space->mappings[index], &space->mappings[index + 1],
            (--space->mapping_count - index) * sizeof(struct mapping));
    file_release(file);
}

// The rest of the page in which a file ends reads as zeroes. The host sees to that only within its own page.
static int32_t pad_last_page(const struct address_space *space, const struct mapping *mapping)
{
    struct stat status;
    if (!mapping->file->inode || fstat(mapping->file->host, &status) < 0)
        return 0;
    uint64_t start = round_up((uint64_t)status.st_size, PAGE_BYTES);
    uint64_t size = page_up(space, start) - start;
    if (!size || start - mapping->offset >= mapping->size)
        return 0;
    mapping->file->inode->padded |= mapping->shared;
    return memory_map(space->memory, mapping->address + start - mapping->offset, size, mapping->protection,
                      NULL);
}

static int32_t map_memory(const struct address_space *space, const struct mapping *mapping)
{
    if (!mapping->file)
        return memory_map(space->memory, mapping->address, mapping->size, mapping->protection, NULL);
    struct memory_source source = {mapping->file->host, mapping->offset, mapping->shared};
    int32_t result = memory_map(space->memory, mapping->address, mapping->size, mapping->protection, &source);
    return result < 0 ? result : pad_last_page(space, mapping);
}

static int32_t copy_memory(struct address_space *child, const struct address_space *parent)
{
    int32_t result = 0;
    for (size_t i = 0; result == 0 && i < parent->mapping_count; i++)
        if (parent->mappings[i].file && !parent->mappings[i].shared)
            result = map_memory(child, &parent->mappings[i]);
    if (result == 0)
        result = memory_copy(child->memory, parent->memory);
    for (size_t i = 0; result == 0 && i < parent->mapping_count; i++) {
        const struct mapping *mapping = &parent->mappings[i];
        if (mapping->dropped_by_fork)
            result = space_unmap(child, mapping->address, mapping->size);
        else if (mapping->wiped_by_fork)
            result = map_memory(child, mapping);
    }
    return result;
}

struct address_space *space_copy(const struct address_space *parent)
{
    if (parent->system->mapped_bytes + parent->mapped_bytes > MAX_MAPPED_BYTES)
        return NULL;
    struct address_space *child = space_create(parent->system, parent->page_size);
    if (!child)
        return NULL;
    struct address_space empty = *child;
    *child = *parent;
    child->references = 1;
    child->locks_new_mappings = false;
    child->executor = empty.executor;
    child->memory = empty.memory;
    child->mappings = empty.mappings;
    child->mapping_count = 0;
    parent->system->mapped_bytes += parent->mapped_bytes;
    for (size_t i = 0; i < parent->mapping_count; i++)
        insert(child, i, parent->mappings[i]);
    if (copy_memory(child, parent) < 0) {
        space_release(child);
        return NULL;
    }
    return child;
}

void space_release(struct address_space *space)
{
    if (!space || --space->references)
        return;
    executor_close(space->executor);
    while (space->mapping_count)
        erase(space, space->mapping_count - 1);
    count_bytes(space, 0, space->mapped_bytes);
    free(space->mappings);
    free(space);
}

static size_t first_ending_above(const struct address_space *space, uint64_t address)
{
    size_t index = 0;
    while (index < space->mapping_count && end_of(&space->mappings[index]) <= address)
        index++;
    return index;
}

const struct mapping *space_find(const struct address_space *space, uint64_t address)
{
    size_t index = first_ending_above(space, address);
    return index < space->mapping_count && space->mappings[index].address <= address ? &space->mappings[index]
                                                                                     : NULL;
}

struct mapping mapping_part(const struct mapping *mapping, uint64_t address, uint64_t size)
{
    struct mapping part = *mapping;
    part.address = address > mapping->address ? address : mapping->address;
    uint64_t end = smaller(end_of(mapping), saturating_sum(address, size));
    part.size = end - smaller(end, part.address);
    if (part.file)
        part.offset += part.address - mapping->address;
    return part;
}

static uint64_t bytes_mapped_in(const struct address_space *space, uint64_t address, uint64_t size)
{
    uint64_t total = 0;
    for (size_t i = 0; i < space->mapping_count; i++)
        total += mapping_part(&space->mappings[i], address, size).size;
    return total;
}

bool space_is_free(const struct address_space *space, uint64_t address, uint64_t size)
{
    return address >= LOWEST_ADDRESS && is_user_range(address, size) &&
           bytes_mapped_in(space, address, size) == 0;
}

bool space_is_mapped(const struct address_space *space, uint64_t address, uint64_t size)
{
    return bytes_mapped_in(space, address, size) == size;
}

uint64_t space_find_gap(const struct address_space *space, uint64_t size)
{
    return space_find_gap_below(space, size, MAPPINGS_TOP);
}

uint64_t space_find_gap_below(const struct address_space *space, uint64_t size, uint64_t top)
{
    for (size_t i = space->mapping_count; i-- > 0;) {
        const struct mapping *mapping = &space->mappings[i];
        if (end_of(mapping) <= top && top - end_of(mapping) >= size)
            break;
        top = smaller(top, mapping->address);
    }
    return top >= saturating_sum(LOWEST_ADDRESS, size) ? top - size : 0;
}

// Makes `address` a boundary, and returns the index of the first mapping from there on.
static size_t split(struct address_space *space, uint64_t address)
{
    size_t index = first_ending_above(space, address);
    if (index == space->mapping_count || space->mappings[index].address >= address)
        return index;
    insert(space, index + 1, mapping_part(&space->mappings[index], address, NEVER));
    space->mappings[index].size = address - space->mappings[index].address;
    return index + 1;
}

static void merge_neighbours(struct address_space *space)
{
    for (size_t i = space->mapping_count; i-- > 1;) {
        struct mapping *low = &space->mappings[i - 1];
        const struct mapping *high = low + 1;
        if (end_of(low) == high->address && low->protection == high->protection &&
            low->shared == high->shared && low->label == high->label && low->file == high->file &&
            low->dropped_by_fork == high->dropped_by_fork && low->wiped_by_fork == high->wiped_by_fork &&
            (!low->file || low->offset + low->size == high->offset)) {
            low->size += high->size;
            erase(space, i);
        }
    }
}

static size_t forget_range(struct address_space *space, uint64_t address, uint64_t size)
{
    size_t first = split(space, address);
    for (size_t end = split(space, address + size); end > first; end--) {
        count_bytes(space, 0, space->mappings[end - 1].size);
        erase(space, end - 1);
    }
    return first;
}

int32_t space_map(struct address_space *space, const struct mapping *mapping)
{
    if (mapping->address < PAGE_BYTES) // as with Linux's default vm.mmap_min_addr
        return -EPERM;
    if (!is_user_range(mapping->address, mapping->size) || space->mapping_count >= MAX_MAPPINGS ||
        space->system->mapped_bytes + mapping->size -
                bytes_mapped_in(space, mapping->address, mapping->size) >
            MAX_MAPPED_BYTES)
        return -ENOMEM;
    int32_t result = map_memory(space, mapping);
    if (result < 0)
        return result;
    file_retain(mapping->file); // the range may hold the last reference
    insert(space, forget_range(space, mapping->address, mapping->size), *mapping);
    file_release(mapping->file);
    count_bytes(space, mapping->size, 0);
    merge_neighbours(space);
    return 0;
}

int32_t space_unmap(struct address_space *space, uint64_t address, uint64_t size)
{
    const struct mapping *around = space_find(space, address);
    if (space->mapping_count >= MAX_MAPPINGS && around && around->address < address &&
        end_of(around) > address + size)
        return -ENOMEM;
    int32_t result = memory_unmap(space->memory, address, size);
    if (result == 0)
        forget_range(space, address, size);
    return result;
}

int32_t space_protect(struct address_space *space, uint64_t address, uint64_t size, uint32_t protection)
{
    if (!space_is_mapped(space, address, size) || space->mapping_count >= MAX_MAPPINGS)
        return -ENOMEM;
    int32_t result = memory_protect(space->memory, address, size, protection);
    if (result < 0)
        return result;
    size_t first = split(space, address);
    for (size_t end = split(space, address + size); end > first; end--)
        space->mappings[end - 1].protection = protection;
    merge_neighbours(space);
    return 0;
}

int32_t space_advise_fork(struct address_space *space, uint64_t address, uint64_t size, int32_t advice)
{
    if (space->mapping_count >= MAX_MAPPINGS)
        return -EAGAIN;
    int32_t result = 0;
    size_t index = split(space, address);
    for (size_t end = split(space, address + size); result == 0 && index < end; index++) {
        struct mapping *mapping = &space->mappings[index];
        if (advice == MADV_DONTFORK || advice == MADV_DOFORK)
            mapping->dropped_by_fork = advice == MADV_DONTFORK;
        else if (mapping->file && advice == MADV_WIPEONFORK)
            result = -EINVAL;
        else
            mapping->wiped_by_fork = advice == MADV_WIPEONFORK;
    }
    merge_neighbours(space);
    return result;
}

void space_announce(const struct task *task, uint64_t address, uint64_t size)
{
    const struct address_space *space = task->process->space;
    for (size_t i = 0; i < space->mapping_count; i++) {
        const struct mapping *mapping = &space->mappings[i];
        if (!mapping_part(mapping, address, size).size)
            continue;
        const char *path = mapping->file ? mapping->file->host_path : NULL;
        const char *label = mapping->label ? mapping->label : "//anon";
        struct linux_mapping announced = {
            .address = mapping->address,
            .size = mapping->size,
            .offset = mapping->offset,
            .protection = mapping->protection,
            .flags = mapping->shared ? MAP_SHARED : MAP_PRIVATE,
            .name = path ? path : label,
            .is_file = path,
            .resource = strcmp(label, LINUX_VDSO_NAME) == 0 ? task->system->abi->vdso_resource : NULL,
        };
        announced.recorded_name = path && task->system->jail ? mapping->file->path : announced.name;
        NOTIFY(task->system, mapped, task_id(task), &announced);
    }
}

static void recheck_files(const struct address_space *space)
{
    memory_uncache_pages(space->memory);
    for (size_t i = 0; space->page_size > PAGE_BYTES && i < space->mapping_count; i++)
        if (space->mappings[i].shared && space->mappings[i].file->inode)
            map_memory(space, &space->mappings[i]); // moves the padding
}

void spaces_recheck_files(const struct linux_system *system)
{
    for (const struct process *process = system->processes; process; process = process->next)
        if (process->space)
            recheck_files(process->space);
}
