// Translates a block, in place of Unicorn's own loop: it puts in the calls of our hooks and of our own
// instructions, and keeps hidden instructions from Unicorn. A code hook of any release would cost many times
// as much: for each instruction it stores the PC, works out x86's flags, reloads every register and tests for
// a stop, and leaves us to look the instruction up.
#include "isa/unicorn/translation.h"

#ifdef TARGET_X86_64
#include "isa/unicorn/x86_translate.h"
#endif

void prepare_translation(struct executor *executor)
{
    static const uint8_t reserved[] = {SCRATCH_REGISTER, ADDRESS_REGISTER,  NEXT_STORE_REGISTER,
                                       VALUE_REGISTER,   EXECUTOR_REGISTER, RECORDS_REGISTER};
    static const TCGOpcode accesses[] = {INDEX_op_qemu_ld_i32, INDEX_op_qemu_ld_i64, INDEX_op_qemu_st_i32,
                                         INDEX_op_qemu_st_i64};
    TCGContext *tcg = executor->unicorn->tcg_ctx;
    for (size_t index = 0; index < ARRAY_SIZE(reserved); index++)
        tcg_regset_set_reg(tcg->reserved_regs, reserved[index]);
    // Unicorn would store every register first. A fault does not need them, as it takes us back to a
    // checkpoint.
    for (size_t index = 0; index < ARRAY_SIZE(accesses); index++)
        tcg->tcg_op_defs[accesses[index]].flags &= ~(TCG_OPF_CALL_CLOBBER | TCG_OPF_SIDE_EFFECTS);
    // We stop by jumping out, so the test after each load and store is not needed.
    executor->unicorn->no_exit_request = true;
}

// The code generator goes through all its variables several times for each block. Many are for
// extensions that it never sees, POWER's SPE and x86's MPX, so any other can stand in for them.
WRAPPER(TCGTemp *, tcg_global_mem_new_internal, TCGContext *tcg, TCGType type, TCGv_ptr base, intptr_t offset,
        const char *name)
{
#ifdef TARGET_X86_64
    const struct state_span unused = STATE_SPAN(bnd_regs, bndcs_regs);
#else
    const struct state_span unused = STATE_SPAN(gprh, lr);
#endif
    bool is_unused = offset >= unused.offset && offset < unused.offset + unused.size;
    return is_unused ? &tcg->temps[tcg->nb_globals - 1]
                     : tcg_global_mem_new_internal(tcg, type, base, offset, name);
}

static struct host_op *new_call(const struct translation *translation, host_op_emitter *emitter,
                                const void *function, void *data)
{
    struct host_op *op = new_host_op(translation, sizeof(*op), emitter);
    op->function = function;
    op->data = data;
    return op;
}

static struct instruction *keep_instruction(struct executor *executor, const struct instruction *instruction)
{
    struct code_space *space = &executor->code_space;
    size_t size = executor->architecture->instruction_size;
    return memcpy(allocate_beside_code(space, &space->instructions, size), instruction, size);
}

// The accesses that Unicorn translates are given their rule as they are taken over.
static bool is_special(const struct executor *executor, const struct instruction *instruction)
{
    return instruction->action != ACTION_NONE ||
           (instruction->execute && instruction->access_rule != ACCESS_SPAN) ||
           instruction->record.address == executor->breakpoint;
}

static uint32_t changeability(struct translation *translation, const struct record *record)
{
    const struct memory *memory = &translation->executor->memory;
    uint64_t last_page = page_of(record->next - 1);
    if (last_page != translation->page) {
        translation->page = last_page;
        translation->changeability = memory_changeability(memory, last_page);
    }
    if (page_of(record->address) == last_page)
        return translation->changeability;
    return translation->changeability | memory_changeability(memory, record->address);
}

// Code that a store could change needs a hook to notice that it has.
static bool can_join_basic_block(const struct translation *translation, uint32_t changes)
{
    if (translation->block->kind == BLOCK_STEPWISE || (changes & CHANGED_BY_STORES))
        return false;
    return !changes || (translation->checked && !(translation->record->decoded.traits & IS_STORE));
}

