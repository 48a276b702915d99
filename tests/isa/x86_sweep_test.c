// Every encoding of x86-64 that Zydis knows, with random registers, prefixes, addressing forms, operands and
// modes, against the host's processor. SWEEP_SEED and SWEEP_ROUNDS give other and longer runs, and
// SWEEP_ONLY, a pattern, chooses mnemonics.
#include "isa/x86/flags.h"
#include "tests/isa/x86_case.h"
#include "tests/support/test.h"

#include <cpuid.h>
#include <float.h>
#include <fnmatch.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CASES_PER_ENCODING = 3,
    PRELUDE_SIZE = 3,
    REGISTER_FORM = 0xc0,
};

// What tells one instruction from another.
struct form {
    uint8_t vex; // 0, or 1 more than its L bit
    uint8_t map, opcode;
    uint8_t prefix; // as VEX numbers them
    bool wide;
    uint8_t modrm; // the reg field, and for a register form the mod; the r/m field too if `exact`
    bool exact;
};

static struct {
    ZydisDecoder decoder;
    struct executor *executor;
    bool zen3; // only then is what the manuals leave to the maker compared too
    const char *only;
    struct x86_case before, ours, theirs;
    uint64_t compared;
    uint32_t wrong[ZYDIS_MNEMONIC_MAX_VALUE + 1];
} sweep;

static bool is_named(const struct x86_encoding *encoding, const char *pattern)
{
    return fnmatch(pattern, ZydisMnemonicGetString(encoding->decoded.mnemonic), FNM_EXTMATCH) == 0;
}

static size_t add_stray_prefixes(uint8_t *bytes, size_t size, bool vex)
{
    static const uint8_t strays[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x65, 0x67,
                                     0x67, 0x66, 0xf0, 0xf0, 0xf2, 0xf3, 0x41, 0x4c};
    for (int64_t count = lrand48() % 3 ? 0 : 1 + lrand48() % 2; count; count--)
        bytes[size++] = strays[lrand48() % (vex ? 9 : COUNT_OF(strays))];
    return size;
}

// `plain` leaves nothing to chance that could make it invalid.
static void encode(const struct form *form, bool plain, uint8_t bytes[CASE_CODE_SIZE])
{
    static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};
    uint8_t extensions = plain || lrand48() % 2 ? 0 : lrand48() % 8;
    uint8_t last = form->wide << 7 | (plain || lrand48() % 2 ? 15 : lrand48() % 16) << 3 |
                   (form->vex == 2) << 2 | form->prefix;
    for (size_t index = 0; index < CASE_CODE_SIZE; index++)
        bytes[index] = plain ? 0x2b : lrand48() % 4 ? lrand48() : lrand48() % 18;
    size_t size = plain ? 0 : add_stray_prefixes(bytes, 0, form->vex);
    if (form->vex && form->map == 1 && !form->wide && extensions % 4 == 0) {
        bytes[size++] = 0xc5;
        bytes[size++] = !extensions << 7 | last;
    } else if (form->vex) {
        bytes[size++] = 0xc4;
        bytes[size++] = (extensions ^ 7) << 5 | form->map;
        bytes[size++] = last;
    } else {
        if (form->prefix)
            bytes[size++] = prefixes[form->prefix];
        size = plain ? size : add_stray_prefixes(bytes, size, false);
        if (form->wide || extensions || (!plain && lrand48() % 4 == 0))
            bytes[size++] = 0x40 | form->wide << 3 | extensions;
        if (form->map)
            bytes[size++] = 0x0f;
        if (form->map > 1)
            bytes[size++] = form->map == 2 ? 0x38 : 0x3a;
    }
    bytes[size++] = form->opcode;
    uint8_t addressing =
        plain ? 4 : (lrand48() % 4 ? lrand48() % 8 : 4 + lrand48() % 2) | (lrand48() % 3) << 6;
    bytes[size] = form->modrm | (form->exact ? 0 : addressing);
}

static bool decode(const uint8_t *bytes, struct x86_encoding *encoding)
{
    return ZYAN_SUCCESS(x86_read_encoding(&sweep.decoder, bytes, MAX_INSTRUCTION_LENGTH, encoding));
}

