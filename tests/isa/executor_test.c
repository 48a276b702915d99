// Records, stops and faults, on guests small enough to work out by hand.
#include "tests/isa/guest.h"
#include "tests/support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define POWER ISA_POWER_LITTLE
#define X86 ISA_X86_64
#define KERNEL 0xc000000000000000

static struct executor *executor;
static struct batch batch;

__attribute__((destructor)) static void close_executor(void)
{
    executor_close(executor);
}

// r3 and rbx point to DATA.
static void run(enum isa isa, const char *source)
{
    executor_close(executor);
    executor = open_assembly(isa, source);
    executor_set(executor, 3, DATA);
    executor_run(executor, MAX_BATCH, PRIVILEGE_USER, &batch);
}

static uint64_t doubleword_at(uint64_t address)
{
    uint64_t value;
    ck_assert_int_eq(memory_read(executor_memory(executor), address, &value, sizeof(value)), 0);
    return value;
}

static const struct {
    enum isa isa;
    uint32_t count;
    const char *source;
    int32_t signal;
    uint64_t address;
} faults[] = {
    {POWER, 1, "nop; ldu 4,-8(3)", SIGSEGV, DATA - 8},
    {POWER, 2, "li 4,-1; ori 5,3,0xfffc; std 4,0(5)", SIGSEGV, DATA + DATA_SIZE},
    {POWER, 3, "li 4,0xc; sldi 4,4,60; or 4,4,3; ld 4,0(4)", SIGSEGV, KERNEL + DATA},
    {POWER, 2, "mtctr 3; bctr", SIGSEGV, DATA},
    {POWER, 1, "ba 0", SIGSEGV, 0},
    {POWER, 1, "li 4,2; lwarx 5,3,4", SIGBUS, DATA + 2},
    {POWER, 1, "tdeqi 3,0; trap", SIGTRAP, CODE + 4},
    {POWER, 0, "slbia", SIGILL, CODE},
    {ISA_POWER_BIG, 1, "nop; .long 0", SIGILL, CODE + 4},
    {X86, 1, "cmp eax,1; adc [rbx+0xfffc],rbx", SIGSEGV, DATA + DATA_SIZE},
    {X86, 1, "cmp eax,1; div rcx", SIGFPE, CODE + 3},
    {X86, 1, "jmp rbx", SIGSEGV, DATA},
    {X86, 0, "ud2", SIGILL, CODE},
    {X86, 2, "inc eax; inc eax; xchg [rbx-8],eax; inc eax", SIGSEGV, DATA - 8},
    {X86, 2, "inc eax; inc eax; fld tbyte ptr [rbx-16]; inc eax", SIGSEGV, DATA - 16},
    {POWER, 2, "li 4,-16; nop; lvewx 0,3,4; li 4,0", SIGSEGV, DATA - 16},
    {X86, 0, "hlt", SIGSEGV, 0},
    {X86, 0, "int3", SIGTRAP, 0},
};

TEST_EACH(a_fault_leaves_the_state_as_it_was_before_the_instruction, COUNT_OF(faults))
{
    enum isa isa = faults[_i].isa;
    run(isa, faults[_i].source);
    ck_assert_int_eq(batch.stop, STOP_FAULT);
    ck_assert_uint_eq(batch.count, faults[_i].count);
    ck_assert_int_eq(batch.fault.signal, faults[_i].signal);
    ck_assert_uint_eq(batch.fault.address, faults[_i].address);
    ck_assert_uint_eq(doubleword_at(DATA + DATA_SIZE - 8), 0);
    uint64_t registers = hash_registers(isa, executor);
    uint64_t pc = executor_get(executor, REGISTER_PC);
    executor_rewind(executor, batch.count);
    executor_skip(executor, faults[_i].count, &batch);
    ck_assert_uint_eq(hash_registers(isa, executor), registers);
    ck_assert_uint_eq(executor_get(executor, REGISTER_PC), pc);
}

