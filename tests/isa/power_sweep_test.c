// Every POWER instruction that computes something, against qemu-user: any registers and addressing form,
// awkward operands, every mode, and all of the state afterwards. SWEEP_SEED and SWEEP_ROUNDS give other and
// longer runs, and SWEEP_NAMES narrows one to the instructions that match its patterns.
#include "tests/isa/guest.h"
#include "tests/isa/power_oracle.h"
#include "tests/support/test.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VARIANTS = 8,
    BATCH = 16 * VARIANTS,
    MAX_OPCODES = 1536,
    FIRST_SLOT = 4096, // from CODE. Slot 0 is a no-op, and each has an instruction and a return
    SLOT_SIZE = 16,
    DATA_END = DATA + DATA_SIZE,
};

static const struct opcode *opcodes[MAX_OPCODES];
static uint64_t encodings[MAX_OPCODES][VARIANTS];
static struct sweep_case cases[BATCH];
static struct executor *executor;
static struct executor_context *context;

static int64_t setting(const char *name, int64_t otherwise)
{
    return getenv(name) ? strtol(getenv(name), NULL, 0) : otherwise;
}

static bool is_swept(const struct opcode *opcode, enum isa isa)
{
    if (getenv("SWEEP_NAMES") && !power_is_named(opcode, getenv("SWEEP_NAMES")))
        return false;
    return opcode->instruction_class != CLASS_BRANCH && opcode->instruction_class != CLASS_SYSTEM &&
           opcode->instruction_class != CLASS_NOP && opcode->action < REFUSE_DECIMAL &&
           !power_is_named(opcode, "t[wd] t[wd]i m[ft]spr mftb sync dcb[ft]* icbi") &&
           !(isa == ISA_POWER_LITTLE && power_is_named(opcode, "lmw stmw lsw? stsw?"));
}

static uint64_t slot_address(size_t index, size_t variant)
{
    return CODE + FIRST_SLOT + SLOT_SIZE * (1 + index * VARIANTS + variant);
}

static bool is_relative_access(const struct opcode *opcode, uint64_t encoding)
{
    return opcode->instruction_class == CLASS_MEMORY && field(encoding >> 32, 11, 11);
}

static size_t write_program(enum isa isa)
{
    size_t count = 0;
    for (const struct opcode_table *table = power_opcode_tables; table->rows; table++)
        for (const struct opcode *opcode = table->rows; opcode->name; opcode++)
            if (is_swept(opcode, isa))
                opcodes[count++] = opcode;
    char *source;
    size_t size;
    FILE *text = open_memstream(&source, &size);
    fprintf(text, "BATCH=%d; FIRST_SLOT=%d\n.include \"%s/tests/isa/guests/sweep_power.s\"\nblr\n", BATCH,
            FIRST_SLOT, SOURCE_DIR);
    for (size_t slot = 0; slot < count * VARIANTS; slot++) {
        const struct opcode *opcode = opcodes[slot / VARIANTS];
        uint64_t encoding = random_encoding(opcode);
        if (is_relative_access(opcode, encoding)) {
            uint64_t distance = DATA_END - WINDOW_SIZE + 16 * (lrand48() % 7) - slot_address(0, slot);
            encoding = with_field(encoding >> 32, 14, 31, distance >> 16) << 32 |
                       (uint32_t)with_field(encoding, 16, 31, distance);
        }
        encodings[slot / VARIANTS][slot % VARIANTS] = encoding;
        fprintf(text, ".balign %d\n", SLOT_SIZE);
        if (encoding >> 32)
            fprintf(text, ".long %#" PRIx64 "\n", encoding >> 32);
        fprintf(text, ".long %#x; blr\n", (uint32_t)encoding);
    }
    fclose(text);
    executor = open_assembly(isa, source);
    context = executor_context_create(executor);
    free(source);
    return count;
}

// Sets the registers that form the address.
static void aim_at(struct sweep_case *one, uint64_t address)
{
    const struct power_operands *operands = &one->operands;
    uint64_t *gpr = one->before.gpr;
    if (operands->base != NO_GPR)
        gpr[operands->base] =
            address - operands->displacement - (operands->index == NO_GPR ? 0 : gpr[operands->index]);
    else if (operands->index != NO_GPR)
        gpr[operands->index] = address;
}

