// Every POWER instruction that computes something, against qemu-user.
#include "isa/power/decoder.h"
#include "tests/isa/sweep.h"
#include "tests/support/test.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    VARIANTS = 8,
    MAX_OPCODES = 1024,
    OUTPUT_REGISTER = 22,
};

static struct sweep sweep;
static const struct opcode *opcodes[MAX_OPCODES];
static uint32_t words[MAX_OPCODES][VARIANTS];

static bool is(const struct opcode *opcode, const char *pattern)
{
    return fnmatch(pattern, opcode->name, FNM_EXTMATCH) == 0;
}

static bool has_operand(const struct opcode *opcode, const char *pattern)
{
    char whole[64];
    snprintf(whole, sizeof(whole), "?(*[[ ])%s?([]! 0]*)", pattern);
    return fnmatch(whole, opcode->operands, FNM_EXTMATCH) == 0;
}

static uint32_t with_field(uint32_t word, uint32_t first, uint32_t last, uint32_t value)
{
    return word ^ (field(word, first, last) ^ value) << (31 - last);
}

static uint32_t place_memory_operands(const struct opcode *opcode, uint32_t word)
{
    word = with_field(word, 11, 15, 9);
    if (field(word, 0, 5) != 31)
        return with_field(word, 16, is(opcode, "@(l|st)q") ? 27 : 26, 0);
    if (is(opcode, "*xvl?(l)"))
        return with_field(word, 16, 20, 7);
    return with_field(word, 16, 20, strstr(opcode->operands, "atomic") || is(opcode, "@(l|st)sw?") ? 11 : 10);
}

// The last two variants have a source that is also the target.
static uint32_t make_word(const struct opcode *opcode, uint32_t variant)
{
    uint32_t word = opcode->match | ((uint32_t)mrand48() & ~opcode->mask);
    if (has_operand(opcode, "@([rfvx]t|xq)"))
        word = with_field(word, 6, 10, 4);
    if (has_operand(opcode, "[rfvx]a"))
        word = with_field(word, 11, 15, variant == VARIANTS - 1 ? 4 : 6);
    if (has_operand(opcode, "[rfvx]b"))
        word = with_field(word, 16, 20, variant == VARIANTS - 2 ? 4 : 7);
    if (has_operand(opcode, "[rfvx]c"))
        word = with_field(word, 21, 25, 8);
    if (!strncmp(opcode->operands, "ra ", 3))
        word = with_field(with_field(word, 11, 15, 4), 6, 10, variant == VARIANTS - 1 ? 4 : 6);
    if (opcode->instruction_class == CLASS_MEMORY)
        word = place_memory_operands(opcode, word);
    if (is(opcode, "@(l|st)swi"))
        word = with_field(word, 16, 20, 1 + variant);
    if (is(opcode, "m?ocrf"))
        word = with_field(word, 12, 19, 1U << variant);
    if (is(opcode, "@(vextractu?|vextractd|vinsert?|xxextractuw|xxinsertw)"))
        word = with_field(word, 11, 15, variant);
    if (is(opcode, "cmp?(l)i"))
        word = with_field(word, 9, 9, 0);
    if (is(opcode, "isel"))
        word = with_field(word, 31, 31, 0);
    if (is(opcode, "addex"))
        word = with_field(word, 21, 22, 0);
    if (is(opcode, "xsrqp*"))
        word = with_field(word, 15, 15, 1);
    return word;
}

// qemu-user 7.2 is itself wrong about vexptefp and vlogefp.
// Enabling a floating-point exception ends qemu-user, and lmw would load the harness's own registers.
static bool is_swept(const struct opcode *opcode)
{
    return opcode->instruction_class != CLASS_BRANCH && opcode->instruction_class != CLASS_SYSTEM &&
           opcode->instruction_class != CLASS_NOP && opcode->action != REFUSE_OTHER &&
           !is(opcode,
               "@(t[wd]?(i)|m[ft]spr|mftb|mtfsf?(i)|mtfsb1|lmw|stmw|?(i)sync|dcb[ft]*|vexptefp|vlogefp)");
}

