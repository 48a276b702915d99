// Puts calls of our hooks into what Unicorn 2.0.1 translates, and keeps hidden instructions from it. Its own
// code hook would cost many times as much: for each instruction it stores the PC, works out x86's flags,
// reloads every register and tests for a stop, and leaves us to look the instruction up.
#include "isa/unicorn/translation.h"

enum {
    BLOCK_IS_FULL = 1,
    MAX_BLOCK_SIZE = MEMORY_GRAIN / 2,
    HOST_CODE_SPACE = 64 << 20,
    HOST_CODE_MARGIN = 2 << 20, // for the few blocks that may be translated before a hook can leave Unicorn
    TYPE_64_BITS = 1,
    OPERATION_SET_64_BITS = 0x40,
};

struct translation {
    void *block;
    uint64_t first_address;
    uint64_t address;
    int32_t ending;
    int32_t count;
    // The rest is x86's.
    uint8_t unused[0x54];
    uint32_t flags_operation; // 0 if it is known only at run time
    uint32_t unused_last_operation;
    bool flags_operation_pending;
};

struct translation_steps {
    void *before[4];
    void (*translate_instruction)(struct translation *translation, void *cpu);
    void *after;
};

// The block being translated.
static __thread struct {
    const struct translation_steps *original_steps;
    bool stepwise;
    struct stretch *stretch; // that the next instruction may join
    uint32_t position;
} current;

// Unicorn has read an x86 instruction as being of another length than Capstone did.
static void after_misread_instruction(void)
{
    handle_exception(running_executor, EXCEPTION_UNKNOWN_INSTRUCTION);
}

static const struct helper stretch_hook = HELPER(before_stretch, HELPER_READS_REGISTERS);
static const struct helper special_hook = HELPER(before_special_instruction, HELPER_CHANGES_REGISTERS);
static const struct helper misread_hook = HELPER(after_misread_instruction, HELPER_CHANGES_REGISTERS);

int32_t g_hash_table_insert(void *table, void *key, const void *value);

static uint8_t *generator_of(const struct executor *executor)
{
    return pointer_at(executor->unicorn, GENERATOR_IN_ENGINE);
}

void register_helper(struct executor *executor, const struct helper *helper)
{
    void *table = pointer_at(generator_of(executor), executor->architecture->translator.helpers_in_generator);
    g_hash_table_insert(table, helper->function, helper);
}

void prepare_translation(struct executor *executor)
{
    const struct translator *translator = &executor->architecture->translator;
    uint8_t *generator = generator_of(executor);
    register_helper(executor, &stretch_hook);
    register_helper(executor, &special_hook);
    register_helper(executor, &misread_hook);
    register_direct_accesses(executor);
    // As one of the translator's variables, the position is stored only before something that could fault.
    void *registers = pointer_at(generator, translator->helpers_in_generator + REGISTERS_AFTER_HELPERS);
    executor->position_variable =
        translator->new_variable(generator, TYPE_64_BITS, registers, POSITION_IN_REGISTERS, "position");
    executor->position = (uint64_t *)((uint8_t *)executor->cpu + POSITION_IN_REGISTERS);
    // We stop by jumping out, so the test after each load and store is not needed.
    ((bool *)executor->unicorn)[NO_EXIT_CHECKS_IN_ENGINE] = true;
}

static void emit_hook(struct executor *executor, const struct helper *hook, int32_t count,
                      const uint64_t *values)
{
    const struct translator *translator = &executor->architecture->translator;
    uint8_t *generator = generator_of(executor);
    void *arguments[2];
    for (int32_t index = 0; index < count; index++)
        arguments[index] = generator + translator->constant(generator, values[index]);
    translator->call(generator, hook->function, NULL, count, arguments);
    for (int32_t index = 0; index < count; index++)
        translator->free_temporary(generator, arguments[index]);
}

void emit_access(const struct helper *helper, uintptr_t address, uintptr_t value, bool store)
{
    const struct translator *translator = &running_executor->architecture->translator;
    uint8_t *generator = generator_of(running_executor);
    void *position = generator + translator->constant(generator, current.position);
    void *arguments[] = {position, generator + address, generator + value};
    translator->call(generator, helper->function, store ? NULL : generator + value, store ? 3 : 2, arguments);
    translator->free_temporary(generator, position);
}

