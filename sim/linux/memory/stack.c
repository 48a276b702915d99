// The stack that a program starts with: arguments, environment and auxiliary vector.
#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/abi/power_features.h"
#include "sim/linux/memory/program.h"

#include <elf.h>
#include <sys/mman.h>

#define HWCAP2_X86_FSGSBASE UINT64_C(2)

enum {
    RANDOM_BYTES = 16,
    STACK_ALIGNMENT = 16,
    POWER_CACHE_BLOCK = 128, // what dcbz clears
};

static uint64_t push(struct task *task, uint64_t *top, const void *bytes, size_t size)
{
    *top -= size;
    write_bytes(task, *top, bytes, size);
    return *top;
}

static uint64_t push_text(struct task *task, uint64_t *top, const char *text)
{
    return push(task, top, text, strlen(text) + 1);
}

static void push_strings(struct task *task, uint64_t *top, const struct strings *strings, uint64_t *pointers)
{
    for (size_t i = strings->count; i-- > 0;)
        pointers[i] = push_text(task, top, strings->items[i]);
}

static void add_auxv(struct address_space *space, uint64_t type, uint64_t value)
{
    space->auxv[space->auxv_words++] = type;
    space->auxv[space->auxv_words++] = value;
}

// A geometry holds the number of ways above the 16 bits of the line's size.
static void describe_caches(struct address_space *space)
{
    static const uint8_t types[LINUX_CACHES][2] = {[LINUX_L1D] = {AT_L1D_CACHESIZE, AT_L1D_CACHEGEOMETRY},
                                                   [LINUX_L1I] = {AT_L1I_CACHESIZE, AT_L1I_CACHEGEOMETRY},
                                                   [LINUX_L2] = {AT_L2_CACHESIZE, AT_L2_CACHEGEOMETRY},
                                                   [LINUX_L3] = {AT_L3_CACHESIZE, AT_L3_CACHEGEOMETRY}};
    const struct linux_cpus *cpus = &space->system->cpus;
    for (size_t i = 0; i < LINUX_CACHES; i++) {
        add_auxv(space, types[i][0], cpus->caches[i].size);
        add_auxv(space, types[i][1], cpus->caches[i].size ? cpus->caches[i].ways << 16 | cpus->line_size : 0);
    }
}

static void describe_processor(struct task *task, uint64_t *top)
{
    struct address_space *space = task->process->space;
    bool is_power = task->system->abi->is_power;
    const struct power_features *power = power_features_of(task->system->platform);
    uint64_t platform = push_text(task, top, task->system->platform);
    add_auxv(space, AT_HWCAP, is_power ? power->hwcap : x86_cpuid(&task->system->x86, 1, 0).edx);
    add_auxv(space, AT_HWCAP2, is_power ? power->hwcap2 : HWCAP2_X86_FSGSBASE);
    add_auxv(space, AT_PLATFORM, platform);
    add_auxv(space, AT_SYSINFO_EHDR, VDSO_ADDRESS);
    add_auxv(space, AT_MINSIGSTKSZ, task->system->abi->signal_frame_bytes);
    if (is_power) {
        describe_caches(space);
        add_auxv(space, AT_BASE_PLATFORM, platform);
        add_auxv(space, AT_DCACHEBSIZE, POWER_CACHE_BLOCK);
        add_auxv(space, AT_ICACHEBSIZE, POWER_CACHE_BLOCK);
        add_auxv(space, AT_UCACHEBSIZE, 0);
    }
}

static void describe_process(struct task *task, uint64_t *top, const struct image *program,
                             uint64_t interpreter_base)
{
    struct address_space *space = task->process->space;
    uint8_t random[RANDOM_BYTES];
    random_bytes(task->system, random, sizeof random);
    add_auxv(space, AT_PAGESZ, space->page_size);
    add_auxv(space, AT_CLKTCK, CLOCK_TICKS);
    add_auxv(space, AT_PHDR, program->headers_address + program->bias);
    add_auxv(space, AT_PHENT, sizeof(Elf64_Phdr));
    add_auxv(space, AT_PHNUM, program->header_count);
    add_auxv(space, AT_BASE, interpreter_base);
    add_auxv(space, AT_FLAGS, 0);
    add_auxv(space, AT_ENTRY, program->entry + program->bias);
    for (uint64_t type = AT_UID; type <= AT_EGID; type++)
        add_auxv(space, type, GUEST_USER);
    add_auxv(space, AT_SECURE, 0);
    add_auxv(space, AT_RANDOM, push(task, top, random, sizeof random));
}

int32_t stack_build(struct task *task, const char *path, const struct command *command,
                    const struct image *program, uint64_t interpreter_base)
{
    struct address_space *space = task->process->space;
    uint64_t size = smaller(page_up(space, task->process->limits[RLIMIT_STACK].rlim_cur), MAX_STACK_BYTES);
    size = size < STACK_BYTES ? STACK_BYTES : size;
    struct mapping stack = {.address = page_down(space, STACK_TOP) - size,
                            .size = size,
                            .protection =
                                PROT_READ | PROT_WRITE | (program->executable_stack ? PROT_EXEC : 0),
                            .label = "[stack]"};
    if (command->arguments.bytes + command->environment.bytes > MAX_COMMAND_BYTES)
        return -E2BIG;
    int32_t result = space_map(space, &stack);
    if (result < 0)
        return result;

    size_t environment_index = 1 + command->arguments.count + 1;
    size_t auxv_index = environment_index + command->environment.count + 1;
    uint64_t *words = allocate(auxv_index + AUXV_WORDS, sizeof *words);
    uint64_t top = stack.address + size - sizeof(uint64_t);
    uint64_t name = push_text(task, &top, path);
    words[0] = command->arguments.count;
    space->environment_end = top;
    push_strings(task, &top, &command->environment, &words[environment_index]);
    space->arguments_end = top;
    push_strings(task, &top, &command->arguments, &words[1]);
    space->arguments_start = top;
    describe_processor(task, &top);
    describe_process(task, &top, program, interpreter_base);
    add_auxv(space, AT_EXECFN, name);
    add_auxv(space, AT_NULL, 0);
    memcpy(&words[auxv_index], space->auxv, sizeof space->auxv);

    size_t count = auxv_index + space->auxv_words;
    top = (top - count * sizeof *words) / STACK_ALIGNMENT * STACK_ALIGNMENT;
    result = write_words(task, top, words, count);
    space->stack_start = top;
    executor_set(space->executor, task->system->abi->stack_register, top);
    free(words);
    return result;
}
