// What differs between the three Linux ABIs, as a row of data for each.
#pragma once

#include "sim/linux/system.h"

enum {
    POWER_SP = 1,
    POWER_TOC = 2,
    POWER_ARGUMENT = 3,
    POWER_ENTRY = 12,
    POWER_TLS = 13,
    POWER_CR0_SO = 1 << 28,
};

enum x86_register {
    X86_RAX,
    X86_RCX,
    X86_RDX,
    X86_RBX,
    X86_RSP,
    X86_RBP,
    X86_RSI,
    X86_RDI,
    X86_R8,
    X86_R9,
    X86_R10,
    X86_R11,
};

// A signal handler about to be entered.
struct signal_delivery {
    const struct signal_info *info;
    const struct signal_action *action;
    uint64_t stack; // the frame goes below this
    uint64_t blocked;
    uint64_t return_address; // set by push_frame
};

struct fault {
    int32_t signal;
    int32_t code;
    uint64_t address;
    bool store;
    bool fetch;
    bool present; // the page is there, and only its protection is at fault
};

struct abi {
    enum isa isa;
    const char *description;
    const char *machine; // for uname
    const char *platform;
    const char *sysroot;
    bool is_power;
    bool big_endian;
    const char *const *call_names; // MAX_CALL_NUMBER of them
    uint8_t call_length;
    uint8_t number_register;
    uint8_t result_register;
    uint8_t argument_registers[6];
    uint8_t stack_register;
    uint8_t tls_register;
    uint8_t clone_tls_argument;
    uint8_t clone_child_tid_argument;
    uint32_t red_zone;
    uint64_t pie_base;
    const char *vdso_resource;
    uint64_t counter_hz;         // of the counter that the vDSO reads, or 0 for the core's clock
    uint32_t largest_page;       // that Linux can be built for
    uint32_t signal_frame_bytes; // the most that one takes, for AT_MINSIGSTKSZ
    struct trap (*describe_fault)(const struct fault *fault);
    int32_t (*push_frame)(struct task *task, struct signal_delivery *delivery);
    int32_t (*pop_frame)(struct task *task, uint64_t *blocked);
};

const struct abi *abi_of(enum isa isa);

void abi_set_result(const struct abi *abi, struct executor *executor, int64_t result);

// Points the registers at a function, which under POWER's ELFv1 is named by a descriptor.
int32_t abi_enter_function(struct task *task, uint64_t function, uint64_t bias);

struct trap power_describe_fault(const struct fault *fault);
struct trap x86_describe_fault(const struct fault *fault);

int32_t power_push_frame(struct task *task, struct signal_delivery *delivery);
int32_t power_pop_frame(struct task *task, uint64_t *blocked);
int32_t x86_push_frame(struct task *task, struct signal_delivery *delivery);
int32_t x86_pop_frame(struct task *task, uint64_t *blocked);
