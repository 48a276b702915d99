// What each x86 mnemonic means to the pipeline, and who executes it. The first row that matches counts.
// The numbers of ops are assumed, and meant to be like the macro-ops of Zen 3.
#include "isa/x86/execute.h"

#include <fnmatch.h>

#define UNICORN X86_RUN, 0, NULL
#define ACTION(action) action, 0, NULL
#define HOST(uses) X86_RUN, X86_STUB | (uses), NULL
#define SOFTWARE(function) X86_RUN, 0, function
#define X87(function, uses) X86_RUN, X86_STUB | (uses), function

enum {
    COMPARES = X86_SETS_C1 | X86_SETS_C2 | X86_SETS_C0_C3,
    AT_ONCE = X86_CONTROL | X86_NO_WAIT,
};

static const struct mnemonic general[] = {
    {"@(mov|movzx|movsx|movsxd|movnti|lea)", CLASS_FIXED, 0, 1, 0, UNICORN},
    {"@(cmp|test)", CLASS_FIXED, 0, 1, IS_FUSIBLE, UNICORN},
    {"@(add|adc|sub|sbb|and|or|xor|not|neg|inc|dec|bswap)", CLASS_FIXED, 0, 1, 0, UNICORN},
    {"@(s[ah][lr]|ro[lr]|bt)", CLASS_FIXED, OPERATION_SHIFT, 1, 0, UNICORN},
    {"@(cmov*|set?(n)@([obzspl]|[bl]e))", CLASS_FIXED, OPERATION_SELECT, 1, 0, UNICORN},
    {"@(push|pop)", CLASS_MEMORY, 0, 1, 0, UNICORN},
    {"jmp", CLASS_BRANCH, 0, 1, 0, UNICORN},
    {"@(j?(n)@([obzspl]|[bl]e)|j[er]cxz|loop*)", CLASS_BRANCH, 0, 1, IS_CONDITIONAL, UNICORN},
    {"call", CLASS_BRANCH, 0, 2, IS_CALL, UNICORN},
    {"ret", CLASS_BRANCH, 0, 1, IS_RETURN | IS_INDIRECT, UNICORN},
    {"nop", CLASS_NOP, 0, 1, 0, ACTION(X86_IGNORE)},
    {"@(cbw|cwde|cdqe|cwd|cdq|cqo|clc|stc|cmc|cld|std|lahf|sahf)", CLASS_FIXED, 0, 1, 0, UNICORN},
    {"@(leave|xchg|xadd)", CLASS_FIXED, 0, 2, 0, UNICORN},
    {"imul", CLASS_MULTIPLY, 0, 1, 0, UNICORN},
    {"mul", CLASS_MULTIPLY, OPERATION_WIDE_MULTIPLY, 2, 0, UNICORN},
    {"?(i)div", CLASS_DIVIDE, 0, 2, 0, SOFTWARE(x86_divide)},
    {"@(movs|stos|lods)[bwdq]", CLASS_MEMORY, 0, 3, IS_MICROCODED, UNICORN},
    {"@(cmps|scas)[bwdq]", CLASS_FIXED, 0, 3, IS_MICROCODED, UNICORN},
    {"bt[crs]", CLASS_FIXED, OPERATION_SHIFT, 2, 0, UNICORN},
    {"cmpxchg", CLASS_FIXED, 0, 5, IS_MICROCODED, UNICORN},
    {"cmpxchg*b", CLASS_FIXED, 0, 8, IS_MICROCODED, SOFTWARE(x86_compare_and_exchange_pair)},
    {"sh[lr]d", CLASS_FIXED, OPERATION_DOUBLE_SHIFT, 5, IS_MICROCODED, UNICORN},
    {"rc[lr]", CLASS_FIXED, OPERATION_SHIFT, 5, IS_MICROCODED, UNICORN},
    {"bs[fr]", CLASS_FIXED, OPERATION_BIT_SCAN, 7, IS_MICROCODED, UNICORN},
    {"xlat", CLASS_MEMORY, 0, 2, 0, UNICORN},
    {"enter", CLASS_FIXED, 0, 8, IS_MICROCODED, ACTION(X86_ENTER)},
    {"pushf?(q)", CLASS_FIXED, 0, 8, IS_MICROCODED, UNICORN},
    {"popf?(q)", CLASS_FIXED, 0, 8, IS_MICROCODED, ACTION(X86_POP_FLAGS)},

    {"popcnt", CLASS_FIXED, OPERATION_BIT_COUNT, 1, 0, HOST(0)},
    {"lzcnt", CLASS_FIXED, OPERATION_BIT_COUNT, 1, 0, SOFTWARE(x86_count_zeros)},
    {"tzcnt", CLASS_FIXED, OPERATION_BIT_COUNT, 2, 0, SOFTWARE(x86_count_zeros)},
    {"@(andn|ad[co]x|movbe)", CLASS_FIXED, 0, 1, 0, HOST(0)},
    {"bls@(i|msk|r)", CLASS_FIXED, 0, 2, 0, HOST(0)},
    {"@(bextr|bzhi|rorx|sarx|sh[lr]x)", CLASS_FIXED, OPERATION_SHIFT, 1, 0, HOST(0)},
    {"mulx", CLASS_MULTIPLY, OPERATION_WIDE_MULTIPLY, 2, 0, HOST(0)},
    {"@(pdep|pext|crc32)", CLASS_MULTIPLY, OPERATION_BIT_GATHER, 1, 0, HOST(0)},

    {"pause", CLASS_BARRIER, OPERATION_PAUSE, 8, IS_MICROCODED, ACTION(X86_IGNORE)},
    {"lfence", CLASS_BARRIER, OPERATION_LOAD_FENCE, 1, 0, ACTION(X86_IGNORE)},
    {"sfence", CLASS_BARRIER, OPERATION_STORE_FENCE, 1, 0, ACTION(X86_IGNORE)},
    {"mfence", CLASS_BARRIER, 0, 1, 0, ACTION(X86_IGNORE)},
    {"@(prefetch*|clflush?(opt)|clwb)", CLASS_MEMORY, 0, 1, IS_PREFETCH, SOFTWARE(x86_prefetch)},
    {"clzero", CLASS_MEMORY, 0, 4, IS_MICROCODED | IS_STORE, SOFTWARE(x86_zero_line)},
    {"syscall", CLASS_SYSTEM, 0, 8, IS_MICROCODED, ACTION(X86_SYSCALL)},
    {"rdtsc", CLASS_SYSTEM, 0, 8, IS_MICROCODED, ACTION(X86_RDTSC)},
    {"rdtscp", CLASS_SYSTEM, 0, 8, IS_MICROCODED, ACTION(X86_RDTSCP)},
    {"rdpmc", CLASS_SYSTEM, 0, 8, IS_MICROCODED, ACTION(X86_RDPMC)},
    {"wrmsr", CLASS_SYSTEM, 0, 8, IS_MICROCODED, ACTION(X86_WRMSR)},
    {"sysret", CLASS_SYSTEM, 0, 8, IS_MICROCODED, ACTION(X86_SYSRET)},
    {"iretq", CLASS_SYSTEM, 0, 8, IS_MICROCODED, ACTION(X86_IRET)},
    {"rd@(rand|seed)", CLASS_SYSTEM, 0, 8, IS_MICROCODED, ACTION(X86_RANDOM)},
    {"cpuid", CLASS_BARRIER, 0, 8, IS_MICROCODED, ACTION(X86_CPUID)},
    {"rdpid", CLASS_SPECIAL, 0, 8, IS_MICROCODED, SOFTWARE(x86_read_processor_id)},
    {"@(rd|wr)[fg]sbase", CLASS_SPECIAL, 0, 8, IS_MICROCODED, SOFTWARE(x86_move_base)},
    {"int3", CLASS_FIXED, 0, 1, 0, ACTION(X86_BREAKPOINT)},
    {"ud[012]", CLASS_FIXED, 0, 1, 0, ACTION(X86_ILLEGAL)},
    {"@(hlt|cli|sti|clts|in|out|ins[bwd]|outs[bwd]|rdmsr|?(wb)invd|invlpg|l[gil]dt|ltr|lmsw|swapgs|"
     "xsetbv|x@(save|rstor)s?(64))",
     CLASS_FIXED, 0, 1, 0, ACTION(X86_PRIVILEGED)},

    {"vzeroupper", CLASS_NOP, 0, 1, 0, SOFTWARE(x86_zero_vectors)},
    {"vzeroall", CLASS_VECTOR, 0, 8, IS_MICROCODED, SOFTWARE(x86_zero_vectors)},
    {"?(v)@(ld|st)mxcsr", CLASS_SPECIAL, 0, 2, 0, SOFTWARE(x86_move_mxcsr)},
    {"xgetbv", CLASS_SPECIAL, 0, 8, IS_MICROCODED, SOFTWARE(x86_read_xcr)},
    {"@(fxsave|xsave?(c|opt))?(64)", CLASS_SPECIAL, 0, 8, IS_MICROCODED, SOFTWARE(x86_save)},
    {"?(f)xrstor?(64)", CLASS_SPECIAL, 0, 8, IS_MICROCODED, SOFTWARE(x86_restore)},

    {"fnstsw", CLASS_SPECIAL, 0, 2, 0, SOFTWARE(x87_store_status)},
    {"fnstcw", CLASS_SPECIAL, 0, 2, 0, X87(x87_run_stub, AT_ONCE)},
    {"fldcw", CLASS_SPECIAL, 0, 2, 0, X87(x87_run_stub, X86_CONTROL)},
    {"@(fnsave|fnstenv)", CLASS_SPECIAL, 0, 8, IS_MICROCODED, SOFTWARE(x87_save)},
    {"@(frstor|fldenv)", CLASS_SPECIAL, 0, 8, IS_MICROCODED, SOFTWARE(x87_restore)},
    {"fninit", CLASS_SPECIAL, 0, 8, IS_MICROCODED, SOFTWARE(x87_initialize)},
    {"fnclex", CLASS_SPECIAL, 0, 8, IS_MICROCODED, X87(x87_run_stub, AT_ONCE)},
    {"f*87_nop", CLASS_NOP, 0, 1, 0, ACTION(X86_IGNORE)},
    {"@(fwait|emms)", CLASS_NOP, 0, 1, 0, X87(x87_run_stub, X86_CONTROL)},
    {"fnop", CLASS_NOP, 0, 1, 0, X87(x87_run_stub, 0)},
    {"@(ffree?(p)|f@(inc|dec)stp)", CLASS_NOP, 0, 1, 0, X87(x87_run_stub, X86_CLEARS_C1)},
    {"fcmov*", CLASS_VECTOR, 0, 7, IS_MICROCODED, X87(x87_run_stub, X86_FAULT_CLEARS_C1)},
    {"@(fld*|fst?(p|pnce)|fxch|fabs|fchs)", CLASS_VECTOR, 0, 1, 0, X87(x87_run_stub, X86_SETS_C1)},
    {"@(fild|fist?(p|tp))", CLASS_FLOAT, OPERATION_FLOAT_CONVERT, 2, 0, X87(x87_run_stub, X86_SETS_C1)},
    {"@(fbld|fbstp)", CLASS_FLOAT, OPERATION_FLOAT_CONVERT, 8, IS_MICROCODED, X87(x87_run_stub, X86_SETS_C1)},
    {"@(f?(i)@(add|sub)*|frndint)", CLASS_FLOAT, 0, 1, 0, X87(x87_run_stub, X86_SETS_C1)},
    {"f?(i)mul?(p)", CLASS_FLOAT, OPERATION_FLOAT_MULTIPLY, 1, 0, X87(x87_run_stub, X86_SETS_C1)},
    {"f?(i)div*", CLASS_FLOAT_DIVIDE, 0, 1, 0, X87(x87_run_stub, X86_SETS_C1)},
    {"fsqrt", CLASS_FLOAT_DIVIDE, OPERATION_SQUARE_ROOT, 1, 0, X87(x87_run_stub, X86_SETS_C1)},
    {"f?(u)comi?(p)", CLASS_FLOAT, OPERATION_FLOAT_TO_FLAGS, 2, 0, X87(x87_run_stub, X86_FAULT_CLEARS_C1)},
    {"@(f?(i|u)com*|ftst|fxam)", CLASS_FLOAT, OPERATION_FLOAT_COMPARE, 1, 0, X87(x87_run_stub, COMPARES)},
    {"@(fscale|fxtract)", CLASS_FLOAT_DIVIDE, 0, 8, IS_MICROCODED, X87(x87_run_stub, X86_SETS_C1)},
    {"fprem?(1)", CLASS_FLOAT_DIVIDE, 0, 8, IS_MICROCODED, X87(x87_remainder, COMPARES)},
    {"@(f2xm1|fyl2x?(p1)|fpatan)", CLASS_FLOAT_DIVIDE, OPERATION_QUAD_DIVIDE, 8, IS_MICROCODED,
     X87(x87_transcendental, X86_SETS_C1)},
    {"@(fptan|fsin|fcos|fsincos)", CLASS_FLOAT_DIVIDE, OPERATION_QUAD_DIVIDE, 8, IS_MICROCODED,
     X87(x87_transcendental, X86_SETS_C1 | X86_SETS_C2)},
    {"*", CLASS_FIXED, 0, 1, 0, ACTION(X86_REFUSE)},
};

