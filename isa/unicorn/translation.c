// Puts a call of our hook before each instruction that Unicorn 2.0.1 translates, and keeps hidden
// instructions from it. Its own code hook would cost several times as much: it stores the PC, works out x86's
// flags, reloads every register and tests for a stop, and leaves us to look the instruction up.
#include "isa/engine.h"

enum {
    BLOCK_IS_FULL = 1,
    HELPER_LEAVES_REGISTERS = 2,
    MAX_BLOCK_SIZE = MEMORY_GRAIN / 2,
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

static __thread const struct translation_steps *original_steps;

typedef void hook_function(struct executor *, const struct instruction *, uint32_t);

// Unicorn has read an x86 instruction as being of another length than Capstone did.
static void after_misread_instruction(struct executor *executor,
                                      __attribute__((unused)) const struct instruction *instruction,
                                      __attribute__((unused)) uint32_t pending_flags)
{
    executor->architecture->exception(executor, EXCEPTION_UNKNOWN_INSTRUCTION, executor->cursor - 1);
}

static struct helper {
    hook_function *function;
    const char *name;
    uint32_t flags;
    uint32_t argument_sizes;
} helpers[] = {
    {before_plain_instruction, "plain", HELPER_LEAVES_REGISTERS, UINT32_MAX},
    {before_first_of_block, "first", HELPER_LEAVES_REGISTERS, UINT32_MAX},
    {before_any_instruction, "any", 0, UINT32_MAX},
    {after_misread_instruction, "misread", 0, UINT32_MAX},
};

int32_t g_hash_table_insert(void *table, void *key, void *value);

void register_hooks(struct executor *executor)
{
    void *generator = pointer_at(executor->unicorn, GENERATOR_IN_ENGINE);
    void *table = pointer_at(generator, executor->architecture->translator.helpers_in_generator);
    for (size_t index = 0; index < sizeof(helpers) / sizeof(helpers[0]); index++)
        g_hash_table_insert(table, helpers[index].function, &helpers[index]);
    // We stop by jumping out, so the test after each load and store is not needed.
    ((bool *)executor->unicorn)[NO_EXIT_CHECKS_IN_ENGINE] = true;
}

static void emit_call(struct executor *executor, hook_function *hook, const struct instruction *instruction,
                      uint32_t pending_flags)
{
    enum {
        COUNT = 3
    };
    const struct translator *translator = &executor->architecture->translator;
    uint8_t *generator = pointer_at(executor->unicorn, GENERATOR_IN_ENGINE);
    const uint64_t values[COUNT] = {(uintptr_t)executor, (uintptr_t)instruction, pending_flags};
    void *arguments[COUNT];
    for (size_t index = 0; index < COUNT; index++)
        arguments[index] = generator + translator->constant(generator, values[index]);
    translator->call(generator, hook, NULL, COUNT, arguments);
    for (size_t index = 0; index < COUNT; index++)
        translator->free_temporary(generator, arguments[index]);
}

static hook_function *hook_for(const struct executor *executor, const struct instruction *instruction,
                               bool first)
{
    if (instruction->action != ACTION_NONE || instruction->access_rule != ACCESS_SPAN ||
        instruction->record.address == executor->breakpoint)
        return before_any_instruction;
    return first ? before_first_of_block : before_plain_instruction;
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
    emit_call(executor, hook_for(executor, instruction, translation->count == 1), instruction,
              x86 && translation->flags_operation_pending ? translation->flags_operation : 0);
    if (instruction->hidden) {
        pass_over(translation, instruction, x86);
        return;
    }
    original_steps->translate_instruction(translation, cpu);
    if (translation->address != instruction->record.next)
        emit_call(executor, after_misread_instruction, instruction, 0);
}

static void translate_block(const struct translation_steps *steps, struct translation *translation, void *cpu,
                            void *block, int32_t max_instructions)
{
    struct translation_steps interposed = *steps;
    interposed.translate_instruction = translate_instruction;
    original_steps = steps;
    running_executor->architecture->translator.translate_block(&interposed, translation, cpu, block,
                                                               max_instructions);
}

#define INTERPOSE(target)                                                                                    \
    STAND_IN(void, translator_loop_##target, const struct translation_steps *steps,                          \
             struct translation *translation, void *cpu, void *block, int32_t max_instructions)              \
    {                                                                                                        \
        translate_block(steps, translation, cpu, block, max_instructions);                                   \
    }

INTERPOSE(ppc64)
INTERPOSE(x86_64)
