// The inside of an executor, shared by its parts and by the two architectures.
//
// Unicorn translates the arithmetic and the branches. The rest of the translated code is ours: it reaches our
// memory, and before each basic block of ordinary instructions it calls a hook, which writes their records.
// An instruction that Unicorn must not run is hidden from it, and a hook of its own performs it, refuses it
// or hands it to the caller. One that we only have to compute needs no hook: translated code calls its
// `execute` from the middle of the basic block, or does the same itself.
#pragma once

#include "isa/address_space.h"
#include "isa/code_space.h"
#include "isa/executor.h"
#include "isa/host/thunks.h"
#include "isa/line_filter.h"

#define UNUSED __attribute__((unused))

// Ours, for when Unicorn stops at an instruction without raising an exception.
#define EXCEPTION_UNKNOWN_INSTRUCTION UINT32_MAX

enum {
    MAX_INSTRUCTION_LENGTH = 15,
    MAX_STATE_SPANS = 8,
    MAX_STATE_SIZE = 2048,
    MAX_INSTRUCTION_SIZE = 256, // of an architecture's structure
    CHECKPOINT_INTERVAL = 256,  // instructions, and then to the end of the batch
    CHECKPOINT_COUNT = 32,
    RECORD_RING_SIZE = MAX_LOOKAHEAD + MAX_UNCOMMITTED + 2 * MAX_BATCH,
    SKIP_BATCH_SIZE = 2 * MAX_BATCH, // the instructions between checkpoints when skipping
};

// What the hook does for an instruction. Each architecture numbers its own from FIRST_OWN_ACTION.
enum {
    ACTION_NONE,
    ACTION_UNFETCHABLE,
    ACTION_ILLEGAL,
    FIRST_OWN_ACTION,
};

// Which access a record describes, when an instruction makes several.
enum access_rule {
    ACCESS_SPAN,
    ACCESS_FIRST,
    ACCESS_LAST,
};

// What an instruction's `execute` uses besides memory and the vector and floating-point registers. Translated
// code may be holding these in the host's registers.
enum {
    READS_REGISTERS = 1 << 0,  // general registers; x86's segment bases; POWER's CR, LR, CTR, XER and FPSCR
    WRITES_REGISTERS = 1 << 1, // the same, and may read them
    USES_FLAGS = 1 << 2,       // may read and write x86's flags, and all of the above
};

// What the hook before a basic block has to do.
enum hook_work {
    HOOK_RECORDS,
    HOOK_STAMPS, // the same, and gives them the privilege
    HOOK_COUNTS,
    HOOK_LOGS,
    HOOK_LISTS_BRANCHES, // and logs, if there is a log
};

// An architecture may put this at the start of a larger structure.
struct instruction {
    struct record record; // as it starts out each time
    // If set, runs in place of Unicorn's translation. It may fault, but not branch.
    void (*execute)(struct executor *executor, const struct instruction *instruction);
    uint8_t touches;
    uint8_t action;
    uint8_t access_rule;
    bool hidden;           // from Unicorn
    uint8_t pending_flags; // as in a basic block
};

// Instructions in a row that need nothing but their records. Only the last can branch, and none can change
// another.
struct basic_block {
    uint64_t address;
    uint16_t size; // in bytes
    uint16_t count;
    uint32_t pending_flags;  // the way to work out x86's flags, if Unicorn has not stored it yet
    struct record records[]; // as they start out each time
};

// A part of Unicorn's CPU structure that the guest can change.
struct state_span {
    uint32_t offset;
    uint32_t size;
};

struct executor_context {
    uint8_t state[MAX_STATE_SIZE];
    uint64_t pc;
};

struct checkpoint {
    struct executor_context context;
    uint64_t executed;
    size_t stores_logged;
};

struct logged_store {
    uint64_t address;
    uint64_t size;
    uint8_t old_bytes[16];
};

