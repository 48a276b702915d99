// What an observer sees of a skip.
#include "tests/isa/guest.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <string.h>

// Each loads twice from one line, stores to another, loads a vector from a third, and jumps to a new line of
// code. There it makes a store that faults.
static const struct {
    enum isa isa;
    const char *source;
} programs[] = {
    {ISA_POWER_LITTLE, "lis 3,0x2000; ld 4,8(3); lwz 4,16(3); stb 4,65(3); lfd 1,200(3); b 1f\n"
                       ".org 256; 1: li 3,64; std 4,0(3); sc"},
    {ISA_X86_64,
     "mov ebx,0x20000000; mov rax,[rbx+8]; mov eax,[rbx+16]; mov [rbx+65],al; movups xmm0,[rbx+200]\n"
     "jmp 1f; .org 256; 1: mov ebx,64; mov [rbx],rax; syscall"},
};

static void count_taken(void *total, const struct record *branches, uint32_t count)
{
    for (uint32_t index = 0; index < count; index++)
        *(uint32_t *)total += branches[index].taken;
}

TEST_EACH(each_line_is_logged_once_whether_or_not_branches_are_wanted, 2 * COUNT_OF(programs))
{
    static const uint64_t expected[] = {CODE + LINE_CODE,        DATA + LINE_LOADED,
                                        DATA + 64 + LINE_STORED, DATA + 192 + LINE_LOADED,
                                        CODE + 256 + LINE_CODE,  64 + LINE_STORED};
    struct line_log log = {0};
    uint32_t taken = 0;
    struct executor *executor = open_assembly(programs[_i / 2].isa, programs[_i / 2].source);
    struct batch batch;
    executor_skip_observed(executor, 100, &(struct skip_observer){&log, _i % 2 ? count_taken : NULL, &taken},
                           &batch);
    ck_assert_int_eq(batch.stop, STOP_FAULT);
    ck_assert_uint_eq(batch.count, 7);
    ck_assert_uint_eq(taken, _i % 2);
    ck_assert_uint_eq(log.count, COUNT_OF(expected));
    ck_assert_mem_eq(log.lines, expected, sizeof(expected));
    executor_close(executor);
}

static uint32_t drained;

static void drain(struct line_log *log)
{
    drained += log->count;
    log->count = 0;
}

// The loop goes ten times over twice as many lines as the filter holds.
TEST(a_full_log_is_handed_over_and_a_run_adds_nothing)
{
    struct line_log log = {.full = drain};
    struct executor *executor =
        open_assembly(ISA_X86_64, "1: movzx ecx,bx; mov eax,[rcx+0x20000000]; add ebx,64; jmp 1b");
    struct batch batch;
    executor_skip_observed(executor, 10 * 4 * 1024, &(struct skip_observer){.lines = &log}, &batch);
    memset(log.filter, 0, sizeof(log.filter));
    executor_run(executor, MAX_BATCH, PRIVILEGE_USER, &batch);
    ck_assert_uint_eq(drained, 2 * LINE_LOG_ENTRIES);
    ck_assert_uint_eq(drained + log.count, 1 + 10 * 1024);
    executor_close(executor);
}

// A load across two pages logs its line outside translated code, and so takes the place of the line at 0xfc0.
TEST(a_line_is_logged_again_after_another_has_taken_its_place)
{
    static const uint64_t expected[] = {CODE + LINE_CODE, DATA + 0xfc0, DATA + 0x8fc0, DATA + 0xfc0};
    struct line_log log = {0};
    struct executor *executor =
        open_assembly(ISA_X86_64, "mov ebx,0x20000fc0; mov eax,[rbx]; mov eax,[rbx]; fld tbyte ptr "
                                  "[rbx+0x803c]; mov eax,[rbx]; syscall");
    struct batch batch;
    executor_skip_observed(executor, 100, &(struct skip_observer){.lines = &log}, &batch);
    ck_assert_uint_eq(log.count, COUNT_OF(expected));
    ck_assert_mem_eq(log.lines, expected, sizeof(expected));
    executor_close(executor);
}

