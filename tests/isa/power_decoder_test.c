// The decoder against objdump, on every instruction of a static glibc program.
#include "tests/isa/guest.h"
#include "tests/isa/power_states.h"
#include "tests/support/test.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static uint16_t traits_of(const char *name)
{
    uint16_t traits = is(name, "@(l?arx|st?cx.)") ? IS_ATOMIC : 0;
    if (is(name, "l!(vs[lr])"))
        traits |= IS_LOAD;
    if (is(name, "@(st*|dcbz)"))
        traits |= IS_STORE;
    if (is(name, "@(b|bc|bclr|bcctr|bctar)l?(a)"))
        traits |= IS_CALL;
    if (is(name, "@(bclr|bcctr|bctar)?(l)"))
        traits |= IS_INDIRECT;
    return traits | (strcmp(name, "bclr") == 0 ? IS_RETURN : 0);
}

// NO_SOURCE unless the text names a general, floating-point or vector register.
static uint8_t register_named(const char *text)
{
    static const struct {
        const char *prefix;
        uint8_t base;
    } kinds[] = {{"vs", POWER_VSR}, {"v", POWER_VR}, {"f", POWER_VSR}, {"r", POWER_GPR}};
    for (int32_t kind = 0; kind < COUNT_OF(kinds); kind++)
        if (strncmp(text, kinds[kind].prefix, strlen(kinds[kind].prefix)) == 0)
            return kinds[kind].base + strtol(text + strlen(kinds[kind].prefix), NULL, 10);
    return NO_SOURCE;
}

static bool registers_agree(const struct decoded *decoded, const char *name, char *operands)
{
    bool named[UINT8_MAX + 1] = {false};
    bool writes_first = !is(name, "@(st*|cmp!(b)|fcmp*|xscmp[ou]*|t[wd]*|dcb*|icb*|mt!(vsr*)|x[sv]t*|ft*)");
    for (char *operand = strtok(operands, ",()"); operand; operand = strtok(NULL, ",()")) {
        uint8_t number = register_named(operand);
        named[number] = true;
        bool listed = operand == operands && writes_first ? decoded->targets[0] == number
                                                          : memchr(decoded->sources, number, 3) ||
                                                                memchr(decoded->address_sources, number, 2);
        // objdump writes r0 for some of the fields in which 0 means none.
        if (number && !listed && number != POWER_GPR)
            return false;
    }
    for (size_t slot = 0; slot < 3; slot++)
        if ((decoded->sources[slot] && decoded->sources[slot] < POWER_CR && !named[decoded->sources[slot]]) ||
            (decoded->targets[slot] < POWER_CR && !named[decoded->targets[slot]]))
            return false;
    return true;
}

static bool agrees(uint32_t word, const char *name, char *operands)
{
    struct power_instruction instruction = {
        .common.record.decoded = {
            .ops = 1, .targets = {NO_TARGET, NO_TARGET, NO_TARGET}, .updated_base = NO_TARGET}};
    const struct decoded *decoded = &instruction.common.record.decoded;
    power_decode(word, &instruction);
    const struct opcode *opcode = instruction.opcode;
    if (!opcode || strncmp(opcode->name, name, strlen(opcode->name)) != 0)
        return false;
    if (opcode->action >= REFUSE_DECIMAL || opcode->instruction_class == CLASS_SYSTEM ||
        power_is_named(opcode, "*xvp *xvpx") || decoded->instruction_class == CLASS_NOP)
        return true;
    bool branch = is(name, "b?(c|clr|cctr|ctar)?(l)?(a)");
    return (decoded->traits & ~(IS_CONDITIONAL | IS_PREFETCH)) == traits_of(name) &&
           branch == (decoded->instruction_class == CLASS_BRANCH) &&
           is(name, "@(div*|mod*)") == (decoded->instruction_class == CLASS_DIVIDE) &&
           is(name, "@(l|st)*u?(x)") == (decoded->updated_base != NO_TARGET && decoded->ops == 2) &&
           (branch || registers_agree(decoded, name, operands));
}

TEST(names_traits_and_registers_are_objdumps_throughout_glibc)
{
    compile_guest(ISA_POWER_LITTLE, "guests/mixed.c", "-lm");
    shell_ok("powerpc64le-linux-gnu-objdump -d -Mpower10,raw guest | "
             "awk '$6 ~ /^[a-z]/ && /^ +[0-9a-f]+:/ && !seen[$5 $4 $3 $2]++ { print $5 $4 $3 $2, $6, $7 "
             "\",\" }' >list");
    FILE *list = fopen("list", "r");
    char word[16];
    char name[32];
    char operands[64];
    uint32_t count = 0;
    while (fscanf(list, "%15s %31s %63s", word, name, operands) == 3) {
        uint32_t value = strtoul(word, NULL, 16);
        bool prefixed = field(value, 0, 5) == 1;
        // `attn` is data between functions.
        if (!prefixed && strcmp(name, "attn") != 0 && !agrees(value, name, operands))
            ck_abort_msg("%s is decoded wrongly: %s", word, name);
        count++;
    }
    fclose(list);
    ck_assert_uint_gt(count, 20000);
}

// Without spaces, comments, or the letters that objdump puts before a field of the FPSCR.
static char *squeezed(char *text)
{
    char *to = text;
    for (const char *from = text; *from && *from != '#' && *from != '\n'; from++)
        if (*from != ' ' && *from != '\t')
            *to++ = *from;
    *to = '\0';
    char *second = strncmp(text, "mcrfs", 5) ? NULL : strstr(text, ",cr");
    if (second)
        memmove(second + 1, second + 3, strlen(second + 3) + 1);
    return text;
}