// unicorn/run.c, which is compiled once for each of Unicorn's targets.
struct translator {
    int32_t (*open)(struct executor *executor);
    void (*close)(struct executor *executor);
    // Runs from the PC until a hook calls `leave`.
    void (*run)(struct executor *executor);
    void (*leave)(struct executor *executor);
    // For a hook, as `leave` is. Goes on from the PC in a second translation, with a hook before every
    // instruction.
    void (*go_stepwise)(struct executor *executor);
};

struct architecture {
    uint32_t alignment_bits;
    size_t instruction_size;
    const struct translator *translator;
    size_t stack_pointer; // its offset in Unicorn's registers
    struct state_span state[MAX_STATE_SPANS];
    size_t own_size;       // of the executor's `own_state`, which starts out as zeroes
    size_t own_state_size; // how much of that is registers too
    void (*start)(struct executor *executor);
    // `size` bytes could be fetched, and MAX_INSTRUCTION_LENGTH can be read. `instruction` comes as one op
    // that uses no register.
    void (*decode)(struct executor *executor, const uint8_t *bytes, size_t size,
                   struct instruction *instruction);
    // Optional. Whether this call of the hook is only the tail of the instruction in `previous`.
    bool (*is_tail)(struct executor *executor, const struct instruction *instruction,
                    struct record *previous);
    void (*perform)(struct executor *executor, const struct instruction *instruction, struct record *record);
    // Ends the run.
    void (*exception)(struct executor *executor, uint32_t number, const struct record *record);
    uint64_t (*get)(struct executor *executor, uint32_t guest_register);
    void (*set)(struct executor *executor, uint32_t guest_register, uint64_t value);
    // Optional, as are the rest. Brings the registers up to date inside a hook.
    void (*settle)(struct executor *executor, uint32_t pending_flags);
    void (*context_loaded)(struct executor *executor);
    // Takes up the modes that the registers ask for, before a run. Gives a refusal, or NULL.
    const char *(*set_modes)(struct executor *executor);
    // Takes back the registers that instructions have left in the host's. It is called before
    // translating and when a run ends.
    void (*recall)(struct executor *executor);
    // Raises the signal for an address that no page can have, and otherwise returns.
    void (*check_address)(struct executor *executor, uint64_t address);
    // Gives an instruction that trapped the effects that it has all the same.
    void (*fault_taken_back)(struct executor *executor);
};

extern const struct architecture power_architecture;
extern const struct architecture x86_architecture;

void x86_set_processor(struct executor *executor, const struct x86_processor *processor);

struct executor {
    // What host/thunks.S uses.
    uint8_t position; // among the opened records, of the instruction that has called out of translated code
    struct logged_store *next_store;
    struct line_log *line_log; // or NULL
    const void *(*load_slowly)(struct executor *executor, uint64_t address, uint32_t size, uint32_t marker);
    void (*store_slowly)(struct executor *executor, uint64_t address, uint32_t size, uint32_t marker);
    uint64_t page_bounds[THUNK_SIZES]; // hot code misses from this offset on: 0 while lines are logged
    _Alignas(32) uint8_t buffer[32];
    struct memory memory;

    // The run under way.
    _Alignas(64) struct record *cursor; // the next record to fill
    struct record *horizon;             // at this record the hook has more to do than to fill it
    struct record *opened;              // the first that the latest hook filled
    const uint64_t *stack_pointer;      // here so that GCC does not merge the hook's stores, which is slower
    const struct record *originals;     // what the hook filled them from
    uint8_t privilege;
    bool recording;      // if not, the records of basic blocks are only counted
    uint8_t hook_work;   // enum hook_work
    bool may_stop_short; // rather than split a basic block
    bool abandoned;      // the newest record's instruction did not finish
    bool code_changed;
    bool replaying;
    bool checks_alignment; // no page is cached then, so that every access takes the slow way
    struct record *first;
    struct record *end;
    struct record *special; // the newest that had a hook of its own, or NULL
    uint8_t access_rule;    // of that one
    struct batch *batch;
    struct record
        *next_branch; // among `branches`, if they are wanted: it holds the latest block's last record