TEST_EACH(skipping_meets_a_fault_as_running_does, COUNT_OF(faults))
{
    enum isa isa = faults[_i].isa;
    run(isa, faults[_i].source);
    uint64_t registers = hash_registers(isa, executor);
    uint64_t pc = executor_get(executor, REGISTER_PC);
    executor_rewind(executor, batch.count);
    executor_skip(executor, UINT32_MAX, &batch);
    ck_assert_int_eq(batch.stop, STOP_FAULT);
    ck_assert_uint_eq(batch.count, faults[_i].count);
    ck_assert_int_eq(batch.fault.signal, faults[_i].signal);
    ck_assert_uint_eq(batch.fault.address, faults[_i].address);
    ck_assert_uint_eq(doubleword_at(DATA + DATA_SIZE - 8), 0);
    ck_assert_uint_eq(hash_registers(isa, executor), registers);
    ck_assert_uint_eq(executor_get(executor, REGISTER_PC), pc);
}

static const struct {
    enum isa isa;
    const char *source;
    const char *name;
    const char *flag;
} refusals[] = {
    {POWER, "dadd 1,2,3", "dadd", "-mno-hard-dfp"},
    {POWER, "tbegin.", "tbegin.", "-mno-htm"},
    {POWER, "lwat 4,3,0", "lwat", "assembly code"},
    {X86, "vaddps zmm0,zmm1,zmm2", "vaddps", "-mno-avx512f"},
    {X86, "kmovw k1,eax", "kmovw", "-mno-avx512f"},
    {X86, "gf2p8mulb xmm0,xmm1", "gf2p8mulb", "-march=znver3"},
    {X86, "vfmaddps xmm0,xmm1,xmm2,xmm3", "vfmaddps", "-march=znver3"},
    {X86, "mov fs,ax", "mov", "segments"},
};

TEST_EACH(a_refusal_names_the_instruction_and_the_flag, COUNT_OF(refusals))
{
    run(refusals[_i].isa, refusals[_i].source);
    ck_assert_int_eq(batch.stop, STOP_REFUSED);
    ck_assert_uint_eq(batch.count, 0);
    assert_contains(batch.refusal, refusals[_i].name);
    assert_contains(batch.refusal, refusals[_i].flag);
}

// Of the last instruction before the system call.
static const struct {
    enum isa isa;
    const char *source;
    uint32_t offset;
    uint16_t size;
    uint16_t traits;
    bool taken;
} last_records[] = {
    {POWER, "li 4,200; dcbz 3,4; sc", 128, 128, IS_STORE, false},
    {POWER, "li 4,4090; lxvd2x 0,3,4; sc", 4090, 16, IS_LOAD, false},
    {POWER, "li 4,24; stvx 0,3,4; sc", 16, 16, IS_STORE, false},
    {POWER, "stdcx. 4,0,3; sc", 0, 8, IS_STORE | IS_ATOMIC, false},
    {POWER, "dcbt 0,3; sc", 0, 1, IS_PREFETCH, false},
    {POWER, "bl .+4; sc", 0, 0, IS_CALL, true},
    {POWER, "bne .+4; sc", 0, 0, IS_CONDITIONAL, true},
    {POWER, "beq .+4; sc", 0, 0, IS_CONDITIONAL, false},
    {POWER, "lis 4,0x1000; addi 4,4,16; mttar 4; bctar 4,2; sc", 0, 0, IS_CONDITIONAL | IS_INDIRECT, true},
    {X86, "lea rsp,[rbx+16]; push [rbx]; syscall", 0, 8, IS_LOAD | IS_STORE | STORES_ELSEWHERE, false},
    {X86, "mov rsp,rbx; pop [rbx+32]; syscall", 32, 8, IS_LOAD | IS_STORE, false},
    {X86, "movups [rbx+4090],xmm0; syscall", 4090, 16, IS_STORE, false},
    {X86, "test [rbx],eax; syscall", 0, 4, IS_LOAD | IS_FUSIBLE, false},
    {X86, "lock inc dword ptr [rbx]; syscall", 0, 4, IS_LOAD | IS_STORE | IS_ATOMIC, false},
    {X86, "prefetcht0 [rbx+64]; syscall", 64, 1, IS_PREFETCH, false},
    {X86, "cmp eax,1; jl .+2; syscall", 0, 0, IS_CONDITIONAL, true},
    {X86, "cmp eax,1; jg .+2; syscall", 0, 0, IS_CONDITIONAL, false},
};

