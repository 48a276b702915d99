// Runs one address space under Unicorn, in batches that can be taken back to any instruction.
// Functions return 0 or a negative errno.
#pragma once

#include "isa/memory.h"
#include "isa/record.h"
#include "isa/x86/processor.h"

enum isa {
    ISA_POWER_LITTLE,
    ISA_POWER_BIG,
    ISA_X86_64
};

enum {
    MAX_BATCH = 2048,
    MAX_BASIC_BLOCK = 64,   // the most instructions that are started together
    MAX_UNCOMMITTED = 2048, // the most records that executor_commit may be asked to keep
    X86_XSAVE_SIZE = 832,
};

enum stop {
    STOP_LIMIT,
    // The last record is of CLASS_SYSTEM and has not been executed: the PC is its address. It touches the
    // outside or reads simulated state, so the caller gives it its effect and moves the PC, or takes it back.
    STOP_SYSTEM,
    // The instruction at the PC, which has no record and has changed nothing, ...
    STOP_FAULT,      // raises `signal`
    STOP_PAGE_FAULT, // stores to `fault.address`, and can once memory_make_present has been called
    STOP_REFUSED,    // cannot be executed faithfully
    STOP_BREAKPOINT, // is at a breakpoint
};

// What a CLASS_SYSTEM instruction asks for.
enum system_operation {
    SYSTEM_CALL,              // sc 0, syscall; `number` is 1 for scv
    SYSTEM_HYPERVISOR_CALL,   // sc 1
    SYSTEM_RETURN,            // rfid; sysret and iretq in the kernel
    SYSTEM_HYPERVISOR_RETURN, // hrfid
    SYSTEM_EVENT_RETURN,      // rfebb; `number` is its S bit
    SYSTEM_READ_MSR,          // mfmsr
    SYSTEM_WRITE_MSR,         // mtmsrd; `number` is its L bit
    SYSTEM_READ_SPR,          // mfspr and mftb, of any SPR that is not plain user state such as LR or VRSAVE
    SYSTEM_WRITE_SPR,         // also wrmsr in the kernel; `number` is the MSR
    SYSTEM_READ_BHRB,         // mfbhrbe; `number` is the entry
    SYSTEM_CLEAR_BHRB,
    SYSTEM_READ_TSC,    // rdtsc
    SYSTEM_READ_TSCP,   // rdtscp
    SYSTEM_READ_PMC,    // rdpmc; `number` is the counter
    SYSTEM_READ_RANDOM, // darn, rdrand, rdseed; `number` is the bytes wanted
};

struct batch {
    const struct record *records; // valid until they are committed or taken back
    uint32_t count;
    enum stop stop;
    // Where two runs of any executors give the same version, an address has the same instruction in both, and
    // in the MAX_LOOKAHEAD records before each. 0 promises nothing.
    uint64_t code_version;
    struct {
        enum system_operation operation;
        uint32_t number; // the SPR, unless said otherwise
        uint32_t gpr;    // read or written
    } system;
    struct {
        int32_t signal; // SIGSEGV, SIGBUS, SIGILL, SIGTRAP or SIGFPE
        int32_t code;   // si_code
        uint64_t address;
        bool store; // the access that could not be made
    } fault;
    const char *refusal; // names the instruction, and the compiler flag that avoids it
};

// 0 to 31 are the general registers; on x86 in encoding order (rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi,
// r8...).
enum guest_register {
    REGISTER_PC = 32,
    REGISTER_LR,
    REGISTER_CTR,
    REGISTER_CR,
    REGISTER_XER,
    REGISTER_FPSCR,
    REGISTER_VSCR,
    REGISTER_VRSAVE,
    REGISTER_RFLAGS,
    REGISTER_FS_BASE,
    REGISTER_GS_BASE,
};

struct executor;
struct executor_context; // all the registers of one thread

// `processor` is what CPUID describes, and may be NULL for POWER.
int32_t executor_open(enum isa isa, const struct x86_processor *processor, struct executor **opened);
void executor_close(struct executor *executor);
struct memory *executor_memory(struct executor *executor);

