#include "tests/isa/guest.h"
#include "tests/support/test.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    IMAGE = 0x400000,
    HEAP = 0x30000000,
    STACK_TOP = 0x40000000,
    RSP = 4,
};

static const struct x86_processor zen3 = {.family = 0x19,
                                          .model = 1,
                                          .stepping = 1,
                                          .line_size = 64,
                                          .l1d = {32 << 10, 8},
                                          .l1i = {32 << 10, 8},
                                          .l2 = {512 << 10, 8},
                                          .l3 = {32 << 20, 16}};
static uint64_t heap_end;

static uint8_t *read_bytes(const char *path, size_t *size)
{
    static uint8_t bytes[1 << 22];
    FILE *file = fopen(path, "rb");
    ck_assert_ptr_nonnull(file);
    *size = fread(bytes, 1, sizeof(bytes), file);
    ck_assert(feof(file));
    fclose(file);
    return bytes;
}

uint8_t *assemble(enum isa isa, const char *source, size_t *size)
{
    static const char *const options[] = {"-many -mpower10 -mlittle", "-many -mpower10 -mbig",
                                          "-msyntax=intel -mnaked-reg"};
    const char *prefix = isa == ISA_X86_64 ? "" : "powerpc64le-linux-gnu-";
    write_file("code.s", source);
    shell_ok("echo >>code.s; %sas %s code.s -o code.o && %sobjcopy -O binary -j .text code.o code", prefix,
             options[isa], prefix);
    return read_bytes("code", size);
}

struct executor *open_assembly(enum isa isa, const char *source)
{
    size_t size;
    const uint8_t *code = assemble(isa, source, &size);
    struct executor *executor;
    ck_assert_int_eq(executor_open(isa, &zen3, &executor), 0);
    struct memory *memory = executor_memory(executor);
    ck_assert_int_eq(memory_map(memory, CODE, (size / MEMORY_GRAIN + 1) * MEMORY_GRAIN, MEMORY_EXECUTE, NULL),
                     0);
    ck_assert_int_eq(memory_map(memory, DATA, DATA_SIZE, MEMORY_READ | MEMORY_WRITE, NULL), 0);
    ck_assert_int_eq(memory_load(memory, CODE, code, size), 0);
    executor_set(executor, REGISTER_PC, CODE);
    return executor;
}

void compile_guest(enum isa isa, const char *file, const char *flags)
{
    shell_ok("%sgcc -O2 -static \"$SOURCE/tests/isa/%s\" %s -o guest",
             isa == ISA_X86_64 ? "" : "powerpc64le-linux-gnu-", file, flags);
}

static void load_segments(struct memory *memory, const uint8_t *file)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    const Elf64_Phdr *segment = (const Elf64_Phdr *)(file + header->e_phoff);
    for (uint32_t index = 0; index < header->e_phnum; index++, segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        ck_assert_int_eq(memory_load(memory, segment->p_vaddr, file + segment->p_offset, segment->p_filesz),
                         0);
        uint64_t size = (segment->p_filesz + MEMORY_GRAIN - 1) / MEMORY_GRAIN * MEMORY_GRAIN;
        if (segment->p_flags & PF_X)
            ck_assert_int_eq(memory_protect(memory, segment->p_vaddr, size, MEMORY_EXECUTE), 0);
    }
}

struct executor *open_guest(enum isa isa)
{
    size_t size;
    const uint8_t *file = read_bytes("guest", &size);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    struct executor *executor;
    ck_assert_int_eq(executor_open(isa, &zen3, &executor), 0);
    struct memory *memory = executor_memory(executor);
    ck_assert_int_eq(memory_map(memory, IMAGE, STACK_TOP - IMAGE, MEMORY_READ | MEMORY_WRITE, NULL), 0);
    load_segments(memory, file);
    heap_end = HEAP;