static void check_instruction(struct executor *executor, const struct instruction *instruction)
{
    memory_check_code(&executor->memory, instruction->record.address, instruction->record.decoded.length);
}

static void check_basic_block(struct executor *executor, const struct basic_block *basic_block)
{
    memory_check_code(&executor->memory, basic_block->address, basic_block->size);
}

static size_t basic_block_size(size_t count)
{
    return sizeof(struct basic_block) + count * sizeof(struct record);
}

static void start_basic_block(struct translation *translation, uint64_t address, uint32_t pending_flags,
                              bool checked)
{
    struct code_space *space = &translation->executor->code_space;
    struct basic_block *basic_block =
        reserve_beside_code(space, &space->basic_blocks, basic_block_size(MAX_BASIC_BLOCK));
    *basic_block = (struct basic_block){.address = address, .pending_flags = pending_flags};
    translation->basic_block = basic_block;
    translation->checked = checked;
    if (checked)
        add_host_call(translation, new_call(translation, emit_call_op, check_basic_block, basic_block), 0);
    translation->hook = new_call(translation, emit_hook_op, NULL, basic_block);
    // A block starts with nothing in the host's registers, and a call takes longer to translate.
    if (address == translation->block->address)
        add_host_op(translation, translation->hook, NULL);
    else
        add_host_call(translation, translation->hook, READS_REGISTERS);
}

static void finish_basic_block(struct translation *translation)
{
    struct code_space *space = &translation->executor->code_space;
    struct basic_block *basic_block = translation->basic_block;
    if (!basic_block)
        return;
    basic_block->size = translation->record->next - basic_block->address;
    allocate_beside_code(space, &space->basic_blocks, basic_block_size(basic_block->count));
    translation->hook->function = hook_before_basic_block(basic_block->count);
    translation->basic_block = NULL;
}

static void announce(struct translation *translation, const struct instruction *instruction,
                     uint32_t pending_flags)
{
    bool special = is_special(translation->executor, instruction);
    uint32_t changes = changeability(translation, &instruction->record);
    if (translation->basic_block && (special || !can_join_basic_block(translation, changes)))
        finish_basic_block(translation);
    translation->position = translation->basic_block ? translation->basic_block->count : 0;
    if (special) {
        struct instruction *kept = keep_instruction(translation->executor, instruction);
        kept->pending_flags = pending_flags;
        kept->record.decoded.traits |= IS_VARIABLE;
        translation->record = NULL;
        if (changes & CHANGED_UNSEEN)
            add_host_call(translation, new_call(translation, emit_call_op, check_instruction, kept), 0);
        add_host_call(translation,
                      new_call(translation, emit_special_hook_op, before_special_instruction, kept),
                      WRITES_REGISTERS);
        return;
    }
    if (!translation->basic_block)
        start_basic_block(translation, instruction->record.address, pending_flags, changes & CHANGED_UNSEEN);
    translation->record = &translation->basic_block->records[translation->basic_block->count++];
    *translation->record = instruction->record;
}

static void pass_over(struct translation *translation, DisasContextBase *block,
                      const struct instruction *instruction)
{
    if (instruction->execute && !translate_own_instruction(translation, block, instruction)) {
        let_record_vary(translation);
        add_host_call(translation,
                      new_call(translation, emit_call_op, instruction->execute,
                               keep_instruction(translation->executor, instruction)),
                      instruction->touches);
    }
    block->pc_next = instruction->record.next;
    if (instruction->action == ACTION_ILLEGAL || instruction->action == ACTION_UNFETCHABLE)
        block->is_jmp = DISAS_TOO_MANY;
}

// Unicorn has read an x86 instruction as being of another length than our decoder did.
static void after_misread_instruction(struct executor *executor)
{
    handle_exception(executor, EXCEPTION_UNKNOWN_INSTRUCTION);
}