// Executes up to `limit` instructions (1 to MAX_BATCH) from the PC, and stamps their records with
// `privilege`. A limit above MAX_BASIC_BLOCK may be missed by less than that, as it is quicker to stop at a
// branch. Up to MAX_LOOKAHEAD of the records that are not yet final are also found just before the new ones.
void executor_run(struct executor *executor, uint32_t limit, enum privilege privilege, struct batch *batch);

// Makes all but the newest `keep` records final. Call it, or executor_rewind, after every executor_run.
void executor_commit(struct executor *executor, uint32_t keep);

// Takes back the newest `count` records, leaves registers and memory as they were just before the oldest of
// them, and makes the rest final.
void executor_rewind(struct executor *executor, uint32_t count);

// Fast-forwards: as executor_run with any limit, but final at once. `count` is exact and includes a system
// instruction; `records` holds that instruction alone, and otherwise nothing.
void executor_skip(struct executor *executor, uint32_t limit, struct batch *batch);

enum line_kind {
    LINE_LOADED,
    LINE_STORED,
    LINE_CODE,
    LINE_KINDS,
};

enum {
    LOGGED_LINE_SIZE = 64,
    LINE_FILTER_ENTRIES = 512,
    LINE_LOG_ENTRIES = 4096,
};

// The lines that a skip touches, but for those that a small direct-mapped cache of each kind would hold. It
// starts out as zeroes, and its owner may clear the filter between skips.
struct line_log {
    uint64_t filter[LINE_KINDS][LINE_FILTER_ENTRIES]; // 0 where it holds no line
    uint64_t lines[LINE_LOG_ENTRIES];                 // the address of each, plus its kind
    uint32_t count;
    void (*full)(struct line_log *log); // must lower the count, and do no floating-point arithmetic
};

// Either part may be NULL, and neither changes what the other sees.
struct skip_observer {
    struct line_log *lines;
    // Gets the record of every branch, some hundreds at a time, without the address of any access. A branch
    // that is both conditional and indirect counts as taken only if it skips the next instruction.
    void (*branched)(void *context, const struct record *branches, uint32_t count);
    void *context;
};

void executor_skip_observed(struct executor *executor, uint32_t limit, const struct skip_observer *observer,
                            struct batch *batch);

// Runs stop before this address, at once if they start there. 0 removes the breakpoint.
void executor_set_breakpoint(struct executor *executor, uint64_t address);

// The functions below, and changes to memory from the host, need every record to be final.
uint64_t executor_get(struct executor *executor, uint32_t guest_register);
void executor_set(struct executor *executor, uint32_t guest_register, uint64_t value);

// POWER's VSR 0 to 63; halves[0] is doubleword 0, which is the FPR in the first 32.
void executor_get_vsr(struct executor *executor, uint32_t index, uint64_t halves[2]);
void executor_set_vsr(struct executor *executor, uint32_t index, const uint64_t halves[2]);

// x86's x87, SSE and AVX state, laid out as by xsave64. NULL sets the initial state. An area for which xrstor
// would fault changes nothing, and gives false.
void executor_get_xsave(struct executor *executor, uint8_t bytes[X86_XSAVE_SIZE]);
bool executor_set_xsave(struct executor *executor, const uint8_t *bytes);

// A context can be loaded into any executor of the same ISA. Loading one drops a larx reservation.
struct executor_context *executor_context_create(struct executor *executor);
void executor_context_destroy(struct executor_context *context);
void executor_context_save(struct executor *executor, struct executor_context *context);
void executor_context_load(struct executor *executor, const struct executor_context *context);
// The same, but it keeps the reservation that it was saved with.
void executor_context_resume(struct executor *executor, const struct executor_context *context);

// Writes the text of the instruction in `bytes`, and returns its length, or 0 if there is none.
uint32_t disassemble(enum isa isa, uint64_t address, const uint8_t *bytes, size_t size, char *text,
                     size_t text_size);
