// Opens Unicorn, and goes from block to block in place of its own loop.
#include "isa/unicorn/translation.h"

// Neither target raises these itself.
#define EXCEPTION_LEAVE EXCP_YIELD
#define EXCEPTION_GO_STEPWISE EXCP_DEBUG

// In batches of a skip that start with a block. Skips of the two kinds may take turns.
enum {
    HOT_AFTER = 4,
    HOT_OTHERWISE_AFTER = 250,
};

// Unicorn's prologue jumps to its second argument, and leaves the last two for that.
typedef uintptr_t prologue(void *cpu, const void *thunk, struct executor *executor, const void *code);

static int32_t open_unicorn(struct executor *executor)
{
#ifdef TARGET_X86_64
    uc_err error = uc_open(UC_ARCH_X86, UC_MODE_64, &executor->unicorn);
#else
    // This is the only 64-bit mode that Unicorn opens. The MSR chooses the byte order.
    uc_err error = uc_open(UC_ARCH_PPC, UC_MODE_PPC64 | UC_MODE_BIG_ENDIAN, &executor->unicorn);
#endif
    uc_engine *unicorn = executor->unicorn;
    // Unicorn takes a little of the space for itself. With a list of exits that is empty, address 0 is not
    // taken for the end of the program. Setting the list also makes the processor.
    if (error || uc_ctl_set_tcg_buffer_size(unicorn, (uint32_t)(SEGMENT_COUNT + 1) * SEGMENT_SIZE) ||
        uc_ctl_exits_enable(unicorn) || uc_ctl_set_exits(unicorn, NULL, (size_t)0))
        return -ENOMEM;
    const TCGContext *tcg = unicorn->tcg_ctx;
    executor->cpu = unicorn->cpu->env_ptr;
    prepare_translation(executor);
    code_space_open(&executor->code_space, QEMU_ALIGN_PTR_UP((uint8_t *)tcg->code_gen_buffer, MEMORY_GRAIN),
                    tcg->tb_ret_addr, tcg->code_gen_epilogue);
    return 0;
}

static void close_unicorn(struct executor *executor)
{
    // Unicorn 2.1.1 empties this array but does not free it, which the sanitized tests would report.
    GArray *leaked = executor->unicorn->unmapped_regions;
    uc_close(executor->unicorn);
    free(leaked);
}

// Finds or makes the block, and sees to it that `jump`, or else an indirect one, will go straight there.
static const uint8_t *find_code(struct executor *executor, uint64_t address, bool stepwise, struct jump *jump)
{
    struct code_space *space = &executor->code_space;
    struct block *block = find_block(space, address, stepwise);
    if (!block) {
        if (code_space_make_room(space))
            jump = NULL;
        block = translate_block(executor, address, stepwise ? BLOCK_STEPWISE : BLOCK_PLAIN);
    }
    // If code has changed, the jump's own block may have been dropped.
    if (jump && !executor->code_changed)
        link_jump(jump, block);
    else if (!stepwise)
        cache_jump(space, block);
    return block->code;
}

// Where the batches of a skip start is a sample of where its time goes, and costs translated code nothing.
static void heat_block(struct executor *executor)
{
    struct code_space *space = &executor->code_space;
    struct block *block = find_block(space, executor->pc, false);
    enum block_kind kind = executor->line_log ? BLOCK_HOT_LOGGING : BLOCK_HOT;
    if (!block || block->kind == kind ||
        ++block->heat < (block->kind == BLOCK_PLAIN ? HOT_AFTER : HOT_OTHERWISE_AFTER))
        return;
    drop_block(space, block);
    code_space_make_room(space);
    translate_block(executor, executor->pc, kind);
}

_Noreturn static void run_blocks(struct executor *executor, bool stepwise)
{
    struct code_space *space = &executor->code_space;
    CPUArchState *cpu = executor->cpu;
    prologue *enter = (prologue *)executor->unicorn->tcg_ctx->code_gen_prologue;
    const struct cached_jump *cached = cached_jump(space, executor->pc);
    cpu->PROGRAM_COUNTER = executor->pc;
    if ((executor->hook_work == HOOK_COUNTS || executor->hook_work == HOOK_LOGS) && !executor->replaying &&
        !stepwise)
        heat_block(executor);
    const uint8_t *code = cached->address == executor->pc && !stepwise
                              ? cached->code
                              : find_code(executor, executor->pc, stepwise, NULL);
    for (;;) {
        uintptr_t offset = enter(cpu, space->start, executor, code);
        struct jump *jump = offset ? (struct jump *)(space->start + offset) : NULL;
        code = find_code(executor, jump ? jump->address : cpu->PROGRAM_COUNTER, false, jump);
    }
}

static void run(struct executor *executor)
{
    uc_engine *unicorn = executor->unicorn;
    CPUState *cpu = unicorn->cpu;
    unicorn->nested_level = 1;
    CPU_GET_CLASS(cpu)->cpu_exec_enter(cpu);
    // Each call of cpu_loop_exit, ours or Unicorn's, comes back here.
    if (!sigsetjmp(unicorn->jmp_bufs[0], false))
        run_blocks(executor, false);
    if (cpu->exception_index == EXCEPTION_GO_STEPWISE)
        run_blocks(executor, true);
    if (cpu->exception_index != EXCEPTION_LEAVE)
        handle_exception(executor, cpu->exception_index);
    CPU_GET_CLASS(cpu)->cpu_exec_exit(cpu);
    unicorn->nested_level = 0;
}

static void leave(struct executor *executor)
{
    executor->unicorn->cpu->exception_index = EXCEPTION_LEAVE;
    cpu_loop_exit(executor->unicorn->cpu);
}

static void go_stepwise(struct executor *executor)
{
    executor->unicorn->cpu->exception_index = EXCEPTION_GO_STEPWISE;
    cpu_loop_exit(executor->unicorn->cpu);
}

const struct translator FOR_TARGET(translator) = {
    .open = open_unicorn,
    .close = close_unicorn,
    .run = run,
    .leave = leave,
    .go_stepwise = go_stepwise,
};
