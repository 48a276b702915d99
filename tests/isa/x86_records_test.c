// What the records of x86 instructions tell the pipeline.
#include "tests/isa/guest.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <string.h>

// The record of the last instruction of `source`. rbx points to DATA.
static struct record last_record(const char *source)
{
    char text[200];
    snprintf(text, sizeof(text), "%s; syscall", source);
    struct executor *executor = open_assembly(ISA_X86_64, text);
    struct batch batch;
    executor_set(executor, 3, DATA);
    executor_run(executor, MAX_BATCH, PRIVILEGE_USER, &batch);
    ck_assert_msg(batch.stop == STOP_SYSTEM, "%s stops", source);
    struct record record = batch.records[batch.count - 2];
    executor_close(executor);
    return record;
}

TEST(an_operation_sets_an_instruction_apart_from_its_class)
{
    static const struct {
        const char *source;
        uint8_t instruction_class;
        uint8_t operation;
    } rows[] = {
        {"pxor xmm1,xmm1", CLASS_MOVE, OPERATION_ZERO},
        {"movaps xmm1,xmm2", CLASS_MOVE, OPERATION_VECTOR_MOVE},
        {"movsd xmm1,[rbx]", CLASS_MEMORY, OPERATION_VECTOR_ACCESS},
        {"lea rax,[rbx+rcx]", CLASS_FIXED, OPERATION_OF_CLASS},
        {"lea rax,[rbx+2*rcx]", CLASS_FIXED, OPERATION_SCALED},
        {"lea rax,[2*rcx+8]", CLASS_FIXED, OPERATION_SCALED},
        {"lea rax,[rbx+2*rcx+8]", CLASS_FIXED, OPERATION_ADDRESS},
        {"mul rbx", CLASS_MULTIPLY, OPERATION_WIDE_MULTIPLY},
        {"imul rbx", CLASS_MULTIPLY, OPERATION_WIDE_MULTIPLY},
        {"imul rax,rbx", CLASS_MULTIPLY, OPERATION_OF_CLASS},
        {"div ebx", CLASS_DIVIDE, OPERATION_DIVIDE_WORD},
        {"ucomisd xmm0,xmm1", CLASS_FLOAT, OPERATION_FLOAT_TO_FLAGS},
        {"cvtsi2sd xmm0,rax", CLASS_FLOAT, OPERATION_FIXED_TO_FLOAT},
        {"cvttsd2si rax,xmm0", CLASS_FLOAT, OPERATION_FLOAT_TO_FIXED},
        {"cvtsi2sd xmm0,qword ptr [rbx]", CLASS_FLOAT, OPERATION_FLOAT_CONVERT},
        {"mulsd xmm0,xmm1", CLASS_FLOAT, OPERATION_FLOAT_MULTIPLY},
        {"vpxor xmm1,xmm2,xmm2", CLASS_MOVE, OPERATION_ZERO},
        {"vmovdqu [rbx],ymm1", CLASS_MEMORY, OPERATION_VECTOR_ACCESS},
        {"vbroadcastsd ymm1,[rbx]", CLASS_MEMORY, OPERATION_VECTOR_ACCESS},
        {"vfmadd231pd ymm0,ymm1,[rbx]", CLASS_FLOAT, OPERATION_FLOAT_MULTIPLY_ADD},
        {"vpmovzxbw ymm0,xmm1", CLASS_VECTOR, OPERATION_CROSS_LANE},
        {"vpshufb ymm0,ymm1,ymm2", CLASS_VECTOR, OPERATION_PERMUTE},
        {"pext rax,rbx,rcx", CLASS_MULTIPLY, OPERATION_BIT_GATHER},
        {"movzx eax,byte ptr [rbx]", CLASS_MEMORY, OPERATION_OF_CLASS},
        {"movq rax,xmm1", CLASS_VECTOR, OPERATION_FROM_VECTOR},
    };
    for (int32_t index = 0; index < COUNT_OF(rows); index++) {
        struct decoded decoded = last_record(rows[index].source).decoded;
        ck_assert_msg(decoded.instruction_class == rows[index].instruction_class &&
                          decoded.operation == rows[index].operation,
                      "%s is of class %u and operation %u", rows[index].source, decoded.instruction_class,
                      decoded.operation);
    }
}

