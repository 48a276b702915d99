// Opens, enters and leaves Unicorn. uc_emu_start and uc_emu_stop would add much to each short run.
#include "isa/unicorn/translation.h"

#include <exec/ram_addr.h>

// Neither target raises this itself.
#define EXCEPTION_LEAVE EXCP_YIELD

static void on_exception(UNUSED uc_engine *unicorn, uint32_t number, void *executor)
{
    handle_exception(executor, number);
}

static bool on_unknown_instruction(UNUSED uc_engine *unicorn, void *executor)
{
    handle_exception(executor, EXCEPTION_UNKNOWN_INSTRUCTION);
    return true;
}

static int32_t open_unicorn(struct executor *executor)
{
#ifdef TARGET_X86_64
    uc_err error = uc_open(UC_ARCH_X86, UC_MODE_64, &executor->unicorn);
#else
    // This is the only 64-bit mode that Unicorn opens. The MSR chooses the byte order.
    uc_err error = uc_open(UC_ARCH_PPC, UC_MODE_PPC64 | UC_MODE_BIG_ENDIAN, &executor->unicorn);
#endif
    uc_engine *unicorn = executor->unicorn;
    uc_hook hook;
    // Unicorn takes a little of the space for itself. With a list of exits that is empty, address 0 is not
    // taken for the end of the program.
    if (error || uc_ctl_set_tcg_buffer_size(unicorn, (uint32_t)(SEGMENT_COUNT + 1) * SEGMENT_SIZE) ||
        uc_ctl_exits_enable(unicorn) ||
        uc_hook_add(unicorn, &hook, UC_HOOK_INSN_INVALID, on_unknown_instruction, executor, 1, 0) ||
        uc_hook_add(unicorn, &hook, UC_HOOK_INTR, on_exception, executor, 1, 0))
        return -ENOMEM;
    executor->cpu = unicorn->cpu->env_ptr;
    FOR_TARGET(prepare_translation)(executor);
    executor->code_space.limit = SEGMENT_COUNT;
    FOR_TARGET(start_segment)(executor);
    return 0;
}

static void close_unicorn(struct executor *executor)
{
    // Unicorn 2.1.1 empties this array but does not free it, which the sanitized tests would report.
    GArray *leaked = executor->unicorn->unmapped_regions;
    uc_close(executor->unicorn);
    free(leaked);
}

static void run(struct executor *executor)
{
    uc_engine *unicorn = executor->unicorn;
    ((CPUArchState *)executor->cpu)->PROGRAM_COUNTER = executor->pc;
    unicorn->nested_level = 1;
    do
        unicorn->cpu->halted = false;
    while (cpu_exec(unicorn, unicorn->cpu) != EXCEPTION_LEAVE);
    unicorn->nested_level = 0;
}

static void leave(struct executor *executor)
{
    executor->unicorn->cpu->exception_index = EXCEPTION_LEAVE;
    cpu_loop_exit(executor->unicorn->cpu);
}

static void go_stepwise(struct executor *executor)
{
    ((CPUArchState *)executor->cpu)->PROGRAM_COUNTER = executor->pc;
    executor->unicorn->cpu->cflags_next_tb = STEPWISE_BLOCK_LIMIT;
    cpu_loop_exit(executor->unicorn->cpu);
}

static void drop_page(struct executor *executor, uint64_t address)
{
    uint64_t start = translation_address(address);
    tb_invalidate_phys_range(executor->unicorn, start, start + MEMORY_GRAIN);
}

const struct translator FOR_TARGET(translator) = {
    .open = open_unicorn,
    .close = close_unicorn,
    .run = run,
    .leave = leave,
    .go_stepwise = go_stepwise,
    .drop_page = drop_page,
    .start_segment = FOR_TARGET(start_segment),
};