// Points fixed addresses at the memory and branches at a ud2, and follows the instruction with those.
static void fit(uint8_t *bytes, uint64_t address, size_t room, struct x86_encoding *encoding)
{
    const ZydisDecodedInstruction *decoded = &encoding->decoded;
    for (uint32_t index = 0; index < decoded->operand_count_visible; index++) {
        const ZydisDecodedOperand *operand = &encoding->operands[index];
        bool relative = operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && (relative || !operand->mem.base))
            memcpy(
                bytes + decoded->raw.disp.offset,
                &(uint64_t){place_in_memory(operand->size / 8) - (relative ? address + decoded->length : 0)},
                decoded->raw.disp.size / 8);
    }
    if (decoded->raw.imm[0].is_relative || decoded->mnemonic == ZYDIS_MNEMONIC_ENTER)
        memcpy(bytes + decoded->raw.imm[0].offset, &(uint64_t){lrand48() % 2 * 2},
               decoded->raw.imm[0].size / 8);
    for (size_t index = decoded->length; index < room; index++)
        bytes[index] = (index - decoded->length) % 2 ? 0x0b : 0x0f;
    decode(bytes, encoding);
}

static uint32_t shift_count(const struct x86_encoding *encoding)
{
    const ZydisDecodedOperand *count = &encoding->operands[encoding->decoded.operand_count_visible - 1];
    uint64_t value =
        count->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? count->imm.value.u : sweep.before.registers[1];
    return value % (encoding->decoded.operand_width == 64 ? 64 : 32);
}

static uint32_t undefined_flags(const struct x86_encoding *encoding)
{
    if (!is_named(encoding, "@(s[ah][lr]?(d)|r[oc][lr])"))
        return encoding->decoded.cpu_flags ? encoding->decoded.cpu_flags->undefined : 0;
    uint32_t count = shift_count(encoding);
    bool shifts = is_named(encoding, "s*");
    return (count > 1 ? FLAG_OVERFLOW : 0) | (count && shifts ? FLAG_ADJUST : 0) |
           (shifts && count >= encoding->decoded.operand_width ? FLAG_CARRY : 0);
}

static long double extended(const uint8_t *bytes)
{
    long double number = 0;
    memcpy(&number, bytes, X87_NUMBER_SIZE);
    return number;
}

// The hardware's transcendental functions are good to about a unit in the last place.
static void forgive_rounding(void)
{
    for (size_t depth = 0; depth < 2; depth++) {
        long double ours = extended(sweep.ours.fpu.stack[depth]);
        long double theirs = extended(sweep.theirs.fpu.stack[depth]);
        if (isfinite(ours) && ours != theirs && nextafterl(nextafterl(ours, theirs), theirs) == theirs)
            memcpy(sweep.ours.fpu.stack[depth], sweep.theirs.fpu.stack[depth], X87_NUMBER_SIZE);
    }
}

static bool depends_on_the_maker(const struct x86_encoding *encoding)
{
    const ZydisDecodedInstruction *decoded = &encoding->decoded;
    // The host lacks the instruction, or the case is about which fault comes first and what it leaves.
    if (sweep.theirs.signal != SIGILL || sweep.ours.signal != SIGILL ||
        (decoded->meta.isa_ext != ZYDIS_ISA_EXT_BASE && sweep.theirs.pc < sweep.ours.pc))
        return true;
    if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
        return decoded->address_width == 32;
    return register_class(&encoding->operands[0]) == ZYDIS_REGCLASS_SEGMENT ||
           is_named(encoding,
                    "@(?(v)@(rcp|rsqrt|dp)[sp][sd]|*save*|*rstor*|f*env|extrq|insertq|bs[fr]|enter|nop|"
                    "f@(sin|cos|sincos|ptan|patan|2xm1|yl2x|yl2xp1|prem|prem1))");
}