static bool is_special(const struct executor *executor, const struct instruction *instruction)
{
    return instruction->action != ACTION_NONE || instruction->access_rule != ACCESS_SPAN ||
           instruction->record.address == executor->breakpoint;
}

// Code that a store could change needs a hook to notice that it has.
static bool can_join_stretch(const struct executor *executor, const struct record *record)
{
    return current.stretch && current.stretch->count < MAX_STRETCH && !current.stepwise &&
           !memory_is_writable(&executor->memory, record->address) &&
           !memory_is_writable(&executor->memory, record->next - 1);
}

static void announce(struct executor *executor, const struct instruction *instruction, uint32_t pending_flags)
{
    bool special = is_special(executor, instruction);
    if (special || !can_join_stretch(executor, &instruction->record))
        current.stretch = NULL;
    current.position = current.stretch ? current.stretch->count : 0;
    executor->architecture->translator.operation(generator_of(executor), OPERATION_SET_64_BITS,
                                                 executor->position_variable, current.position);
    if (special) {
        emit_hook(executor, &special_hook, 2, (uint64_t[]){(uintptr_t)instruction, pending_flags});
        return;
    }
    if (!current.stretch) {
        current.stretch = start_stretch(executor, pending_flags);
        emit_hook(executor, &stretch_hook, 1, (uint64_t[]){(uintptr_t)current.stretch});
    }
    extend_stretch(executor, current.stretch, instruction);
}

static void pass_over(struct translation *translation, const struct instruction *instruction, bool x86)
{
    translation->address = instruction->record.next;
    if (instruction->action == ACTION_ILLEGAL || instruction->action == ACTION_UNFETCHABLE ||
        translation->address - translation->first_address > MAX_BLOCK_SIZE)
        translation->ending = BLOCK_IS_FULL;
    // The hook has stored the flags, and may have changed them.
    if (x86 && instruction->action != ACTION_NONE) {
        translation->flags_operation = 0;
        translation->flags_operation_pending = false;
    }
}

static void translate_instruction(struct translation *translation, void *cpu)
{
    struct executor *executor = running_executor;
    const struct instruction *instruction = instruction_at(executor, translation->address);
    bool x86 = executor->isa == ISA_X86_64;
    // Unicorn must never find its space full: it would start afresh without telling us.
    size_t host_code_size = executor->architecture->translator.code_size(generator_of(executor));
    charge_translation(executor, host_code_size > HOST_CODE_SPACE - HOST_CODE_MARGIN);
    announce(executor, instruction,
             x86 && translation->flags_operation_pending ? translation->flags_operation : 0);
    if (instruction->hidden) {
        pass_over(translation, instruction, x86);
        return;
    }
    current.original_steps->translate_instruction(translation, cpu);
    if (translation->address != instruction->record.next)
        emit_hook(executor, &misread_hook, 0, NULL);
}

static void translate_block(const struct translation_steps *steps, struct translation *translation, void *cpu,
                            void *block, int32_t max_instructions)
{
    struct translation_steps interposed = *steps;
    interposed.translate_instruction = translate_instruction;
    current.original_steps = steps;
    current.stepwise = max_instructions <= STEPWISE_BLOCK_LIMIT;
    current.stretch = NULL;
    running_executor->architecture->translator.translate_block(&interposed, translation, cpu, block,
                                                               max_instructions);
}

// Unicorn's own space for host code is 1 GB, and starting afresh writes to all of it.
#define INTERPOSE(target)                                                                                    \
    void tcg_exec_init_##target(uc_engine *unicorn, size_t space);                                           \
    STAND_IN(void, tcg_exec_init_##target, uc_engine *unicorn)                                               \
    {                                                                                                        \
        tcg_exec_init_##target(unicorn, HOST_CODE_SPACE);                                                    \
    }                                                                                                        \
    STAND_IN(void, translator_loop_##target, const struct translation_steps *steps,                          \
             struct translation *translation, void *cpu, void *block, int32_t max_instructions)              \
    {                                                                                                        \
        translate_block(steps, translation, cpu, block, max_instructions);                                   \
    }

INTERPOSE(ppc64)
INTERPOSE(x86_64)