// Writes `mov al,1; jmp rcx` twice and runs it, and then changes the 1 to 2.
TEST(a_logged_store_changes_code_that_has_run_since_the_last)
{
    struct line_log log = {0};
    struct executor *executor =
        open_assembly(ISA_X86_64, "mov ebx,0x20000000; mov edx,0xe1ff01b0; mov [rbx],edx; mov [rbx],edx\n"
                                  "lea rcx,[rip+1f]; jmp rbx; 1: mov byte ptr [rbx+1],2\n"
                                  "lea rcx,[rip+2f]; jmp rbx; 2: mov [rbx+256],al; syscall");
    struct memory *memory = executor_memory(executor);
    ck_assert_int_eq(memory_protect(memory, DATA, MEMORY_GRAIN, MEMORY_READ | MEMORY_WRITE | MEMORY_EXECUTE),
                     0);
    struct batch batch;
    executor_skip_observed(executor, 100, &(struct skip_observer){.lines = &log}, &batch);
    uint8_t result = 0;
    ck_assert_int_eq(memory_read(memory, DATA + 256, &result, 1), 0);
    ck_assert_uint_eq(result, 2);
    executor_close(executor);
}

// The loop's one block lies in one line, in two, in two at the ends of the filter, and in three.
static const struct {
    uint32_t start, size, lines;
} blocks[] = {{64, 64, 1}, {100, 40, 2}, {32768 - 8, 16, 2}, {100, 120, 3}};

// A jump to 32 KiB further on takes the place in the filter of the block's last line.
TEST_EACH(a_block_is_logged_again_when_its_last_line_has_left_the_filter, COUNT_OF(blocks))
{
    uint32_t start = blocks[_i].start;
    uint32_t last_line = (start + blocks[_i].size - 1) / 64 * 64;
    char source[200];
    snprintf(source, sizeof(source), "b 1f; .org %u; 1: .fill %u,4,0x60000000; b 2f; .org %u; 2: b 1b", start,
             blocks[_i].size / 4 - 1, last_line + 32768);
    struct line_log log = {0};
    struct executor *executor = open_assembly(ISA_POWER_LITTLE, source);
    struct batch batch;
    executor_skip(executor, 1, &batch);
    executor_skip_observed(executor, 10 * (blocks[_i].size / 4 + 1), &(struct skip_observer){.lines = &log},
                           &batch);
    ck_assert_uint_eq(log.count, blocks[_i].lines - 1 + 10 * 2);
    ck_assert_uint_eq(log.lines[log.count - 2], CODE + last_line + LINE_CODE);
    executor_close(executor);
}

static void note_branches(void *text, const struct record *branches, uint32_t count)
{
    for (const struct record *branch = branches; branch < branches + count; branch++)
        sprintf(strchr(text, 0), "%lx>%lx%s ", branch->address - CODE, branch->next - CODE,
                branch->taken ? "" : "?");
}

// The conditional branches to the next instruction have hooks of their own. A fault keeps the last branch
// from running, and the instructions before it are executed twice.
static const struct {
    enum isa isa;
    const char *source, *branches;
} branchy[] = {
    {ISA_POWER_LITTLE, "li 3,0; cmpdi 3,0; beq 1f; 1: bne 2f; 2: b 3f; nop; 3: nop; ld 4,0(3); b 3b",
     "8>c c>10? 10>18 "},
    {ISA_X86_64, "xor ebx,ebx; jz 1f; 1: jnz 2f; 2: jmp 3f; nop; 3: nop; call [rbx]", "2>4 4>6? 6>9 "},
};

TEST_EACH(a_skip_lists_each_branch_that_has_run_once, COUNT_OF(branchy))
{
    char text[100] = "";
    struct executor *executor = open_assembly(branchy[_i].isa, branchy[_i].source);
    struct batch batch;
    executor_skip_observed(executor, 100, &(struct skip_observer){NULL, note_branches, text}, &batch);
    ck_assert_int_eq(batch.stop, STOP_FAULT);
    ck_assert_str_eq(text, branchy[_i].branches);
    executor_close(executor);
}