TEST_EACH(a_record_says_what_was_accessed_and_whether_a_branch_was_taken, COUNT_OF(last_records))
{
    run(last_records[_i].isa, last_records[_i].source);
    ck_assert_int_eq(batch.stop, STOP_SYSTEM);
    const struct record *record = &batch.records[batch.count - 2];
    ck_assert_uint_eq(record->data_size, last_records[_i].size);
    ck_assert_uint_eq(record->data_address, record->data_size ? DATA + last_records[_i].offset : 0);
    ck_assert_uint_eq(record->decoded.traits & ~IS_VARIABLE, last_records[_i].traits);
    ck_assert_uint_eq(record->taken, last_records[_i].taken);
}

TEST(a_rep_has_one_record_for_each_pass)
{
    run(X86, "mov rdi,rbx; mov ecx,12; rep stosq; rep stosq; syscall");
    ck_assert_uint_eq(batch.count, 2 + 3 + 1 + 1);
    for (uint32_t pass = 0; pass < 3; pass++) {
        const struct record *record = &batch.records[2 + pass];
        ck_assert_uint_eq(record->data_address, DATA + 32 * pass);
        ck_assert_uint_eq(record->decoded.traits & IS_REPEAT, pass < 2 ? IS_REPEAT : 0);
        ck_assert_uint_eq(record->next, record[1].address);
        ck_assert(!record->taken);
    }
    ck_assert_uint_eq(batch.records[5].data_size, 0);
}

TEST(kernel_code_runs_at_its_own_address_and_leaves_system_instructions_to_the_caller)
{
    static const uint32_t expected[][3] = {
        {SYSTEM_HYPERVISOR_CALL, 0, 0}, {SYSTEM_READ_SPR, 26, 5},         {SYSTEM_WRITE_SPR, 27, 6},
        {SYSTEM_READ_SPR, 268, 7},      {SYSTEM_READ_MSR, 0, 8},          {SYSTEM_WRITE_MSR, 1, 9},
        {SYSTEM_READ_BHRB, 33, 4},      {SYSTEM_CLEAR_BHRB, 0, 0},        {SYSTEM_EVENT_RETURN, 1, 0},
        {SYSTEM_RETURN, 0, 0},          {SYSTEM_HYPERVISOR_RETURN, 0, 0},
    };
    size_t size;
    run(POWER, "sc");
    executor_commit(executor, 0);
    const uint8_t *code = assemble(
        POWER,
        "sc 1; mfsrr0 5; mtsrr1 6; mftb 7; mfmsr 8; mtmsrd 9,1; mfbhrbe 4,33; clrbhrb; rfebb 1; rfid; hrfid",
        &size);
    ck_assert_int_eq(memory_map(executor_memory(executor), KERNEL, MEMORY_GRAIN, MEMORY_EXECUTE, NULL), 0);
    ck_assert_int_eq(memory_load(executor_memory(executor), KERNEL, code, size), 0);
    for (uint64_t index = 0; index < size / 4; index++) {
        executor_set(executor, REGISTER_PC, KERNEL + 4 * index);
        executor_run(executor, 5, PRIVILEGE_KERNEL, &batch);
        ck_assert_int_eq(batch.stop, STOP_SYSTEM);
        ck_assert_uint_eq(batch.records[0].address, KERNEL + 4 * index);
        ck_assert_uint_eq(batch.records[0].privilege, PRIVILEGE_KERNEL);
        ck_assert_mem_eq(&batch.system, expected[index], sizeof(expected[index]));
        executor_commit(executor, 0);
    }
}

TEST(a_rewind_restores_the_reservation_and_a_context_load_drops_it)
{
    run(POWER, "li 5,7; ldarx 4,0,3; stdcx. 5,0,3; sc");
    executor_rewind(executor, 2);
    ck_assert_uint_eq(doubleword_at(DATA), 0);
    struct executor_context *context = executor_context_create(executor);
    executor_run(executor, 1, PRIVILEGE_USER, &batch);
    ck_assert_uint_eq(doubleword_at(DATA), 7);
    executor_rewind(executor, 1);
    executor_context_load(executor, context);
    executor_skip(executor, 1, &batch);
    ck_assert_uint_eq(doubleword_at(DATA), 0);
    executor_context_destroy(context);
}