static bool has_no_one_answer(const struct x86_encoding *encoding)
{
    long double top = extended(sweep.before.fpu.stack[0]);
    bool faulted = sweep.theirs.signal == SIGSEGV;
    if (is_named(encoding, "sh[lr]d"))
        return shift_count(encoding) > encoding->decoded.operand_width;
    if (is_named(encoding, "fprem?(1)"))
        return sweep.theirs.fpu.status & X87_C2;
    if (is_named(encoding, "@(f2xm1|fyl2xp1)") && isfinite(top) &&
        (is_named(encoding, "f2xm1") ? fabsl(top) > 1 : top <= -1))
        return true;
    // Some of the work may have been done before the fault.
    if (faulted && is_named(encoding, "@(*gather*|*maskmov*|enter|*save*|*rstor*|f*env)"))
        return sweep.ours.signal == SIGSEGV || is_named(encoding, "@(*maskmov@(q|dqu)|*save*|*rstor*)");
    // For a jump to an address that no page can have, we blame the target and the hardware the jump.
    if (encoding->decoded.meta.branch_type && sweep.ours.code == SI_KERNEL && sweep.theirs.code == SI_KERNEL)
        return true;
    // The last bit decides whether this underflows.
    if (is_named(encoding, "f@(sin|sincos|ptan)") && fabsl(top * 2) == 2 * LDBL_MIN)
        return true;
    // It has two reasons to fault, and we find the other first.
    if (faulted && sweep.ours.signal == SIGFPE && is_named(encoding, "vcvtps2ph"))
        return true;
    // A Zen reads only the half that it uses.
    if (sweep.ours.signal == SIGSEGV && is_named(encoding, "?(v)@(?(p)unpckl*|ps[lr][la][wdq])") && !faulted)
        return true;
    return !sweep.zen3 && depends_on_the_maker(encoding);
}

static void blank(const struct x86_encoding *encoding, struct x86_case *state)
{
    struct xsave_area *fpu = &state->fpu;
    state->flags &= ~undefined_flags(encoding);
    if (state->signal == SIGTRAP)
        state->pc = 0;
    // We cannot tell whether a result that traps for its range would have been exact in a wider one.
    if (state->signal == SIGFPE &&
        (fpu->mxcsr & ~fpu->mxcsr >> MXCSR_MASKS_SHIFT & (FLOAT_OVERFLOW | FLOAT_UNDERFLOW)))
        fpu->mxcsr &= ~FLOAT_INEXACT;
    if (state->signal == SIGFPE && is_named(encoding, "?(v)dpp[sd]"))
        fpu->mxcsr &= ~FLOAT_EXCEPTIONS;
    if (!sweep.zen3) {
        fpu->opcode = fpu->instruction = fpu->operand = fpu->mxcsr_mask = 0;
        fpu->status &= is_named(encoding, "@(f?(i|u)com?(p|pp)|ftst|fxam)") ? UINT16_MAX : ~X87_CONDITIONS;
    }
    if (is_named(encoding, "f@(sin|cos|sincos|ptan|patan|2xm1|yl2x|yl2xp1)"))
        fpu->status &= ~X87_C1;
    memset(fpu->reserved, 0,
           offsetof(struct xsave_area, upper_halves) - offsetof(struct xsave_area, reserved));
}

static void print_differences(const char *part, const void *before, const void *ours, const void *theirs,
                              size_t size)
{
    for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t words[3];
        memcpy(&words[0], (const uint8_t *)before + offset, sizeof(uint64_t));
        memcpy(&words[1], (const uint8_t *)ours + offset, sizeof(uint64_t));
        memcpy(&words[2], (const uint8_t *)theirs + offset, sizeof(uint64_t));
        if (words[1] != words[2])
            fprintf(stderr, " %s+%zu was %lx, is %lx, not %lx;", part, offset, words[0], words[1], words[2]);
    }
}

#define PRINT_DIFFERENCES(part)                                                                              \
    print_differences(#part, &sweep.before.part, &sweep.ours.part, &sweep.theirs.part,                       \
                      sizeof(sweep.ours.part))

static void report(const uint8_t *bytes, const struct x86_encoding *encoding)
{
    char text[100] = "";
    disassemble(ISA_X86_64, CODE, bytes, encoding->decoded.length, text, sizeof(text));
    for (size_t index = 0; index < encoding->decoded.length; index++)
        fprintf(stderr, "%02x", bytes[index]);
    fprintf(stderr, " %s:", text);
    if (encoding->decoded.meta.isa_ext == ZYDIS_ISA_EXT_X87)
        fprintf(stderr, " of %La and %La;", extended(sweep.before.fpu.stack[0]),
                extended(sweep.before.fpu.stack[1]));
    if (sweep.ours.signal != sweep.theirs.signal || sweep.ours.code != sweep.theirs.code) {
        fprintf(stderr, " signal %d (%d) at %lx, not %d (%d) at %lx\n", sweep.ours.signal, sweep.ours.code,
                sweep.ours.fault_address, sweep.theirs.signal, sweep.theirs.code, sweep.theirs.fault_address);
        return;
    }
    PRINT_DIFFERENCES(registers);
    PRINT_DIFFERENCES(flags);
    PRINT_DIFFERENCES(pc);
    PRINT_DIFFERENCES(fpu);
    PRINT_DIFFERENCES(fault_address);
    PRINT_DIFFERENCES(memory);
    fputc('\n', stderr);
}

