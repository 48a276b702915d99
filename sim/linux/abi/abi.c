#include "sim/linux/abi/abi.h"

#include "sim/linux/abi/layouts.h"
#include "sim/linux/memory/space.h"

static const char *const power_call_names[MAX_CALL_NUMBER] = {
#include "sim/linux/power_call_names.inc"
};

static const char *const x86_call_names[MAX_CALL_NUMBER] = {
#include "sim/linux/x86_call_names.inc"
};

#define POWER_ABI                                                                                            \
    .platform = "power8", .is_power = true, .call_names = power_call_names, .call_length = 4,                \
    .number_register = 0, .result_register = POWER_ARGUMENT, .argument_registers = {3, 4, 5, 6, 7, 8},       \
    .stack_register = POWER_SP, .tls_register = POWER_TLS, .clone_tls_argument = 3,                          \
    .clone_child_tid_argument = 4, .red_zone = 512, .pie_base = UINT64_C(0x100000000),                       \
    .counter_hz = LINUX_TIME_BASE_HZ, .largest_page = 64 << 10, .signal_frame_bytes = 4224,                  \
    .describe_fault = power_describe_fault, .push_frame = power_push_frame, .pop_frame = power_pop_frame

static const struct abi power_little = {
    POWER_ABI,
    .isa = ISA_POWER_LITTLE,
    .description = "little-endian POWER",
    .machine = "ppc64le",
    .vdso_resource = "sim/linux/vdso/vdso-ppc64le.so",
    .sysroot = "/usr/powerpc64le-linux-gnu",
};

static const struct abi power_big = {
    POWER_ABI,
    .isa = ISA_POWER_BIG,
    .description = "big-endian POWER",
    .machine = "ppc64",
    .vdso_resource = "sim/linux/vdso/vdso-ppc64.so",
    .sysroot = "/usr/powerpc64-linux-gnu",
    .big_endian = true,
};

static const struct abi x86_64 = {
    .isa = ISA_X86_64,
    .description = "x86-64",
    .machine = "x86_64",
    .platform = "x86_64",
    .sysroot = "/",
    .call_names = x86_call_names,
    .call_length = 2,
    .number_register = X86_RAX,
    .result_register = X86_RAX,
    .argument_registers = {X86_RDI, X86_RSI, X86_RDX, X86_R10, X86_R8, X86_R9},
    .stack_register = X86_RSP,
    .tls_register = REGISTER_FS_BASE,
    .clone_tls_argument = 4,
    .clone_child_tid_argument = 3,
    .red_zone = 128,
    .pie_base = UINT64_C(0x555555554000),
    .vdso_resource = "sim/linux/vdso/vdso-x86_64.so",
    .largest_page = PAGE_BYTES,
    .signal_frame_bytes = 1776, // with AVX's state
    .describe_fault = x86_describe_fault,
    .push_frame = x86_push_frame,
    .pop_frame = x86_pop_frame,
};

const struct abi *abi_of(enum isa isa)
{
    static const struct abi *const abis[] = {
        [ISA_POWER_LITTLE] = &power_little, [ISA_POWER_BIG] = &power_big, [ISA_X86_64] = &x86_64};
    return abis[isa];
}

void abi_set_result(const struct abi *abi, struct executor *executor, int64_t result)
{
    enum {
        MAX_ERRNO = 4095
    };
    if (abi->is_power) {
        bool failed = result < 0 && result >= -MAX_ERRNO;
        uint64_t condition = executor_get(executor, REGISTER_CR) & ~(uint64_t)POWER_CR0_SO;
        executor_set(executor, REGISTER_CR, failed ? condition | POWER_CR0_SO : condition);
        result = failed ? -result : result;
    }
    executor_set(executor, abi->result_register, (uint64_t)result);
}

int32_t abi_enter_function(struct task *task, uint64_t function, uint64_t bias)
{
    const struct address_space *space = task->process->space;
    if (space->has_function_descriptors) {
        uint64_t descriptor[2];
        if (read_words(task, function, descriptor, 2) < 0)
            return -EFAULT;
        function = descriptor[0] + bias;
        executor_set(space->executor, POWER_TOC, descriptor[1] + bias);
    } else if (task->system->abi->is_power) {
        executor_set(space->executor, POWER_ENTRY, function);
    }
    executor_set(space->executor, REGISTER_PC,
                 task->system->abi->is_power ? function & ~UINT64_C(3) : function);
    return 0;
}
