// Translates a block, in place of Unicorn's own loop: it puts in the calls of our hooks and of our own
// instructions, and keeps hidden instructions from Unicorn. A code hook of any release would cost many times
// as much: for each instruction it stores the PC, works out x86's flags, reloads every register and tests for
// a stop, and leaves us to look the instruction up.
#include "isa/unicorn/translation.h"

#include <exec/translator.h>

#ifdef TARGET_X86_64
#include "isa/unicorn/x86_translate.h"
#endif

enum {
    MAX_BLOCK_SIZE = MEMORY_GRAIN / 2,
    MAX_ARGUMENTS = 3,
    CALL_CHANGES_REGISTERS = 0,
};

// We keep the position in QEMU's budget of instructions, for which Unicorn has no use.
#define POSITION_OFFSET                                                                                      \
    ((intptr_t)offsetof(ArchCPU, parent_obj.icount_budget) - (intptr_t)offsetof(ArchCPU, env))

// The block being translated.
static __thread struct {
    TCGContext *tcg;
    bool stepwise;
    // The stretch that the next instruction may join, if `count` is not 0.
    struct record records[MAX_STRETCH];
    uint32_t count;
    uint32_t pending_flags;
    TCGOp *hook_argument; // which becomes its address
    bool checked;         // it is compared with memory each time that it is run
    uint32_t position;
    uint64_t page;          // the latest, or 1
    uint32_t changeability; // of that page
} current;

// Unicorn has read an x86 instruction as being of another length than our decoder did.
static void after_misread_instruction(void)
{
    handle_exception(running_executor, EXCEPTION_UNKNOWN_INSTRUCTION);
}

void FOR_TARGET(prepare_translation)(struct executor *executor)
{
    TCGContext *tcg = executor->unicorn->tcg_ctx;
    // As one of the translator's variables, the position is stored only before something that could fault.
    executor->position_variable = tcg_global_mem_new_i64(tcg, tcg->cpu_env, POSITION_OFFSET, "position");
    executor->position = (uint64_t *)&executor->unicorn->cpu->icount_budget;
    // We stop by jumping out, so the test after each load and store is not needed.
    executor->unicorn->no_exit_request = true;
}

// Unlike tcg_gen_callN, this takes a function that has not been registered. `result` may be NULL.
static void emit_call(void *function, uint32_t flags, TCGv_i64 result, const TCGv_i64 *arguments,
                      uint32_t count)
{
    TCGOp *call = tcg_emit_op(current.tcg, INDEX_op_call);
    TCGArg *next = call->args;
    if (result)
        *next++ = tcgv_i64_arg(current.tcg, result);
    for (uint32_t index = 0; index < count; index++)
        *next++ = tcgv_i64_arg(current.tcg, arguments[index]);
    *next++ = (uintptr_t)function;
    *next = flags;
    TCGOP_CALLO(call) = result != NULL;
    TCGOP_CALLI(call) = count;
}

static void emit_call_with_constants(void *function, uint32_t flags, const uint64_t *values, uint32_t count)
{
    TCGv_i64 arguments[MAX_ARGUMENTS];
    for (uint32_t index = 0; index < count; index++)
        arguments[index] = tcg_const_i64(current.tcg, (int64_t)values[index]);
    emit_call(function, flags, NULL, arguments, count);
    for (uint32_t index = 0; index < count; index++)
        tcg_temp_free_i64(current.tcg, arguments[index]);
}

void FOR_TARGET(emit_access)(void *helper, TCGv_i64 address, TCGv_i64 value, bool store)
{
    TCGv_i64 position = tcg_const_i64(current.tcg, current.position);
    emit_call(helper, TCG_CALL_NO_RWG, store ? NULL : value, (TCGv_i64[]){position, address, value},
              store ? 3 : 2);
    tcg_temp_free_i64(current.tcg, position);
}

static void emit_own_instruction(struct executor *executor, const struct instruction *instruction)
{
    uint32_t flags = TCG_CALL_NO_RWG;
    if (instruction->touches & (WRITES_REGISTERS | USES_FLAGS))
        flags = CALL_CHANGES_REGISTERS;
    else if (instruction->touches & READS_REGISTERS)
        flags = TCG_CALL_NO_WG;
    else
        tcg_gen_st_i64(current.tcg, executor->position_variable, current.tcg->cpu_env, POSITION_OFFSET);
    emit_call_with_constants(instruction->execute, flags,
                             (uint64_t[]){(uintptr_t)executor, (uintptr_t)instruction}, 2);
}

static bool is_special(const struct executor *executor, const struct instruction *instruction)
{
    return instruction->action != ACTION_NONE || instruction->access_rule != ACCESS_SPAN ||
           instruction->record.address == executor->breakpoint;
}

static uint32_t changeability(const struct executor *executor, const struct record *record)
{
    uint64_t last_page = page_of(record->next - 1);
    if (last_page != current.page) {
        current.page = last_page;
        current.changeability = memory_changeability(&executor->memory, last_page);
    }
    if (page_of(record->address) == last_page)
        return current.changeability;
    return current.changeability | memory_changeability(&executor->memory, record->address);
}

// Code that a store could change needs a hook to notice that it has.
static bool can_join_stretch(uint32_t changes)
{
    if (current.count == MAX_STRETCH || current.stepwise || (changes & CHANGED_BY_STORES))
        return false;
    return !changes || (current.checked && !(current.records[current.count - 1].decoded.traits & IS_STORE));
}