// Of the extensions that CPUID claims, only forms from other modes may be refused.
static bool may_be_refused(const struct x86_encoding *encoding, const char *refusal)
{
    static const char claimed[] =
        "@(X87|MMX|SSE*|SSSE3|AVX|AVX2*|AVXAES|AES|?(V)PCLMULQDQ|VAES|F16C|FMA|BMI?|ADOX_ADCX|SHA|"
        "MOVBE|LZCNT|XSAVE*|CLFSH|CLFLUSHOPT|CLWB|CLZERO|RDPID|RDRAND|RDSEED|RDWRFSGS)";
    if (strstr(refusal, "16-bit") || strstr(refusal, "odd encoding") ||
        strstr(refusal, "mask that exception") || strstr(refusal, "the host's processor lacks"))
        return true;
    if (encoding->decoded.meta.isa_ext == ZYDIS_ISA_EXT_BASE ||
        encoding->decoded.meta.isa_ext == ZYDIS_ISA_EXT_LONGMODE)
        return is_named(
            encoding,
            "@(int?(1)|iret*|l[fgs]s|lar|lsl|ver[rw]|s[gil]dt|str|smsw|rsm|sysenter|sysexit|rdpmc)");
    return fnmatch(claimed, ZydisISAExtGetString(encoding->decoded.meta.isa_ext), FNM_EXTMATCH) != 0;
}

static void run_case(const uint8_t *bytes, const struct x86_encoding *encoding)
{
    struct batch batch;
    sweep.ours = sweep.theirs = sweep.before;
    run_in_executor(sweep.executor, &sweep.ours, &batch);
    if (batch.stop == STOP_REFUSED && !may_be_refused(encoding, batch.refusal) &&
        !sweep.wrong[encoding->decoded.mnemonic]++)
        fprintf(stderr, "%s is refused\n", batch.refusal);
    if (batch.stop != STOP_FAULT)
        return;
    run_on_host(&sweep.theirs);
    if (has_no_one_answer(encoding))
        return;
    if (encoding->decoded.meta.isa_ext == ZYDIS_ISA_EXT_X87 &&
        is_named(encoding, "f@(sin|cos|sincos|ptan|patan|2xm1|yl2x|yl2xp1)"))
        forgive_rounding();
    blank(encoding, &sweep.ours);
    blank(encoding, &sweep.theirs);
    sweep.compared++;
    if (memcmp((uint8_t *)&sweep.ours, (uint8_t *)&sweep.theirs, sizeof(sweep.ours)) != 0 &&
        sweep.wrong[encoding->decoded.mnemonic]++ < (sweep.only ? 8 : 1))
        report(bytes, encoding);
}

// These ask about the machine or its kernel, or would take the test's own thread pointer away.
static bool is_left_out(const struct x86_encoding *encoding)
{
    return (sweep.only && !is_named(encoding, sweep.only)) ||
           is_named(encoding, "@(cpuid|xgetbv|rdpid|wr[fg]sbase)");
}

static void try_form(const struct form *form)
{
    // After `cmp r15, r14` the translator has yet to work out the flags.
    uint8_t code[PRELUDE_SIZE + CASE_CODE_SIZE] = {0x4d, 0x39, 0xf7};
    size_t start = lrand48() % 2 ? PRELUDE_SIZE : 0;
    struct x86_encoding encoding;
    encode(form, false, code + start);
    if (!decode(code + start, &encoding) || is_left_out(&encoding))
        return;
    fit(code + start, CODE + start, CASE_CODE_SIZE - start, &encoding);
    load_code(sweep.executor, code);
    for (uint32_t count = 0; count < CASES_PER_ENCODING; count++)
        if (make_up_case(&encoding, CODE + start + encoding.decoded.length, sweep.zen3, &sweep.before))
            run_case(code + start, &encoding);
}