    enum isa isa;
    const struct architecture *architecture;
    struct uc_struct *unicorn;
    void *cpu; // Unicorn's own registers
    struct translation *translation;
    _Alignas(16) uint8_t instruction[MAX_INSTRUCTION_SIZE]; // the latest to be decoded
    uint64_t pc;
    uint64_t breakpoint;
    char refusal[160];
    uint64_t code_version; // 0 from when anything is translated until the next run has ended
    uint64_t settled_for;  // how many records have been made since then

    // History, counted in records since the executor was opened.
    uint64_t executed; // before the run under way
    uint64_t committed;
    bool system_pending; // the newest record has not been executed
    size_t ring_position;
    uint32_t oldest_checkpoint;
    uint32_t checkpoint_count;
    struct logged_store *stores;

    struct checkpoint checkpoints[CHECKPOINT_COUNT];
    // The hook looks a basic block ahead, so each array has spares.
    _Alignas(64) struct record ring[RECORD_RING_SIZE + MAX_BASIC_BLOCK];
    struct record scratch[SKIP_BATCH_SIZE + MAX_BASIC_BLOCK]; // for replaying
    struct record unwanted[MAX_BASIC_BLOCK]; // what translated code fills in when not recording
    struct record branches[SKIP_BATCH_SIZE + 1];
    struct code_space code_space;
    _Alignas(64) uint8_t own_state[]; // the architecture's
};

// The executor that is inside Unicorn on this thread.
extern __thread struct executor *running_executor __attribute__((tls_model("initial-exec")));

static inline struct record *current_record(const struct executor *executor)
{
    return executor->opened + executor->position;
}

static inline const struct instruction *latest_instruction(const struct executor *executor)
{
    return (const struct instruction *)executor->instruction;
}

static inline void recall_registers(struct executor *executor)
{
    if (executor->architecture->recall)
        executor->architecture->recall(executor);
}

// instructions.c

// The result lasts until the next one.
const struct instruction *instruction_at(struct executor *executor, uint64_t address);

// Copies the bytes that can be executed, and returns how many there are.
size_t fetch_code(struct executor *executor, uint64_t address, uint8_t *bytes, size_t size);

// history.c

int32_t history_open(struct executor *executor);
void history_close(struct executor *executor);
void history_restart(struct executor *executor);
void history_forget_committed(struct executor *executor);

// Takes a checkpoint if one is due.
void history_advance(struct executor *executor);

// Goes back to the last checkpoint at or before `executed`.
void history_restore(struct executor *executor, uint64_t executed);

// line_log.c

// For the runs from now on. NULL is for none.
void use_line_log(struct executor *executor, struct line_log *log);
void log_new_line(struct executor *executor, uint64_t address, enum line_kind kind);

static inline void log_line(struct executor *executor, uint64_t address, enum line_kind kind)
{
    if (executor->line_log && !is_line_logged(executor->line_log, address, kind))
        log_new_line(executor, address, kind);
}

// hooks.c: called by translated code. A hook returns the records that this is to fill in.

// It is given the basic block's halves_of(), which a skip would otherwise wait to load.
typedef struct record *basic_block_hook(struct executor *executor, const struct basic_block *basic_block,
                                        uint64_t halves);

basic_block_hook *hook_before_basic_block(size_t count);
struct record *before_special_instruction(struct executor *executor, const struct instruction *instruction);
void handle_exception(struct executor *executor, uint32_t number);

// Ways for the current instruction to end the run. They jump out of the translated code.
_Noreturn void raise_signal(struct executor *executor, int32_t signal, int32_t code, uint64_t address);
_Noreturn void raise_memory_fault(struct executor *executor, enum reach reach, uint64_t address);
_Noreturn void refuse_instruction(struct executor *executor, const char *name, const char *advice);
_Noreturn void stop_for_system(struct executor *executor, enum system_operation operation, uint32_t number,
                               uint32_t gpr);