static void translate_instruction(struct translation *translation, const TranslatorOps *steps,
                                  DisasContextBase *block, CPUState *cpu)
{
    const struct instruction *instruction = instruction_at(translation->executor, block->pc_next);
#ifdef TARGET_X86_64
    // Our code may read and change the flags.
    if ((instruction->hidden && instruction->action != ACTION_NONE) || (instruction->touches & USES_FLAGS))
        x86_release_cc_op(block);
    announce(translation, instruction, x86_pending_cc_op(block));
#else
    announce(translation, instruction, 0);
#endif
    if (instruction->hidden || instruction->execute) {
        pass_over(translation, block, instruction);
        return;
    }
    TCGOp *before = tcg_last_op(translation->tcg);
    steps->translate_insn(block, cpu);
    take_over_accesses(translation, instruction, before);
    if (block->pc_next != instruction->record.next)
        add_host_call(translation, new_call(translation, emit_call_op, after_misread_instruction, NULL),
                      WRITES_REGISTERS);
}

void translator_loop(const TranslatorOps *ops, DisasContextBase *db, CPUState *cpu, TranslationBlock *tb,
                     int max_insns)
{
    struct translation *translation = running_executor->translation;
    *db = (DisasContextBase){.tb = tb, .pc_first = tb->pc, .pc_next = tb->pc, .max_insns = max_insns};
    ops->init_disas_context(db, cpu);
    ops->insn_start(db, cpu); // the code generator wants one, though we never ask it where an instruction is
    do {
        db->num_insns++;
        translate_instruction(translation, ops, db, cpu);
    } while (db->is_jmp == DISAS_NEXT && db->num_insns < db->max_insns && !tcg_op_buf_full(translation->tcg));
    finish_basic_block(translation);
    if (db->is_jmp == DISAS_NEXT)
        db->is_jmp = DISAS_TOO_MANY;
#ifdef TARGET_X86_64
    if (db->is_jmp == DISAS_TOO_MANY)
        x86_release_cc_op(db); // now, so that the jump comes straight after its address
#endif
    ops->tb_stop(db, cpu);
    translation->block->size = db->pc_next - db->pc_first;
}

// Gives the end of the host code, or NULL if that is more than Unicorn can write for one block.
static const uint8_t *generate_code(struct executor *executor, struct block *block, int32_t instructions)
{
    TCGContext *tcg = executor->unicorn->tcg_ctx;
    struct translation translation = {.executor = executor, .tcg = tcg, .block = block, .page = 1};
    struct detours detours;
    detours.count = 0;
    detours.logs = block->kind == BLOCK_HOT_LOGGING;
    translation.detours = block->kind == BLOCK_HOT || detours.logs ? &detours : NULL;
    TranslationBlock unicorns = {.tc.ptr = executor->code_space.code};
    cpu_get_tb_cpu_state(executor->cpu, &unicorns.pc, &unicorns.cs_base, &unicorns.flags);
    unicorns.pc = block->address;
    tcg_func_start(tcg);
    tcg->cpu = executor->unicorn->cpu;
    executor->translation = &translation;
    gen_intermediate_code(tcg->cpu, &unicorns, instructions);
    executor->translation = NULL;
    int32_t size = tcg_gen_code(tcg, &unicorns);
    if (size < 0)
        return NULL;
    struct code code = {executor->code_space.code + size};
    for (struct host_op *op = translation.cold_ops; op; op = op->next_cold)
        op->emit_cold(&code, op);
    emit_detours(&code, &detours);
    return code.next;
}

struct block *translate_block(struct executor *executor, uint64_t address, enum block_kind kind)
{
    struct code_space *space = &executor->code_space;
    struct block *block = allocate_beside_code(space, &space->blocks, sizeof(*block));
    const uint8_t *end = NULL;
    executor->code_version = 0;
    recall_registers(executor);
    // The copy that code is compared with must agree with what is about to be fetched. A block stays within
    // two pages.
    memory_check_code(&executor->memory, page_of(address), 2 * (size_t)MEMORY_GRAIN);
    for (int32_t instructions = MAX_BASIC_BLOCK; !end; instructions /= 2) {
        *block = (struct block){.address = address, .code = space->code, .kind = kind};
        end = generate_code(executor, block, instructions);
    }
    memory_mark_code(&executor->memory, address, block->size);
    add_block(space, block, end);
    return block;
}