static bool is_escape(const struct form *form)
{
    static const uint8_t escapes[] = {0x0f, 0x26, 0x2e, 0x36, 0x3e, 0x62, 0x64, 0x65,
                                      0x66, 0x67, 0xc4, 0xc5, 0xf0, 0xf2, 0xf3};
    if (form->map)
        return form->map == 1 && (form->opcode == 0x38 || form->opcode == 0x3a);
    return form->vex || form->opcode >> 4 == 4 || memchr(escapes, form->opcode, sizeof(escapes));
}

// Tries each of an opcode's ModRM forms. Where the field only names a register, a random quarter will do.
static void try_opcode(struct form form, uint64_t rounds)
{
    form.exact = false;
    bool by_rm = !form.vex && (form.map ? form.map == 1 && form.opcode == 1 : form.opcode >> 3 == 0xd8 >> 3);
    for (uint32_t index = 0; index < (by_rm ? 8 + 64 : 16); index++) {
        uint8_t bytes[CASE_CODE_SIZE];
        struct x86_encoding encoding;
        form.exact = by_rm && index >= 8;
        form.modrm =
            form.exact ? REGISTER_FORM + index - 8 : (index >= 8 ? REGISTER_FORM : 0) | index % 8 << 3;
        encode(&form, true, bytes);
        if (!decode(bytes, &encoding) || is_left_out(&encoding))
            continue;
        bool selects = encoding.decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM;
        for (uint32_t operand = 0; operand < encoding.decoded.operand_count_visible; operand++)
            selects &= encoding.operands[operand].encoding != ZYDIS_OPERAND_ENCODING_MODRM_REG;
        for (uint64_t round = 0; round < rounds; round++)
            if (selects || lrand48() % 4 == 0)
                try_form(&form);
    }
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    return getenv(name) ? strtoull(getenv(name), NULL, 0) : otherwise;
}

static bool host_is_zen3(void)
{
    uint32_t signature, ebx, ecx, edx;
    __cpuid(1, signature, ebx, ecx, edx);
    struct x86_processor host = {.family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
                                 .model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0)};
    return __builtin_cpu_is("amd") && x86_generation(&host) == 3;
}

TEST(every_instruction_that_runs_gives_the_hosts_result)
{
    srand48((int64_t)setting("SWEEP_SEED", 1));
    x86_decoder_init(&sweep.decoder);
    sweep.executor = open_machines();
    sweep.zen3 = setting("SWEEP_STRICT", host_is_zen3());
    sweep.only = getenv("SWEEP_ONLY");
    for (size_t index = 0; index < CASE_MEMORY_SIZE; index++)
        sweep.before.memory[index] = lrand48();
    uint64_t rounds = setting("SWEEP_ROUNDS", 1);
    for (uint32_t index = 0; index < 3 * 4 * 256 * 4 * 2; index++) {
        struct form form = {.wide = index & 1,
                            .prefix = index >> 1 & 3,
                            .opcode = index >> 3,
                            .map = index >> 11 & 3,
                            .vex = index >> 13};
        if (!is_escape(&form))
            try_opcode(form, rounds);
    }
    uint64_t wrong = 0;
    for (int32_t name = 0; name < COUNT_OF(sweep.wrong); name++)
        wrong += sweep.wrong[name];
    ck_assert_msg(!wrong, "%lu of %lu cases differ", wrong, sweep.compared);
    ck_assert_uint_gt(sweep.compared, sweep.only ? 0 : 40000 * rounds);
    if (getenv("SWEEP_ROUNDS"))
        printf("%lu cases agree\n", sweep.compared);
    executor_close(sweep.executor);
}

TEST(long_double_functions_agree_with_the_hosts_to_17_digits)
{
    compile_guest(ISA_X86_64, "guests/long_double.c", "-lm");
    struct executor *executor = open_guest(ISA_X86_64);
    struct batch batch;
    do
        executor_skip(executor, UINT32_MAX, &batch);
    while (serve_guest(ISA_X86_64, executor, &batch));
    shell_ok("./guest | diff - out >&2");
    executor_close(executor);
}
