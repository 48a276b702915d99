// What the timing models need to know of an instruction beyond its class.
#include "isa/power/decoder.h"

#include <fnmatch.h>
#include <string.h>

// The first row with the instruction's class and name counts.
static const struct {
    enum instruction_class instruction_class;
    enum operation operation;
    const char *names;
} rows[] = {
    {CLASS_FIXED, OPERATION_SHIFT, "rl* s[lr][wd] sra* extswsli"},
    {CLASS_FIXED, OPERATION_SELECT, "isel set*"},
    {CLASS_FIXED, OPERATION_BIT_COUNT, "popcnt? cnt?z? prty?"},
    {CLASS_MULTIPLY, OPERATION_BIT_GATHER, "bpermd pdepd pextd cfuged cnt?zdm"},
    {CLASS_DIVIDE, OPERATION_DIVIDE_WORD, "*w*"},
    {CLASS_FLOAT, OPERATION_MATRIX, "*ger*"},
    {CLASS_FLOAT, OPERATION_FLOAT_COMPARE, "*cmp* *max* *min* fsel ft* x?t*"},
    {CLASS_FLOAT, OPERATION_QUAD, "*qp*"},
    {CLASS_FLOAT, OPERATION_FLOAT_MULTIPLY_ADD, "*madd* *msub*"},
    {CLASS_FLOAT, OPERATION_FLOAT_MULTIPLY, "*mul*"},
    {CLASS_FLOAT, OPERATION_FLOAT_CONVERT, "fc[ft]* x?cv* vc[ft]* frsp xsrsp"},
    {CLASS_FLOAT_DIVIDE, OPERATION_QUAD_DIVIDE, "*qp v*q"},
    {CLASS_FLOAT_DIVIDE, OPERATION_SQUARE_ROOT_SINGLE, "*sqrts*"},
    {CLASS_FLOAT_DIVIDE, OPERATION_SQUARE_ROOT, "*sqrt*"},
    {CLASS_FLOAT_DIVIDE, OPERATION_DIVIDE_SINGLE, "fdivs x?divsp v*w"},
    {CLASS_VECTOR, OPERATION_TO_VECTOR, "mtvsr[dw] mtvsrdd mtvsrw[asz] mtvsr?m xsiexpdp vins[wd] vins?[lr]x"},
    {CLASS_VECTOR, OPERATION_FROM_VECTOR, "mfvsr* vextu* vc?zlsbb xsx???dp vextract?m vcntmb? vgnb"},
    {CLASS_VECTOR, OPERATION_PERMUTE,
     "*perm* *mrg* *splt* vpk* vupk* vs[lr] vs[lr][ov] vsldoi vs[lr]dbi xxsldwi xxbr? *extract* vextd* *ins* "
     "vgbbd lvs[lr] vclr* vstri* xxgenpcv*"},
    {CLASS_VECTOR_COMPLEX, OPERATION_CRYPTO, "*cipher* vsbox vpmsum?"},
    {CLASS_BARRIER, OPERATION_LOAD_FENCE, "isync"},
    {CLASS_BARRIER, OPERATION_STORE_FENCE, "eieio"},
};

bool power_is_named(const struct opcode *opcode, const char *patterns)
{
    char pattern[24];
    while (*patterns) {
        size_t length = strcspn(patterns, " ");
        *(char *)mempcpy(pattern, patterns, length) = '\0';
        // Most patterns fail on their first letters, and fnmatch is slow to start.
        if (!strncmp(pattern, opcode->name, strcspn(pattern, "*?[")) &&
            fnmatch(pattern, opcode->name, 0) == 0)
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

static bool is_vector_register(uint8_t number)
{
    return number >= POWER_VSR && number < POWER_CR;
}

enum operation power_operation(const struct opcode *opcode, uint32_t word, const struct decoded *decoded)
{
    enum {
        HEAVYWEIGHT_SYNC = 0,
        PAGE_TABLE_SYNC = 2,
        PERSISTENT_HEAVYWEIGHT_SYNC = 4,
    };
    if (opcode->instruction_class == CLASS_MEMORY)
        return is_vector_register(decoded->targets[0]) || is_vector_register(decoded->sources[0])
                   ? OPERATION_VECTOR_ACCESS
                   : OPERATION_OF_CLASS;
    if (opcode->instruction_class == CLASS_BARRIER && !strcmp(opcode->name, "sync")) {
        uint32_t kind = field(word, 8, 10);
        bool full =
            kind == HEAVYWEIGHT_SYNC || kind == PAGE_TABLE_SYNC || kind == PERSISTENT_HEAVYWEIGHT_SYNC;
        return full ? OPERATION_OF_CLASS : OPERATION_STORE_FENCE;
    }
    for (size_t index = 0; index < sizeof(rows) / sizeof(rows[0]); index++)
        if (rows[index].instruction_class == opcode->instruction_class &&
            power_is_named(opcode, rows[index].names))
            return rows[index].operation;
    return OPERATION_OF_CLASS;
}

static int32_t significant_bits(uint64_t value, bool is_signed, bool is_word)
{
    if (is_word)
        value = is_signed ? (uint64_t)(int32_t)value : (uint32_t)value;
    if (is_signed && (int64_t)value < 0)
        value = -value;
    return value ? 64 - __builtin_clzll(value) : 0;
}

uint8_t power_quotient_bits(uint32_t word, uint64_t dividend, uint64_t divisor)
{
    // These bits mean the same in every division and modulo.
    bool is_word = field(word, 29, 29);
    bool is_modulo = !field(word, 23, 23);
    bool is_signed = is_modulo ? field(word, 21, 21) : field(word, 25, 25);
    bool is_extended = !is_modulo && !field(word, 24, 24);
    int32_t width = is_word ? 32 : 64;
    int32_t above = significant_bits(dividend, is_signed, is_word);
    int32_t bits =
        above + (above && is_extended ? width : 0) - significant_bits(divisor, is_signed, is_word) + 1;
    return !above || bits < 0 ? 0 : bits > width ? width : bits;
}