static struct batch run_ours(struct sweep_case *one)
{
    struct batch batch;
    executor_context_load(executor, context);
    load_state(executor, &one->before);
    executor_run(executor, 1, PRIVILEGE_USER, &batch);
    executor_commit(executor, 0);
    one->ours = one->before;
    save_state(executor, &one->ours);
    return batch;
}

// The access lies across two pages, or anywhere in the window, or against the end of the mapping. From one
// byte further on it must fault, and change nothing.
static void place_access(struct sweep_case *one)
{
    uint32_t alignment =
        strstr(one->opcode->operands, "atomic") || power_is_named(one->opcode, "*lq *stq") ? 16 : 1;
    bool is_large = power_is_named(one->opcode, "dcbz lmw stmw");
    bool relative = is_relative_access(one->opcode, one->encoding);
    bool at_end = is_large || relative || lrand48() % 4;
    one->before.window = at_end ? DATA_END - WINDOW_SIZE : DATA + MEMORY_GRAIN - WINDOW_SIZE / 2;
    if (power_is_named(one->opcode, "*xvl *xvll") && lrand48() % 8)
        one->before.gpr[field_rb(one->encoding)] = (uint64_t)(lrand48() % 18) << 56 | lrand48();
    aim_at(one, one->before.window + (is_large ? 0 : (32 + lrand48() % 48) & -alignment));
    if (!at_end || relative || lrand48() % 2)
        return;
    uint32_t size = run_ours(one).records[0].data_size;
    if (size > 1 && alignment == 1 && !power_is_named(one->opcode, "dcbz lv* stv*")) {
        aim_at(one, DATA_END - size + 1);
        struct batch batch = run_ours(one);
        ck_assert_msg(batch.stop == STOP_FAULT && batch.fault.signal == SIGSEGV &&
                          batch.fault.address == DATA_END &&
                          !memcmp(&one->ours, &one->before, sizeof(one->ours)),
                      "%s does not fault cleanly", one->opcode->name);
    }
    aim_at(one, DATA_END - size);
}

static void make_case(struct sweep_case *one, size_t index, size_t variant)
{
    struct power_instruction instruction = {.common.record.address = slot_address(index, variant)};
    if (one != cases && one[-1].encoding == encodings[index][variant])
        instruction.operands = one[-1].operands;
    else
        power_decode(encodings[index][variant], &instruction);
    one->opcode = opcodes[index];
    one->encoding = encodings[index][variant];
    one->operands = instruction.operands;
    random_state(one->opcode, &one->before);
    one->before.fpscr |= one->before.fpscr & STATUS_INVALID ? STATUS_VX : 0;
    one->before.pc = slot_address(index, variant);
    one->before.window = DATA;
    if (one->opcode->instruction_class == CLASS_MEMORY)
        place_access(one);
    struct batch batch = run_ours(one);
    if (batch.stop != STOP_LIMIT)
        ck_abort_msg("%s %" PRIx64 ": stop %d, signal %d", one->opcode->name, one->encoding, batch.stop,
                     batch.fault.signal);
    // qemu-user always traps on an enabled exception.
    if (one->ours.fpscr & STATUS_FEX) {
        one->before.pc = CODE + FIRST_SLOT;
        one->ours = one->before;
    }
}

static void swap_doublewords(struct power_state *state)
{
    for (size_t index = 0; index < offsetof(struct power_state, memory) / sizeof(uint64_t); index++)
        ((uint64_t *)state)[index] = __builtin_bswap64(((uint64_t *)state)[index]);
}

static void run_theirs(enum isa isa, FILE *to, FILE *from)
{
    for (struct sweep_case *one = cases; one < cases + BATCH; one++) {
        one->theirs = one->before;
        if (isa == ISA_POWER_BIG)
            swap_doublewords(&one->theirs);
        fwrite(&one->theirs, sizeof(one->theirs), 1, to);
    }
    fflush(to);
    for (struct sweep_case *one = cases; one < cases + BATCH; one++) {
        if (fread(&one->theirs, sizeof(one->theirs), 1, from) != 1)
            ck_abort_msg("qemu-user died in %s", one->opcode->name);
        if (isa == ISA_POWER_BIG)
            swap_doublewords(&one->theirs);
    }
}

