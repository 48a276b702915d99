// What the records of x86 instructions tell the pipeline.
#include "tests/isa/guest.h"
#include "tests/support/test.h"

#include <stdio.h>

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
        {"lea rax,[rbx+2*rcx]", CLASS_FIXED, OPERATION_ADDRESS},
        {"div ebx", CLASS_DIVIDE, OPERATION_DIVIDE_WORD},
        {"mulsd xmm0,xmm1", CLASS_FLOAT, OPERATION_FLOAT_MULTIPLY},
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

TEST(a_division_has_the_bits_of_its_quotient)
{
    ck_assert_uint_eq(last_record("mov eax,1000; mov ecx,7; div ecx").decoded.quotient_bits, 8);
    ck_assert_uint_eq(
        last_record("mov rax,-1000; cqo; mov qword ptr [rbx],3; idiv qword ptr [rbx]").decoded.quotient_bits,
        9);
    ck_assert_uint_eq(last_record("mov edx,1; mov ecx,2; div rcx").decoded.quotient_bits, 64);
    ck_assert_uint_eq(last_record("mov eax,100; mov ch,101; div ch").decoded.quotient_bits, 0);
}