TEST_EACH(a_conditional_store_puts_bytes_where_a_plain_one_does, 2)
{
    run(_i ? ISA_POWER_BIG : POWER, "li 4,0x102; li 5,0x304; lqarx 6,0,3; stqcx. 4,0,3; stq 4,16(3);"
                                    "li 9,32; lharx 6,3,9; sthcx. 5,3,9; sth 5,40(3); sc");
    ck_assert_uint_ne(doubleword_at(DATA), 0);
    ck_assert_uint_eq(doubleword_at(DATA), doubleword_at(DATA + 16));
    ck_assert_uint_eq(doubleword_at(DATA + 8), doubleword_at(DATA + 24));
    ck_assert_uint_eq(doubleword_at(DATA + 32), doubleword_at(DATA + 40));
}

static bool holds(const uint8_t *slots, size_t count, const char *registers)
{
    size_t found = 0;
    for (size_t slot = 0; slot < count; slot++) {
        if (slots[slot] == NO_SOURCE || slots[slot] == NO_TARGET)
            continue;
        if (!strchr(registers, slots[slot]))
            return false;
        found++;
    }
    return found == strlen(registers);
}

TEST(x86_records_name_the_registers_that_results_depend_on)
{
    enum {
        A = 1,
        C,
        D,
        B,
        SP,
        XMM0 = 17,
        FLAGS = 33,
    };
    static const struct {
        uint8_t instruction_class;
        char address_sources[4], sources[4], targets[4];
    } expected[] = {
        {CLASS_MOVE, {0}, {0}, {A, FLAGS}},
        {CLASS_MOVE, {0}, {B}, {SP}},
        {CLASS_FIXED, {B, C}, {D, FLAGS}, {D, FLAGS}},
        {CLASS_FIXED, {0}, {A, C, FLAGS}, {A}},
        {CLASS_MEMORY, {SP}, {0}, {C}},
        {CLASS_FLOAT, {B}, {XMM0}, {XMM0}},
        {CLASS_FLOAT, {0}, {A, XMM0, 0}, {XMM0, 0}},
        {CLASS_FIXED, {B, 0}, {A, C, 0}, {A, FLAGS, 0}},
        {CLASS_BRANCH, {0}, {FLAGS}, {0}},
    };
    run(X86, "xor eax,eax; mov rsp,rbx; adc rdx,[rbx+rcx]; cmove eax,ecx; pop rcx; addsd xmm0,[rbx];"
             "cvtsi2sd xmm0,eax; lock cmpxchg [rbx],ecx; jo .; syscall");
    for (int32_t index = 0; index < COUNT_OF(expected); index++) {
        const struct decoded *decoded = &batch.records[index].decoded;
        ck_assert_uint_eq(decoded->instruction_class, expected[index].instruction_class);
        ck_assert_msg(holds(decoded->address_sources, 2, expected[index].address_sources) &&
                          holds(decoded->sources, 3, expected[index].sources) &&
                          holds(decoded->targets, 3, expected[index].targets),
                      "instruction %d", index);
    }
}

TEST(code_that_changes_itself_runs_as_changed_and_is_rewound)
{
    executor = open_assembly(X86, "mov byte ptr [rip+1],9; mov eax,1; syscall");
    ck_assert_int_eq(
        memory_protect(executor_memory(executor), CODE, MEMORY_GRAIN, MEMORY_WRITE | MEMORY_EXECUTE), 0);
    executor_run(executor, MAX_BATCH, PRIVILEGE_USER, &batch);
    ck_assert_uint_eq(executor_get(executor, 0), 9);
    executor_rewind(executor, 3);
    executor_set(executor, REGISTER_PC, CODE + 7);
    executor_skip(executor, 9, &batch);
    ck_assert_uint_eq(executor_get(executor, 0), 1);
}

TEST(a_breakpoint_stops_code_that_has_run_before)
{
    run(POWER, "1: nop; nop; b 1b");
    executor_rewind(executor, batch.count);
    executor_set_breakpoint(executor, CODE + 8);
    executor_skip(executor, 100, &batch);
    ck_assert_int_eq(batch.stop, STOP_BREAKPOINT);
    ck_assert_uint_eq(batch.count, 2);
    executor_set_breakpoint(executor, 0);
    executor_skip(executor, 100, &batch);
    ck_assert_uint_eq(batch.count, 100);
}

TEST(the_vector_estimates_are_right_where_the_answer_is_exact)
{
    uint64_t halves[2];
    run(POWER, "vspltisw 0,-12; vcfsx 0,0,0; vexptefp 1,0; vlogefp 2,1; sc");
    executor_get_vsr(executor, 33, halves);
    ck_assert_uint_eq(halves[0], 0x3980000039800000); // 2 to the -12
    executor_get_vsr(executor, 34, halves);
    ck_assert_uint_eq(halves[1], 0xc1400000c1400000); // -12
}

