// What each x86 mnemonic means to the pipeline and to the executor. The first row that matches counts.
// The numbers of ops are assumed, and meant to be like Zen's.
#include "isa/x86/decoder.h"

#include <fnmatch.h>

static const struct mnemonic general[] = {
    {"@(nop|endbr32|endbr64)", CLASS_NOP, IGNORES, 1, 0, X86_IGNORE},
    {"pause", CLASS_BARRIER, IGNORES, 8, IS_MICROCODED, X86_IGNORE},
    {"@(l|m)fence", CLASS_BARRIER, IGNORES, 1, 0, X86_IGNORE},
    {"sfence", CLASS_BARRIER, IGNORES, 1, 0, X86_IGNORE},
    {"@(prefetch|clflush|clwb)*", CLASS_MEMORY, IGNORES, 1, IS_PREFETCH, X86_PREFETCH},
    {"lea", CLASS_FIXED, IGNORES, 1, 0, X86_RUN},
    {"@(movs|stos|lods)[bwdq]", CLASS_MEMORY, WRITES, 3, IS_MICROCODED, X86_RUN},
    {"@(cmps|scas)[bwdq]", CLASS_FIXED, READS, 3, IS_MICROCODED, X86_RUN},
    {"@(mov|movabs|movzx|movsx|movsxd|movnti|set*)", CLASS_FIXED, WRITES, 1, 0, X86_RUN},
    {"@(cmp|test)", CLASS_FIXED, READS, 1, IS_FUSIBLE, X86_RUN},
    {"@(add|adc|sub|sbb|and|or|xor|not|neg|inc|dec|s[ah][lr]|ro[lr]|cmov*|bswap)", CLASS_FIXED, UPDATES, 1, 0,
     X86_RUN},
    {"@(cbw|cwde|cdqe|cwd|cdq|cqo|clc|stc|cmc|cld|std|lahf|sahf)", CLASS_FIXED, UPDATES, 1, 0, X86_RUN},
    {"push", CLASS_MEMORY, READS, 1, IS_STORE, X86_RUN},
    {"pop", CLASS_MEMORY, WRITES, 1, IS_LOAD, X86_RUN},
    {"leave", CLASS_FIXED, IGNORES, 2, IS_LOAD, X86_RUN},
    {"jmp", CLASS_BRANCH, READS, 1, 0, X86_RUN},
    {"@(j*|loop*)", CLASS_BRANCH, READS, 1, IS_CONDITIONAL, X86_RUN},
    {"call", CLASS_BRANCH, READS, 2, IS_CALL | IS_STORE, X86_RUN},
    {"ret", CLASS_BRANCH, READS, 1, IS_RETURN | IS_INDIRECT | IS_LOAD, X86_RUN},
    {"imul", CLASS_MULTIPLY, READS, 1, 0, X86_RUN},
    {"mul", CLASS_MULTIPLY, READS, 2, 0, X86_RUN},
    {"crc32", CLASS_MULTIPLY, READS, 1, 0, X86_RUN},
    {"?(i)div", CLASS_DIVIDE, READS, 2, 0, X86_DIVIDE},
    {"bt", CLASS_FIXED, READS, 1, 0, X86_RUN},
    {"@(bt[crs]|xchg|xadd)", CLASS_FIXED, UPDATES, 2, 0, X86_RUN},
    {"@(cmpxchg*|sh[lr]d|rc[lr])", CLASS_FIXED, UPDATES, 5, IS_MICROCODED, X86_RUN},
    {"bs[fr]", CLASS_FIXED, UPDATES, 7, IS_MICROCODED, X86_RUN},
    {"popcnt", CLASS_FIXED, WRITES, 1, 0, X86_POPCNT},
    {"lzcnt", CLASS_FIXED, WRITES, 1, 0, X86_LZCNT},
    {"tzcnt", CLASS_FIXED, WRITES, 2, 0, X86_TZCNT},
    {"xlatb", CLASS_MEMORY, IGNORES, 2, IS_LOAD, X86_RUN},
    {"@(pushf?(q)|enter)", CLASS_FIXED, IGNORES, 8, IS_MICROCODED | IS_STORE, X86_RUN},
    {"popf?(q)", CLASS_FIXED, IGNORES, 8, IS_MICROCODED | IS_LOAD, X86_RUN},
    {"syscall", CLASS_SYSTEM, IGNORES, 8, IS_MICROCODED, X86_SYSCALL},
    {"rdtsc", CLASS_SYSTEM, IGNORES, 8, IS_MICROCODED, X86_RDTSC},
    {"rdtscp", CLASS_SYSTEM, IGNORES, 8, IS_MICROCODED, X86_RDTSCP},
    {"cpuid", CLASS_BARRIER, IGNORES, 8, IS_MICROCODED, X86_CPUID},
    {"int3", CLASS_FIXED, IGNORES, 1, 0, X86_BREAKPOINT},
    {"ud[012]*", CLASS_FIXED, IGNORES, 1, 0, X86_ILLEGAL},
    {"@(hlt|cli|sti|clts|in|out|ins[bwd]|outs[bwd]|rdmsr|wrmsr|?(wb)invd|invlpg|l[gil]dt|ltr|lmsw|swapgs|"
     "sysret)",
     CLASS_FIXED, IGNORES, 1, 0, X86_PRIVILEGED},

    {"@(stmxcsr|fnstcw|fnstsw)", CLASS_SPECIAL, WRITES, 2, 0, X86_RUN},
    {"@(ldmxcsr|fldcw)", CLASS_SPECIAL, READS, 2, 0, X86_RUN},
    {"@(fxsave*|fnsave|fnstenv)", CLASS_SPECIAL, WRITES, 8, IS_MICROCODED, X86_RUN},
    {"@(fxrstor*|frstor|fldenv|fninit|fnclex)", CLASS_SPECIAL, READS, 8, IS_MICROCODED, X86_RUN},
    {"@(wait|fnop|emms|ffree?(p)|fincstp|fdecstp)", CLASS_NOP, IGNORES, 1, 0, X86_RUN},
    {"@(fst?(p)|fstpnce)", CLASS_VECTOR, WRITES, 1, 0, X86_RUN},
    {"fist?(p)", CLASS_FLOAT, WRITES, 2, 0, X86_RUN},
    {"@(fld*|fxch|fabs|fchs|fcmov*)", CLASS_VECTOR, READS, 1, 0, X86_RUN},
    {"@(f?(i)div*|fsqrt)", CLASS_FLOAT_DIVIDE, READS, 1, 0, X86_RUN},
    {"@(f?(i)@(add|sub|mul)*|f?(i|u)com*|fild|fbld|ftst|fxam|frndint)", CLASS_FLOAT, READS, 1, 0, X86_RUN},
    {"@(fprem?(1)|fscale|fxtract|f2xm1|fyl2x?(p1)|fp?(a)tan|fsin|fcos|fsincos)", CLASS_FLOAT_DIVIDE, READS, 8,
     IS_MICROCODED, X86_HARD_X87},
    {"*", CLASS_FIXED, IGNORES, 1, 0, X86_REFUSE},
};