TEST(our_own_text_is_objdumps_for_every_row_of_the_tables)
{
    FILE *file = fopen("words", "wb");
    for (const struct opcode_table *table = power_opcode_tables; table->rows; table++) {
        if (table->rows == fixed_opcodes || table->rows == refused_opcodes)
            continue;
        for (const struct opcode *opcode = table->rows; opcode->name; opcode++) {
            for (int32_t variant = 0; variant < 8; variant++) {
                // objdump wants zeroes after the prefix of pnop.
                uint64_t encoding = *opcode->operands ? random_encoding(opcode) : opcode->match;
                const uint32_t no_op = 0x60000000;
                uint32_t words[] = {encoding >> 32 ? encoding >> 32 : encoding,
                                    encoding >> 32 ? encoding : no_op};
                fwrite(words, sizeof(words), 1, file);
            }
        }
    }
    fclose(file);
    // Newer versions of objdump give MMA the names of a later facility.
    shell_ok("powerpc64le-linux-gnu-objdump -D -b binary -m powerpc:common64 -EL -Mpower10,raw words | "
             "grep -E '^ +[0-9a-f]*[08]:' | cut -f3- | sed -E 's/^(pm)?dm/\\1/; s/^setaccz/xx&/' >list");
    file = fopen("words", "rb");
    FILE *list = fopen("list", "r");
    uint8_t bytes[8];
    uint32_t count = 0;
    uint32_t wrong = 0;
    for (char ours[80], theirs[120]; fread(bytes, sizeof(bytes), 1, file); count++) {
        uint32_t length = disassemble(ISA_POWER_LITTLE, 0, bytes, sizeof(bytes), ours, sizeof(ours));
        if (!fgets(theirs, sizeof(theirs), list) || length != (bytes[3] >> 2 == PRIMARY_PREFIX ? 8 : 4) ||
            strcmp(squeezed(ours), squeezed(theirs)) != 0)
            wrong += fprintf(stderr, "%s, not %s\n", ours, theirs) > 0;
    }
    fclose(file);
    fclose(list);
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_ge(count, 7000);
}

TEST(text_comes_from_capstone_or_else_from_the_tables)
{
    char text[40];
    ck_assert_uint_eq(
        disassemble(ISA_POWER_BIG, 0, (const uint8_t *)"\x38\x63\x00\x01", 4, text, sizeof(text)), 4);
    ck_assert_str_eq(text, "addi r3, r3, 1");
    ck_assert_uint_eq(
        disassemble(ISA_POWER_LITTLE, 0, (const uint8_t *)"\x60\x04\x80\x4e", 4, text, sizeof(text)), 4);
    assert_contains(text, "bctar");
}

static const struct {
    const char *text;
    enum operation operation;
    uint8_t quotient_bits;
} timed[] = {
    {"li 4,1000; li 5,-10", OPERATION_OF_CLASS, 0},
    {"divd 3,4,5", OPERATION_OF_CLASS, 7},
    {"divdu 3,4,5", OPERATION_OF_CLASS, 0},
    {"divwu 3,5,4", OPERATION_DIVIDE_WORD, 23},
    {"modsw 3,4,5", OPERATION_DIVIDE_WORD, 7},
    {"modud 3,5,4", OPERATION_OF_CLASS, 55},
    {"divde 3,5,4", OPERATION_OF_CLASS, 59},
    {"sldi 3,4,2", OPERATION_SHIFT, 0},
    {"isel 3,4,5,2", OPERATION_SELECT, 0},
    {"cntlzd 3,4", OPERATION_BIT_COUNT, 0},
    {"bpermd 3,4,5", OPERATION_BIT_GATHER, 0},
    {"fadd 1,2,3", OPERATION_OF_CLASS, 0},
    {"xvnmsubadp 1,2,3", OPERATION_FLOAT_MULTIPLY_ADD, 0},
    {"xsmulqp 1,2,3", OPERATION_QUAD, 0},
    {"fcfid 1,2", OPERATION_FLOAT_CONVERT, 0},
    {"fsqrts 1,2", OPERATION_SQUARE_ROOT_SINGLE, 0},
    {"xvdivsp 1,2,3", OPERATION_DIVIDE_SINGLE, 0},
    {"xxswapd 1,2", OPERATION_PERMUTE, 0},
    {"mfvsrd 3,1", OPERATION_FROM_VECTOR, 0},
    {"lis 6,0x2000; stfd 1,0(6)", OPERATION_VECTOR_ACCESS, 0},
    {"std 1,0(6)", OPERATION_OF_CLASS, 0},
    {"lwsync", OPERATION_STORE_FENCE, 0},
    {"sync", OPERATION_OF_CLASS, 0},
};

TEST(records_name_the_operation_and_the_length_of_a_quotient)
{
    char source[1024] = "";
    for (int32_t index = 0; index < COUNT_OF(timed); index++)
        snprintf(source + strlen(source), sizeof(source) - strlen(source), "%s; sc\n", timed[index].text);
    struct executor *executor = open_assembly(ISA_POWER_LITTLE, source);
    for (int32_t index = 0; index < COUNT_OF(timed); index++) {
        struct batch batch;
        executor_run(executor, MAX_BATCH, PRIVILEGE_USER, &batch);
        const struct decoded *decoded = &batch.records[batch.count - 2].decoded;
        ck_assert_msg(decoded->operation == timed[index].operation &&
                          decoded->quotient_bits == timed[index].quotient_bits,
                      "%s: operation %d, %d bits", timed[index].text, decoded->operation,
                      decoded->quotient_bits);
        executor_commit(executor, 0);
        executor_set(executor, REGISTER_PC, executor_get(executor, REGISTER_PC) + 4);
    }
    executor_close(executor);
}