TEST(a_page_past_the_end_of_a_file_raises_sigbus)
{
    run(POWER, "sc; ld 4,4096(3)");
    executor_commit(executor, 0);
    write_file("short", "12345678");
    struct memory_source source = {.file = open("short", O_RDONLY)};
    ck_assert_int_eq(memory_map(executor_memory(executor), DATA, DATA_SIZE, MEMORY_READ, &source), 0);
    close(source.file);
    ck_assert_uint_eq(doubleword_at(DATA), 0x3837363534333231);
    executor_set(executor, REGISTER_PC, CODE + 4);
    executor_skip(executor, 1, &batch);
    ck_assert_int_eq(batch.fault.signal, SIGBUS);
}

TEST(a_copy_shares_only_shared_pages_and_keeps_the_protection)
{
    const uint64_t one = 1;
    const uint64_t shared = DATA + MEMORY_GRAIN;
    struct executor *child;
    run(POWER, "std 3,0(3); sc");
    executor_commit(executor, 0);
    struct memory *memory = executor_memory(executor);
    ck_assert_int_eq(
        memory_map(memory, shared, MEMORY_GRAIN, MEMORY_WRITE, &(struct memory_source){-1, 0, true}), 0);
    ck_assert_int_eq(memory_protect(memory, DATA, MEMORY_GRAIN, MEMORY_READ), 0);
    ck_assert_int_eq(executor_open(POWER, 0, &child), 0);
    ck_assert_int_eq(memory_copy(executor_memory(child), memory), 0);
    uint64_t copied;
    ck_assert_int_eq(memory_read(executor_memory(child), DATA, &copied, sizeof(copied)), 0);
    ck_assert_uint_eq(copied, DATA);
    ck_assert_int_eq(memory_write(executor_memory(child), DATA, &one, sizeof(one)), -EFAULT);
    ck_assert_int_eq(memory_write(executor_memory(child), shared, &one, sizeof(one)), 0);
    ck_assert_int_eq(memory_write(executor_memory(child), shared + MEMORY_GRAIN, &one, sizeof(one)), 0);
    ck_assert_uint_eq(doubleword_at(shared), 1);
    ck_assert_uint_eq(doubleword_at(shared + MEMORY_GRAIN), 0);
    executor_close(child);
}

TEST_EACH(random_bytes_never_crash_the_host, 3)
{
    enum {
        SIZE = 1 << 16
    };
    static uint8_t code[SIZE];
    for (size_t index = 0; index < SIZE; index++)
        code[index] = _i == X86 && lrand48() % 8 == 0 ? 0x0f : lrand48();
    executor = open_assembly(_i, ".space 0x10000");
    ck_assert_int_eq(memory_load(executor_memory(executor), CODE, code, SIZE), 0);
    ck_assert_int_eq(memory_protect(executor_memory(executor), CODE, SIZE, MEMORY_EXECUTE), 0);
    uint32_t executed = 0;
    for (uint32_t offset = 0; offset < SIZE; offset += 4) {
        for (uint32_t index = 0; index < 32; index++)
            executor_set(executor, index, index % 4 ? DATA + DATA_SIZE / 2 : 8);
        executor_set(executor, REGISTER_PC, CODE + offset);
        executor_run(executor, 4, PRIVILEGE_USER, &batch);
        executed += batch.count;
        executor_rewind(executor, batch.count);
        if (executor_get(executor, REGISTER_PC) != CODE + offset)
            ck_abort_msg("the rewind at %#x went astray", offset);
    }
    ck_assert_uint_gt(executed, SIZE / 16);
}

// Left to itself, Unicorn would look for these bytes in its own memory.
TEST(load_and_store_multiple_reach_our_memory_and_are_rewound)
{
    run(ISA_POWER_BIG, "li 30,1; li 31,2; stmw 30,0(3); lmw 29,0(3); sc");
    ck_assert_uint_eq(doubleword_at(DATA), 0x0200000001000000);
    ck_assert_uint_eq(executor_get(executor, 29), 1);
    ck_assert_uint_eq(executor_get(executor, 30), 2);
    executor_rewind(executor, 3);
    ck_assert_uint_eq(doubleword_at(DATA), 0);
}