// For instructions with an XMM or MMX operand.
static const struct mnemonic vector[] = {
    {"@(sha*|pclmul*|dpp[sd]|extrq|insertq|movnts[sd]|pf*|pi2f*|pswapd|pavgusb|pmulhrw)", CLASS_VECTOR,
     IGNORES, 1, 0, X86_REFUSE},
    {"mov*", CLASS_VECTOR, WRITES, 1, 0, X86_RUN},
    {"@(pextr?|extractps)", CLASS_VECTOR, WRITES, 2, 0, X86_RUN},
    {"?(u)comis[sd]", CLASS_FLOAT, READS, 2, 0, X86_RUN},
    {"h@(add|sub)p[sd]", CLASS_FLOAT, UPDATES, 4, IS_MICROCODED, X86_RUN},
    {"maskmov*", CLASS_VECTOR, IGNORES, 8, IS_MICROCODED | IS_STORE, X86_RUN},
    {"@(div|sqrt)[sp][sd]", CLASS_FLOAT_DIVIDE, UPDATES, 1, 0, X86_RUN},
    {"@(add|sub|mul|min|max|cmp*|round|rcp|rsqrt|addsub)[sp][sd]", CLASS_FLOAT, UPDATES, 1, 0, X86_RUN},
    {"@(cvtsi2s?|cvt?(t)s?2si)", CLASS_FLOAT, UPDATES, 2, 0, X86_RUN},
    {"@(pinsr?)", CLASS_VECTOR, UPDATES, 2, 0, X86_RUN},
    {"ph@(add|sub)*", CLASS_VECTOR, UPDATES, 4, IS_MICROCODED, X86_RUN},
    {"cvt*", CLASS_FLOAT, UPDATES, 1, 0, X86_RUN},
    {"pcmp[ei]str[im]", CLASS_VECTOR_COMPLEX, UPDATES, 4, IS_MICROCODED, X86_RUN},
    {"@(pmul*|pmadd*|?(m)psadbw|phminposuw|aes*)", CLASS_VECTOR_COMPLEX, UPDATES, 1, 0, X86_RUN},
    {"*", CLASS_VECTOR, UPDATES, 1, 0, X86_RUN},
};

const struct mnemonic *find_mnemonic(const char *name, bool has_vector_operand)
{
    const struct mnemonic *row = has_vector_operand ? vector : general;
    while (fnmatch(row->pattern, name, FNM_EXTMATCH) != 0)
        row++;
    return row;
}