TEST(an_instruction_is_not_taken_for_an_earlier_one_with_another_constant)
{
    ck_assert_uint_eq(last_record("lea rax,[rbx+rcx+1]; {disp8} lea rax,[rbx+rcx]").decoded.operation,
                      OPERATION_OF_CLASS);
    ck_assert_uint_eq(last_record("{disp8} lea rax,[rbx+rcx]; lea rax,[rbx+rcx+1]").decoded.operation,
                      OPERATION_ADDRESS);
    ck_assert(last_record("xor eax,eax; jz 1f; nop; 1: jz 2f; 2:").taken);
    ck_assert_uint_eq(last_record("mov eax,[rbx+8]; mov eax,[rbx+24]").data_address, DATA + 24);
}

TEST(a_division_has_the_bits_of_its_quotient)
{
    ck_assert_uint_eq(last_record("mov eax,1000; mov ecx,7; div ecx").decoded.quotient_bits, 8);
    ck_assert_uint_eq(
        last_record("mov rax,-1000; cqo; mov qword ptr [rbx],3; idiv qword ptr [rbx]").decoded.quotient_bits,
        9);
    ck_assert_uint_eq(last_record("mov edx,1; mov ecx,2; div rcx").decoded.quotient_bits, 64);
    ck_assert_uint_eq(last_record("mov eax,100; mov ch,101; div ch").decoded.quotient_bits, 0);
}

// Each register is a letter: a to d for rax, rcx, rdx and rbx, q onwards for xmm0 onwards, and F for the
// flags.
static void name_registers(const uint8_t *numbers, size_t count, char *names)
{
    for (uint8_t number = 1; number <= 33; number++)
        if (memchr(numbers, number, count))
            *names++ = number == 33 ? 'F' : (char)('a' + number - 1);
    *names = 0;
}

TEST(a_result_depends_on_what_it_merges_with_and_on_nothing_else)
{
    static const char *const rows[][3] = {
        {"mov al,cl", "ab", "a"},
        {"movzx eax,cl", "b", "a"},
        {"sete al", "aF", "a"},
        {"sbb eax,eax", "F", "aF"},
        {"inc eax", "a", "aF"},
        {"bsf eax,ecx", "ab", "aF"},
        {"tzcnt eax,ecx", "b", "aF"},
        {"shlx eax,ecx,ebx", "bd", "a"},
        {"mulx rax,rcx,rbx", "cd", "ab"},
        {"sqrtsd xmm0,xmm1", "qr", "q"},
        {"movsd xmm0,[rbx]", "", "q"},
        {"movsd xmm0,xmm1", "qr", "q"},
        {"movhps xmm0,[rbx]", "q", "q"},
        {"vaddpd ymm0,ymm1,ymm2", "rs", "q"},
        {"vfmadd231sd xmm0,xmm1,xmm2", "qrs", "q"},
        {"pcmpeqd xmm1,xmm1", "", "r"},
        {"blendvps xmm1,xmm2", "qrs", "r"},
    };
    for (int32_t index = 0; index < COUNT_OF(rows); index++) {
        struct decoded decoded = last_record(rows[index][0]).decoded;
        char sources[4], targets[4];
        name_registers(decoded.sources, sizeof(decoded.sources), sources);
        name_registers(decoded.targets, sizeof(decoded.targets), targets);
        ck_assert_msg(!strcmp(sources, rows[index][1]) && !strcmp(targets, rows[index][2]),
                      "%s reads %s and writes %s", rows[index][0], sources, targets);
    }
}

TEST(a_record_has_the_bytes_that_a_vector_instruction_reaches)
{
    static const struct {
        const char *source;
        uint32_t offset, size;
    } rows[] = {
        {"vaddps ymm0,ymm0,[rbx+4090]", 4090, 32},
        {"cvtps2pd xmm0,[rbx+8]", 8, 8},
        {"pcmpeqd xmm1,xmm1; vmaskmovps [rbx+16],ymm1,ymm0", 16, 16},
        {"pcmpeqd xmm1,xmm1; pcmpeqd xmm2,xmm2; vpgatherdd xmm0,[rbx+4*xmm1+16],xmm2", 12, 4},
        {"lea rax,[rbx+100]; clzero", 64, 64},
    };
    for (int32_t index = 0; index < COUNT_OF(rows); index++) {
        struct record record = last_record(rows[index].source);
        ck_assert_uint_eq(record.data_address, DATA + rows[index].offset);
        ck_assert_uint_eq(record.data_size, rows[index].size);
    }
}
