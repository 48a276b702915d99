#include "tests/isa/sweep.h"
#include "tests/support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint64_t random_bits(void)
{
    return (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
}

#define ONE_OF(array) (array)[lrand48() % COUNT_OF(array)]

static uint64_t awkward_integer(void)
{
    static const uint64_t edges[] = {0,
                                     0,
                                     1,
                                     2,
                                     31,
                                     32,
                                     63,
                                     64,
                                     0x7f,
                                     0x80,
                                     0xff,
                                     0x7fff,
                                     0x8000,
                                     INT32_MAX,
                                     1ULL << 31,
                                     UINT32_MAX,
                                     1ULL << 32,
                                     INT64_MAX,
                                     1ULL << 63,
                                     0x8000800080008000,
                                     0x7f7f7f7f7f7f7f7f,
                                     0x8000000080000000};
    uint64_t value = lrand48() % 2 ? ONE_OF(edges) : random_bits() >> (lrand48() % 2 ? 0 : lrand48() % 64);
    return lrand48() % 4 ? value : -value;
}

static double awkward_number(void)
{
    static const double edges[] = {0,
                                   0,
                                   0.5,
                                   1,
                                   1.5,
                                   2.5,
                                   3,
                                   0x1p31,
                                   0x1p31 - 0.5,
                                   0x1p32,
                                   0x1p32 - 1,
                                   0x1p52 + 1,
                                   0x1p63,
                                   0x1p64,
                                   0x1p-126,
                                   0x1p-140,
                                   0x1.fffffep127,
                                   0x1p-1022,
                                   0x1p-1060,
                                   0x1.fffffffffffffp1023,
                                   INFINITY,
                                   INFINITY,
                                   65520};
    double value = lrand48() % 2
                       ? ONE_OF(edges)
                       : ldexp(drand48(), (int32_t)(lrand48() % 2 ? lrand48() % 8 : lrand48() % 140 - 70));
    return lrand48() % 3 ? value : -value;
}

static uint64_t awkward_double(bool single)
{
    static const uint64_t not_numbers[] = {0x7ff8000000000000, 0xfff8123400000000, 0x7ff4000000000000,
                                           0xfff0567800000000};
    double value = single ? (float)awkward_number() : awkward_number();
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return lrand48() % 8 ? bits : ONE_OF(not_numbers);
}

static uint64_t awkward_float(void)
{
    static const uint32_t not_numbers[] = {0x7fc00000, 0xffc01234, 0x7fa00000, 0xff805678};
    float value = (float)awkward_number();
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return lrand48() % 8 ? bits : ONE_OF(not_numbers);
}

static uint64_t decimal_digits(void)
{
    uint64_t digits = 0;
    for (int64_t count = lrand48() % 17; count; count--)
        digits = digits << 4 | lrand48() % 10;
    return digits;
}

// The vectors of one case are all of one type.
static uint64_t awkward_half(size_t index, bool upper)
{
    switch (index % 8) {
    case 0:
    case 1:
        return awkward_double(false);
    case 2:
        return awkward_double(true);
    case 3:
    case 4:
        return awkward_float() << 32 | awkward_float();
    case 5:
        return upper ? decimal_digits() : decimal_digits() << 4 | (12 + lrand48() % 2);
    default:
        return awkward_integer();
    }
}

static void make_inputs(struct sweep *sweep, enum isa isa)
{
    static const uint16_t exponents[] = {0x3ffe, 0x3ffe, 0x3fff, 0x3ff0, 0x4000, 0x4005, 0x401e,
                                         0x403e, 0x4100, 0x3f00, 1,      0x7ffe, 0x7fff, 0};
    for (size_t index = 0; index < SWEEP_CASES; index++) {
        struct sweep_input *input = &sweep->inputs[index];
        for (size_t half = 0; half < 8; half++)
            input->vectors[half / 2][half % 2] = awkward_half(index, half % 2);
        for (size_t number = 0; number < 5; number++)
            input->integers[number] = awkward_integer();
        for (size_t number = 0; number < 2; number++) {
            input->random[number] = random_bits();
            input->extended_exponents =
                input->extended_exponents << 16 | ONE_OF(exponents) | (lrand48() % 3 ? 0 : 0x8000);
        }
    }
    FILE *file = fopen("inputs", "wb");
    fwrite(sweep->inputs, sizeof(sweep->inputs), 1, file);
    fclose(file);
    if (isa == ISA_POWER_BIG)
        shell_ok("objcopy -I binary -O binary --reverse-bytes=8 inputs");
}

// Puts a no-op in its place, here and for the oracle.
static void remove_instruction(enum isa isa, struct memory *memory, uint64_t address)
{
    static const uint8_t power_no_ops[][4] = {{0, 0, 0, 0x60}, {0x60, 0, 0, 0}};
    const uint8_t x86_no_op = 0x90;
    uint8_t bytes[16];
    char text[80];
    size_t length = sizeof(power_no_ops[0]);
    if (isa == ISA_X86_64) {
        memory_read(memory, address, bytes, sizeof(bytes));
        length = disassemble(isa, address, bytes, sizeof(bytes), text, sizeof(text));
        memset(bytes, x86_no_op, length);
    } else {
        memcpy(bytes, power_no_ops[isa], length);
    }
    ck_assert_int_eq(memory_load(memory, address, bytes, length), 0);
    FILE *code = fopen("code", "r+b");
    fseek(code, (int64_t)(address - CODE), SEEK_SET);
    fwrite(bytes, 1, length, code);
    fclose(code);
}

static void run_ours(struct sweep *sweep, enum isa isa, const char *source, size_t size, uint32_t cursor)
{
    struct executor *executor = open_assembly(isa, source);
    struct memory *memory = executor_memory(executor);
    ck_assert_int_eq(
        memory_map(memory, DATA, (size / MEMORY_GRAIN + 2) * MEMORY_GRAIN, MEMORY_READ | MEMORY_WRITE, NULL),
        0);
    struct batch batch;
    for (executor_skip(executor, UINT32_MAX, &batch); batch.stop == STOP_REFUSED;
         executor_skip(executor, UINT32_MAX, &batch)) {
        sweep->refused[(executor_get(executor, cursor) - DATA) / sizeof(struct sweep_output)] = true;
        remove_instruction(isa, memory, executor_get(executor, REGISTER_PC));
    }
    ck_assert_msg(batch.stop == STOP_SYSTEM, "signal %d, %s, in instruction %zu", batch.fault.signal,
                  batch.refusal,
                  (executor_get(executor, cursor) - DATA) / sizeof(struct sweep_output) / SWEEP_CASES);
    ck_assert_int_eq(memory_read(memory, DATA, sweep->ours, size), 0);
    executor_close(executor);
}

static void run_theirs(struct sweep *sweep, enum isa isa, size_t size)
{
    static const char *const oracles[] = {"qemu-ppc64le -cpu power9", "qemu-ppc64 -cpu power9", ""};
    const char *prefix = isa == ISA_X86_64 ? "" : "powerpc64le-linux-gnu-";
    shell_ok("%sobjcopy --update-section .text=code code.o && %sld %s -Ttext=%#x -Tbss=%#x code.o -o oracle",
             prefix, prefix, isa == ISA_POWER_BIG ? "-EB -m elf64ppc" : "", CODE, DATA);
    shell_ok("%s ./oracle >theirs", oracles[isa]);
    FILE *file = fopen("theirs", "rb");
    ck_assert_uint_eq(fread(sweep->theirs, 1, size, file), size);
    fclose(file);
}

void run_sweep(struct sweep *sweep, enum isa isa, const char *source, size_t count, uint32_t cursor)
{
    size_t size = count * sizeof(struct sweep_output);
    sweep->ours = malloc(size);
    sweep->theirs = malloc(size);
    sweep->refused = calloc(count, sizeof(bool));
    make_inputs(sweep, isa);
    run_ours(sweep, isa, source, size, cursor);
    run_theirs(sweep, isa, size);
    for (size_t index = 0; isa == ISA_POWER_BIG && index < size / sizeof(uint64_t); index++) {
        ((uint64_t *)sweep->ours)[index] = __builtin_bswap64(((uint64_t *)sweep->ours)[index]);
        ((uint64_t *)sweep->theirs)[index] = __builtin_bswap64(((uint64_t *)sweep->theirs)[index]);
    }
}

void finish_sweep(struct sweep *sweep)
{
    free(sweep->ours);
    free(sweep->theirs);
    free(sweep->refused);
}

void print_case(const struct sweep *sweep, size_t index)
{
    static const char *const names[] = {"v0.low", "v0.high",   "v1.low",  "v1.high", "i0",     "i1",
                                        "i2",     "condition", "carries", "float",   "vector", "memory"};
    const struct sweep_input *input = &sweep->inputs[index % SWEEP_CASES];
    const uint64_t *ours = (const uint64_t *)&sweep->ours[index];
    const uint64_t *theirs = (const uint64_t *)&sweep->theirs[index];
    for (size_t number = 0; number < 4; number++)
        fprintf(stderr, " %lx:%lx", input->vectors[number][1], input->vectors[number][0]);
    fprintf(stderr, " | %lx %lx %lx %lx |", input->integers[0], input->integers[1], input->integers[2],
            input->extended_exponents);
    for (int32_t number = 0; number < COUNT_OF(names); number++)
        if (ours[number] != theirs[number])
            fprintf(stderr, " %s is %lx, not %lx;", names[number], ours[number], theirs[number]);
    fputc('\n', stderr);
}