static void print_difference(enum isa isa, const struct sweep_case *one, size_t count)
{
    static const char *const names[] = {"cr", "xer", "fpscr", "vscr", "pc", "window"};
    char text[80];
    uint8_t bytes[8];
    memory_read(executor_memory(executor), one->before.pc, bytes, sizeof(bytes));
    disassemble(isa, one->before.pc, bytes, sizeof(bytes), text, sizeof(text));
    fprintf(stderr, "%s (%zu cases): fpscr %" PRIx64, text, count, one->before.fpscr);
    struct operand list[MAX_OPERANDS];
    for (size_t index = 0, end = power_read_operands(one->opcode, one->encoding, list); index < end;
         index++) {
        uint32_t number = list[index].number;
        if (!list[index].is_target && number >= POWER_VSR && number < POWER_CR)
            fprintf(stderr, " %016" PRIx64 ":%016" PRIx64, one->before.vsr[number - POWER_VSR][0],
                    one->before.vsr[number - POWER_VSR][1]);
        else if (!list[index].is_target && list[index].kind == OPERAND_GPR)
            fprintf(stderr, " %" PRIx64, one->before.gpr[number - POWER_GPR]);
    }
    const uint64_t *ours = (const uint64_t *)&one->ours;
    const uint64_t *theirs = (const uint64_t *)&one->theirs;
    for (size_t at = 0; at < sizeof(one->ours) / sizeof(uint64_t); at++) {
        if (ours[at] == theirs[at])
            continue;
        if (at < 160)
            fprintf(stderr, at < 128 ? "; vs%zu.%zu" : "; r%zu", at < 128 ? at / 2 : at - 128, at % 2);
        else
            fprintf(stderr, "; %s", at < 166 ? names[at - 160] : "memory");
        fprintf(stderr, " is %" PRIx64 ", not %" PRIx64, ours[at], theirs[at]);
    }
    fputc('\n', stderr);
}

static bool batch_agrees(enum isa isa)
{
    const struct sweep_case *first = NULL;
    size_t count = 0;
    for (struct sweep_case *one = cases; one < cases + BATCH; one++) {
        if (!memcmp(&one->ours, &one->theirs, sizeof(one->ours)))
            continue;
        excuse_oracle(one);
        if (memcmp(&one->ours, &one->theirs, sizeof(one->ours)) != 0 && count++ == 0)
            first = one;
    }
    if (first)
        print_difference(isa, first, count);
    return !first;
}

static size_t count_wrong_instructions(enum isa isa)
{
    size_t count = write_program(isa);
    shell_ok("rm -f states; mkfifo states && powerpc64le-linux-gnu-ld %s -Ttext=%#x code.o -o oracle",
             isa == ISA_POWER_BIG ? "-EB -m elf64ppc" : "", CODE);
    // NOLINTNEXTLINE(cert-env33-c)
    FILE *from = popen(isa == ISA_POWER_BIG ? "qemu-ppc64 -cpu power10 ./oracle <states"
                                            : "qemu-ppc64le -cpu power10 ./oracle <states",
                       "r");
    FILE *to = fopen("states", "w");
    size_t wrong = 0;
    for (size_t index = 0; index < count; index++) {
        for (size_t number = 0; number < BATCH; number++)
            make_case(&cases[number], index, number / (BATCH / VARIANTS));
        run_theirs(isa, to, from);
        wrong += !batch_agrees(isa);
    }
    fclose(to);
    ck_assert_int_eq(pclose(from), 0);
    ck_assert_uint_gt(count, getenv("SWEEP_NAMES") ? 0 : 1000);
    executor_context_destroy(context);
    executor_close(executor);
    return wrong;
}

TEST_EACH(every_instruction_that_runs_gives_qemus_result, 2)
{
    srand48(2 * setting("SWEEP_SEED", 1) + _i);
    size_t wrong = 0;
    for (int64_t round = setting("SWEEP_ROUNDS", 1); round > 0; round--)
        wrong += count_wrong_instructions(_i ? ISA_POWER_BIG : ISA_POWER_LITTLE);
    ck_assert_uint_eq(wrong, 0);
}