// For instructions with an MMX, XMM or YMM operand.
static const struct mnemonic vector[] = {
    {"mov@(nts[sd])", CLASS_VECTOR, 0, 1, 0, SOFTWARE(x86_store_scalar)},
    {"?(p)movmsk*", CLASS_VECTOR, OPERATION_FROM_VECTOR, 1, 0, HOST(0)},
    {"mov@(*dup|hlps|lhps)", CLASS_VECTOR, OPERATION_PERMUTE, 1, 0, HOST(0)},
    {"@(mov*|lddqu)", CLASS_VECTOR, 0, 1, 0, HOST(0)},
    {"@(add|sub|addsub|round)[sp][sd]", CLASS_FLOAT, 0, 1, 0, HOST(X86_MXCSR)},
    {"mul[sp][sd]", CLASS_FLOAT, OPERATION_FLOAT_MULTIPLY, 1, 0, HOST(X86_MXCSR)},
    {"f?(n)m@(add|sub)*", CLASS_FLOAT, OPERATION_FLOAT_MULTIPLY_ADD, 1, 0, HOST(X86_MXCSR)},
    {"@(min|max|cmp)[sp][sd]", CLASS_FLOAT, OPERATION_FLOAT_COMPARE, 1, 0, HOST(X86_MXCSR)},
    {"?(u)comis[sd]", CLASS_FLOAT, OPERATION_FLOAT_TO_FLAGS, 2, 0, HOST(X86_MXCSR)},
    {"cvtsi2s?", CLASS_FLOAT, OPERATION_FIXED_TO_FLOAT, 2, 0, HOST(X86_MXCSR)},
    {"cvt?(t)s?2si", CLASS_FLOAT, OPERATION_FLOAT_TO_FIXED, 2, 0, HOST(X86_MXCSR)},
    {"cvt*", CLASS_FLOAT, OPERATION_FLOAT_CONVERT, 1, 0, HOST(X86_MXCSR)},
    {"div[sp]d", CLASS_FLOAT_DIVIDE, 0, 1, 0, HOST(X86_MXCSR)},
    {"div[sp]s", CLASS_FLOAT_DIVIDE, OPERATION_DIVIDE_SINGLE, 1, 0, HOST(X86_MXCSR)},
    {"sqrt[sp]d", CLASS_FLOAT_DIVIDE, OPERATION_SQUARE_ROOT, 1, 0, HOST(X86_MXCSR)},
    {"sqrt[sp]s", CLASS_FLOAT_DIVIDE, OPERATION_SQUARE_ROOT_SINGLE, 1, 0, HOST(X86_MXCSR)},
    {"h@(add|sub)p[sd]", CLASS_FLOAT, 0, 4, IS_MICROCODED, HOST(X86_MXCSR)},
    {"dpp[sd]", CLASS_FLOAT, OPERATION_FLOAT_MULTIPLY_ADD, 8, IS_MICROCODED, SOFTWARE(x86_dot_product)},
    {"@(rcp|rsqrt)[sp]s", CLASS_FLOAT, 0, 1, 0, SOFTWARE(x86_estimate)},

    {"@(pextr?|extractps|ptest|testp[sd])", CLASS_VECTOR, OPERATION_FROM_VECTOR, 2, 0, HOST(0)},
    {"pinsr?", CLASS_VECTOR, OPERATION_TO_VECTOR, 2, 0, HOST(0)},
    {"perm@(d|q|ps|pd)", CLASS_VECTOR, OPERATION_CROSS_LANE, 2, 0, HOST(0)},
    {"@(perm2|insert|extract)[fi]128", CLASS_VECTOR, OPERATION_CROSS_LANE, 1, 0, HOST(0)},
    {"@(?(p)shuf*|?(p)unpck*|pack*|palignr|ps[lr][la]*|pmov[sz]x*|insertps|permilp?|?(p)broadcast*)",
     CLASS_VECTOR, OPERATION_PERMUTE, 1, 0, HOST(0)},
    {"@(extrq|insertq)", CLASS_VECTOR, OPERATION_PERMUTE, 2, 0, SOFTWARE(x86_move_bit_field)},
    {"ph@(add|sub)*", CLASS_VECTOR, 0, 4, IS_MICROCODED, HOST(0)},
    {"@(pcmp[ei]str[im]|mpsadbw)", CLASS_VECTOR_COMPLEX, 0, 4, IS_MICROCODED, HOST(0)},
    {"@(pmul*|pmadd*|psadbw|phminposuw)", CLASS_VECTOR_COMPLEX, 0, 1, 0, HOST(0)},
    {"aes@(enc|dec)*", CLASS_VECTOR_COMPLEX, OPERATION_CRYPTO, 1, 0, HOST(X86_BY_HALVES)},
    {"aes*", CLASS_VECTOR_COMPLEX, OPERATION_CRYPTO, 1, 0, HOST(0)},
    {"pclmulqdq", CLASS_VECTOR_COMPLEX, OPERATION_CRYPTO, 4, IS_MICROCODED, HOST(X86_BY_HALVES)},
    {"sha256msg2", CLASS_VECTOR_COMPLEX, OPERATION_CRYPTO, 4, IS_MICROCODED, SOFTWARE(x86_sha)},
    {"sha*msg1", CLASS_VECTOR_COMPLEX, OPERATION_CRYPTO, 2, 0, SOFTWARE(x86_sha)},
    {"sha*", CLASS_VECTOR_COMPLEX, OPERATION_CRYPTO, 1, 0, SOFTWARE(x86_sha)},
    {"maskmov@(q|dqu)", CLASS_VECTOR, 0, 8, IS_MICROCODED, SOFTWARE(x86_masked_byte_store)},
    {"?(p)maskmov*", CLASS_VECTOR, 0, 1, 0, SOFTWARE(x86_masked_move)},
    {"?(p)gather*", CLASS_VECTOR, 0, 8, IS_MICROCODED, SOFTWARE(x86_gather)},
    {"*", CLASS_VECTOR, 0, 1, 0, HOST(0)},
};

const struct mnemonic *x86_find_mnemonic(const char *name, bool is_vector)
{
    const struct mnemonic *row = is_vector ? vector : general;
    while (fnmatch(row->pattern, name, FNM_EXTMATCH) != 0)
        row++;
    return row;
}