    const uint64_t stack = STACK_TOP - MEMORY_GRAIN;
    const uint64_t power8_features[] = {0xdc0065c2, 0xbe000000};
    const uint64_t arguments[][2] = {
        {1, STACK_TOP - 1}, // one empty argument
        {0, 0},             // and no environment
        {AT_PHDR, (isa == ISA_X86_64 ? IMAGE : CODE) + header->e_phoff},
        {AT_PHNUM, header->e_phnum},
        {AT_PAGESZ, MEMORY_GRAIN},
        {AT_RANDOM, STACK_TOP - 16},
        {AT_DCACHEBSIZE, 128},
        {AT_HWCAP, power8_features[0]},
        {AT_HWCAP2, power8_features[1]},
    };
    ck_assert_int_eq(memory_write(memory, stack, arguments, sizeof(arguments)), 0);
    executor_set(executor, isa == ISA_X86_64 ? RSP : 1, stack);
    executor_set(executor, 12, header->e_entry);
    executor_set(executor, REGISTER_PC, header->e_entry);
    return executor;
}

static int64_t write_output(struct executor *executor, uint64_t address, uint64_t size)
{
    void *bytes = malloc(size);
    FILE *out = fopen("out", "a");
    ck_assert_int_eq(memory_read(executor_memory(executor), address, bytes, size), 0);
    ck_assert_uint_eq(fwrite(bytes, 1, size, out), size);
    fclose(out);
    free(bytes);
    return (int64_t)size;
}

bool serve_guest(enum isa isa, struct executor *executor, const struct batch *batch)
{
    static const struct {
        uint32_t arguments[3], result;
        uint64_t write, brk, mprotect, exit_group, arch_prctl;
    } conventions[] = {{{3, 4, 5}, 3, 4, 45, 125, 234, UINT64_MAX}, {{7, 6, 2}, 0, 1, 12, 10, 231, 158}},
      *convention;
    convention = &conventions[isa == ISA_X86_64];
    ck_assert_msg(batch->stop == STOP_SYSTEM, "stop %d (signal %d, %s) at %#lx", batch->stop,
                  batch->fault.signal, batch->refusal, executor_get(executor, REGISTER_PC));
    executor_set(executor, REGISTER_PC, executor_get(executor, REGISTER_PC) + (isa == ISA_X86_64 ? 2 : 4));
    if (batch->system.operation != SYSTEM_CALL)
        return true;
    uint64_t number = executor_get(executor, 0);
    uint64_t arguments[3];
    for (size_t index = 0; index < 3; index++)
        arguments[index] = executor_get(executor, convention->arguments[index]);
    int64_t result = number == convention->mprotect || number == convention->arch_prctl ? 0 : -ENOSYS;
    if (number == convention->write)
        result = write_output(executor, arguments[1], arguments[2]);
    if (number == convention->brk && arguments[0])
        heap_end = arguments[0];
    if (number == convention->brk)
        result = (int64_t)heap_end;
    if (number == convention->arch_prctl)
        executor_set(executor, REGISTER_FS_BASE, arguments[1]);
    if (isa != ISA_X86_64) {
        const uint64_t cr0_so = 1 << 28;
        executor_set(executor, REGISTER_CR,
                     (executor_get(executor, REGISTER_CR) & ~cr0_so) | (result < 0 ? cr0_so : 0));
        result = labs(result);
    }
    executor_set(executor, convention->result, result);
    return number != convention->exit_group;
}

uint64_t hash_registers(enum isa isa, struct executor *executor)
{
    const uint64_t multiplier = 1000003;
    uint64_t values[128] = {0};
    for (size_t index = 0; isa != ISA_X86_64 && index < 64; index++)
        executor_get_vsr(executor, index, &values[2 * index]);
    if (isa == ISA_X86_64)
        executor_get_xsave(executor, (uint8_t *)values);
    uint64_t hash = 0;
    for (int32_t index = 0; index < COUNT_OF(values); index++)
        hash = hash * multiplier + values[index];
    for (uint32_t index = 0; index <= REGISTER_GS_BASE; index++)
        hash = hash * multiplier + (index == REGISTER_PC ? 0 : executor_get(executor, index));
    return hash;
}