static void check_instruction(const struct record *record)
{
    memory_check_code(&running_executor->memory, record->address, record->next - record->address);
}

static void check_stretch(const struct stretch *stretch)
{
    uint64_t address = stretch->records[0].address;
    memory_check_code(&running_executor->memory, address,
                      stretch->records[stretch->count - 1].next - address);
}

static void start_stretch(uint32_t pending_flags, bool checked)
{
    current.pending_flags = pending_flags;
    current.checked = checked;
    TCGv_i64 argument = tcg_const_i64(current.tcg, 0);
    current.hook_argument = tcg_last_op(current.tcg);
    if (checked)
        emit_call(check_stretch, TCG_CALL_NO_RWG, NULL, &argument, 1);
    emit_call(before_stretch, TCG_CALL_NO_WG, NULL, &argument, 1);
    tcg_temp_free_i64(current.tcg, argument);
}

static void finish_stretch(struct executor *executor)
{
    if (!current.count)
        return;
    size_t size = current.count * sizeof(struct record);
    struct stretch *stretch = allocate_beside_code(&executor->code_space, sizeof(*stretch) + size);
    *stretch = (struct stretch){.count = current.count, .pending_flags = current.pending_flags};
    memcpy(stretch->records, current.records, size);
    tcg_set_insn_param(current.hook_argument, 1, (uintptr_t)stretch);
    current.count = 0;
}

static void announce(struct executor *executor, const struct instruction *instruction, uint32_t pending_flags)
{
    bool special = is_special(executor, instruction);
    uint32_t changes = changeability(executor, &instruction->record);
    bool ends_stretch = current.count && (special || !can_join_stretch(changes));
    // Most instructions are needed no longer, but they must not be overwritten yet.
    if (special || instruction->execute || ends_stretch)
        allocate_beside_code(&executor->code_space, executor->architecture->instruction_size);
    if (ends_stretch)
        finish_stretch(executor);
    current.position = current.count;
    tcg_gen_movi_i64(current.tcg, executor->position_variable, current.position);
    if (special) {
        if (changes & CHANGED_UNSEEN)
            emit_call_with_constants(check_instruction, TCG_CALL_NO_RWG,
                                     (uint64_t[]){(uintptr_t)&instruction->record}, 1);
        emit_call_with_constants(before_special_instruction, CALL_CHANGES_REGISTERS,
                                 (uint64_t[]){(uintptr_t)instruction, pending_flags}, 2);
        return;
    }
    if (!current.count)
        start_stretch(pending_flags, changes & CHANGED_UNSEEN);
    current.records[current.count++] = instruction->record;
}

static void pass_over(struct executor *executor, DisasContextBase *block,
                      const struct instruction *instruction)
{
    if (instruction->execute)
        emit_own_instruction(executor, instruction);
    block->pc_next = instruction->record.next;
    if (instruction->action == ACTION_ILLEGAL || instruction->action == ACTION_UNFETCHABLE ||
        block->pc_next - block->pc_first > MAX_BLOCK_SIZE)
        block->is_jmp = DISAS_TOO_MANY;
}

static void translate_instruction(const TranslatorOps *steps, DisasContextBase *block, CPUState *cpu)
{
    struct executor *executor = running_executor;
    const struct instruction *instruction = instruction_at(executor, block->pc_next);
    steps->insn_start(block, cpu);
#ifdef TARGET_X86_64
    // Our code may read and change the flags.
    if ((instruction->hidden && instruction->action != ACTION_NONE) || (instruction->touches & USES_FLAGS))
        x86_release_cc_op(block);
    announce(executor, instruction, x86_pending_cc_op(block));
#else
    announce(executor, instruction, 0);
#endif
    if (instruction->hidden || instruction->execute) {
        pass_over(executor, block, instruction);
        return;
    }
    executor->translating = instruction;
    steps->translate_insn(block, cpu);
    if (block->pc_next != instruction->record.next)
        emit_call(after_misread_instruction, CALL_CHANGES_REGISTERS, NULL, NULL, 0);
}

void translator_loop(const TranslatorOps *ops, DisasContextBase *db, CPUState *cpu, TranslationBlock *tb,
                     int max_insns)
{
    *db = (DisasContextBase){.tb = tb, .pc_first = tb->pc, .pc_next = tb->pc, .max_insns = max_insns};
    recall_registers(running_executor);
    current.tcg = cpu->uc->tcg_ctx;
    current.stepwise = max_insns <= STEPWISE_BLOCK_LIMIT;
    current.page = 1;
    // The copy that code is compared with must agree with what is about to be fetched. A block stays within
    // two pages.
    memory_check_code(&running_executor->memory, page_of(tb->pc), 2 * (size_t)MEMORY_GRAIN);
    ops->init_disas_context(db, cpu);
    do {
        db->num_insns++;
        translate_instruction(ops, db, cpu);
    } while (db->is_jmp == DISAS_NEXT && db->num_insns < db->max_insns && !tcg_op_buf_full(current.tcg));
    finish_stretch(running_executor);
    if (db->is_jmp == DISAS_NEXT)
        db->is_jmp = DISAS_TOO_MANY;
    ops->tb_stop(db, cpu);
    tb->size = db->pc_next - db->pc_first;
    tb->icount = db->num_insns;
}