enum operation find_operation(const char *name, bool has_vector_operand)
{
    static const struct {
        const char *pattern;
        bool vector;
        enum operation operation;
    } rows[] = {
        {"@(s[ah][lr]|r[oc][lr]|bt?([crs]))", false, OPERATION_SHIFT},
        {"sh[lr]d", false, OPERATION_DOUBLE_SHIFT},
        {"@(cmov*|set*)", false, OPERATION_SELECT},
        {"@(pop|lz|tz)cnt", false, OPERATION_BIT_COUNT},
        {"bs[fr]", false, OPERATION_BIT_SCAN},
        {"crc32", false, OPERATION_BIT_GATHER},
        {"lfence", false, OPERATION_LOAD_FENCE},
        {"sfence", false, OPERATION_STORE_FENCE},
        {"pause", false, OPERATION_PAUSE},
        {"f?(i)mul?(p)", false, OPERATION_FLOAT_MULTIPLY},
        {"@(f?(i|u)com*|ftst|fxam)", false, OPERATION_FLOAT_COMPARE},
        {"@(fild|fbld|fist?(p))", false, OPERATION_FLOAT_CONVERT},
        {"fsqrt", false, OPERATION_SQUARE_ROOT},
        {"@(f2xm1|fyl2x?(p1)|fp?(a)tan|fsin|fcos|fsincos)", false, OPERATION_QUAD_DIVIDE},
        {"mul[sp][sd]", true, OPERATION_FLOAT_MULTIPLY},
        {"@(min|max|cmp*|?(u)comi)[sp][sd]", true, OPERATION_FLOAT_COMPARE},
        {"cvt*", true, OPERATION_FLOAT_CONVERT},
        {"div[sp]s", true, OPERATION_DIVIDE_SINGLE},
        {"sqrt[sp]s", true, OPERATION_SQUARE_ROOT_SINGLE},
        {"sqrt[sp]d", true, OPERATION_SQUARE_ROOT},
        {"aes*", true, OPERATION_CRYPTO},
        {"@(?(p)movmsk*|pextr?|extractps|ptest)", true, OPERATION_FROM_VECTOR},
        {"pinsr?", true, OPERATION_TO_VECTOR},
        {"@(?(p)shuf*|?(p)unpck*|pack*|palignr|ps[lr][la]*|pmov[sz]x*|mov*dup|movhlps|movlhps|insertps)",
         true, OPERATION_PERMUTE},
    };
    for (size_t index = 0; index < sizeof(rows) / sizeof(rows[0]); index++)
        if (rows[index].vector == has_vector_operand && fnmatch(rows[index].pattern, name, FNM_EXTMATCH) == 0)
            return rows[index].operation;
    return OPERATION_OF_CLASS;
}

const char *way_around(const char *name, bool vex_encoded)
{
    static const struct {
        const char *pattern;
        const char *way_out;
    } extensions[] = {
        {"@(andn|bextr|blsi|blsmsk|blsr)", "BMI is not simulated; compile with -mno-bmi"},
        {"@(bzhi|mulx|pdep|pext|rorx|sarx|shlx|shrx)", "BMI2 is not simulated; compile with -mno-bmi2"},
        {"vf?(n)m@(add|sub)*", "FMA is not simulated; compile with -mno-avx"},
        {"ad[co]x", "ADX is not simulated; compile with -mno-adx"},
        {"sha*", "SHA is not simulated; compile with -mno-sha"},
        {"pclmul*", "PCLMUL is not simulated; compile with -mno-pclmul"},
        {"@(extrq|insertq|movnts[sd])", "SSE4a is not simulated; compile with -mno-sse4a"},
        {"movbe", "not simulated; compile with -mno-movbe"},
        {"fisttp", "not simulated; compile with -mno-sse3"},
        {"ph@(add|sub)*", "not simulated with one register as both operands; compile with -mno-ssse3"},
        {"dpp[sd]", "not simulated; compile with -mno-sse4.1"},
        {"pcmp[ei]str[im]", "the search for a substring is not simulated; compile with -mno-sse4.2"},
        {"rdrand", "hardware random numbers cannot be repeated; compile with -mno-rdrnd"},
        {"rdseed", "hardware random numbers cannot be repeated; compile with -mno-rdseed"},
        {"@(rd|wr)[fg]sbase", "not simulated; compile with -mno-fsgsbase"},
        {"@(xsave*|xrstor*|xgetbv)", "XSAVE is not simulated; compile with -mno-xsave"},
    };
    for (size_t index = 0; index < sizeof(extensions) / sizeof(extensions[0]); index++)
        if (fnmatch(extensions[index].pattern, name, FNM_EXTMATCH) == 0)
            return extensions[index].way_out;
    return vex_encoded ? "AVX is not simulated; compile with -mno-avx"
                       : "not simulated; compile with -march=x86-64 and leave it out of assembly code";
}