static size_t run(enum isa isa)
{
    static const struct opcode *const tables[] = {fixed_opcodes, float_opcodes, vector_opcodes};
    size_t count = 0;
    for (int32_t table = 0; table < COUNT_OF(tables); table++)
        for (const struct opcode *opcode = tables[table]; opcode->name; opcode++)
            if (is_swept(opcode))
                opcodes[count++] = opcode;
    char *source;
    size_t size;
    FILE *text = open_memstream(&source, &size);
    fprintf(text, "SIZE=%zu; CASES=%d; VARIANTS=%d\n.include \"%s/tests/isa/guests/sweep_power.s\"\n",
            count * SWEEP_CASES * sizeof(struct sweep_output), SWEEP_CASES, VARIANTS, SOURCE_DIR);
    for (size_t index = 0; index < count; index++) {
        for (uint32_t variant = 0; variant < VARIANTS; variant++) {
            words[index][variant] = make_word(opcodes[index], variant);
            fprintf(text, ".long %#x; blr\n", words[index][variant]);
        }
    }
    fclose(text);
    run_sweep(&sweep, isa, source, count * SWEEP_CASES, OUTPUT_REGISTER);
    free(source);
    return count;
}

// Leaves out what the ISA does not define, and the status bits that docs/instructions.md lists.
static void blank(struct sweep_output *output, bool scalar, bool word_result, uint32_t word)
{
    enum {
        PRIMARY_SINGLE = 59,
        PRIMARY_DOUBLE = 63,
        ROUNDING_MODE = 3,
    };
    if (scalar)
        output->vectors[0][0] = output->vectors[1][0] = 0;
    if (word_result)
        output->vectors[0][1] &= UINT32_MAX;
    output->float_status &= ROUNDING_MODE;
    if ((field(word, 0, 5) == PRIMARY_SINGLE || field(word, 0, 5) == PRIMARY_DOUBLE) && field(word, 31, 31))
        output->condition = with_field(output->condition, 4, 7, 0);
}

// qemu-user 7.2 misses some overflows of divde, and takes the reciprocal of 0 to be a half.
static bool oracle_is_wrong(const struct opcode *opcode, size_t at, uint32_t word)
{
    const struct sweep_input *input = &sweep.inputs[at % SWEEP_CASES];
    if (!strcmp(opcode->name, "fres"))
        return input->vectors[field_rb(word) == 4 ? 0 : 2][1] << 1 == 0;
    if (strcmp(opcode->name, "divde") != 0)
        return false;
    long double dividend = (long double)(int64_t)input->integers[field_ra(word) == 4 ? 0 : 1];
    long double divisor = (long double)(int64_t)input->integers[field_rb(word) == 4 ? 0 : 2];
    return 2 * fabsl(dividend) >= fabsl(divisor) && sweep.ours[at].integers[0] == 0;
}

// After an invalid conversion qemu-user 7.2 takes the later lanes for NaNs.
static void blank_later_lanes(size_t at)
{
    const uint64_t invalid_conversion = 0x100;
    for (size_t vector = 0; vector < 2 && (sweep.theirs[at].float_status & invalid_conversion); vector++) {
        sweep.ours[at].vectors[vector][0] = sweep.theirs[at].vectors[vector][0] = 0;
        sweep.ours[at].vectors[vector][1] >>= 32;
        sweep.theirs[at].vectors[vector][1] >>= 32;
    }
}

static size_t count_differences(size_t index)
{
    const struct opcode *opcode = opcodes[index];
    bool scalar = is(opcode, "@(f*|xs!(*qp*)|lf*|lxs*|mtvsr@(d|wa|wz)|mffs*)");
    bool word_result = is(opcode, "fctiw*");
    bool lanes_converted = is(opcode, "xvcv?p?x?s");
    bool may_be_refused = is(opcode, "@(@(l|st)sw[ix]|xsrqp*)");
    size_t differences = 0;
    for (size_t number = 0; number < SWEEP_CASES; number++) {
        size_t at = index * SWEEP_CASES + number;
        uint32_t word = words[index][number / (SWEEP_CASES / VARIANTS)];
        if (lanes_converted)
            blank_later_lanes(at);
        blank(&sweep.ours[at], scalar, word_result, word);
        blank(&sweep.theirs[at], scalar, word_result, word);
        if (sweep.refused[at] && !may_be_refused)
            ck_abort_msg("%s is refused", opcode->name);
        if (memcmp(&sweep.ours[at], &sweep.theirs[at], sizeof(struct sweep_output)) != 0 &&
            !oracle_is_wrong(opcode, at, word) && differences++ == 0) {
            fprintf(stderr, "%s %08x", opcode->name, word);
            print_case(&sweep, at);
        }
    }
    return differences;
}

TEST_EACH(every_instruction_that_runs_gives_qemus_result, 2)
{
    size_t count = run(_i ? ISA_POWER_BIG : ISA_POWER_LITTLE);
    size_t wrong = 0;
    for (size_t index = 0; index < count; index++)
        wrong += count_differences(index) != 0;
    ck_assert_uint_eq(wrong, 0);
    finish_sweep(&sweep);
}
