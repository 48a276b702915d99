// The x86 instructions that the hook performs or watches.
#include "isa/x86/execute.h"

#include <signal.h>

enum {
    OPCODE_LOOPNE = 0xe0,
    OPCODE_LOOPE = 0xe1,
    OPCODE_JRCXZ = 0xe3,
    OPCODE_MOVS = 0xa4, // of bytes; the next is of wider elements
    OPCODE_STOS = 0xaa,
    FAST_STRING_BYTES = 32,
};

static void identify_processor(struct executor *executor)
{
    uint64_t *registers = x86_cpu(executor)->regs;
    struct x86_leaf leaf = x86_cpuid(&x86_state(executor)->processor, registers[RAX], registers[RCX]);
    registers[RAX] = leaf.eax;
    registers[RBX] = leaf.ebx;
    registers[RCX] = leaf.ecx;
    registers[RDX] = leaf.edx;
}

static uint64_t counter(const CPUX86State *cpu, const struct x86_instruction *instruction)
{
    return instruction->short_address ? (uint32_t)cpu->regs[RCX] : cpu->regs[RCX];
}

static bool branch_is_taken(const CPUX86State *cpu, const struct x86_instruction *instruction)
{
    uint8_t opcode = instruction->opcode >> 8;
    bool zero = cpu->eflags & FLAG_ZERO;
    if (opcode == OPCODE_JRCXZ)
        return counter(cpu, instruction) == 0;
    if (opcode >= OPCODE_LOOPNE)
        return counter(cpu, instruction) != 1 && opcode != (zero ? OPCODE_LOOPNE : OPCODE_LOOPE);
    bool carry = cpu->eflags & FLAG_CARRY;
    bool overflow = cpu->eflags & FLAG_OVERFLOW;
    bool sign = cpu->eflags & FLAG_SIGN;
    const bool conditions[] = {overflow,
                               carry,
                               zero,
                               carry || zero,
                               sign,
                               cpu->eflags & FLAG_PARITY,
                               sign != overflow,
                               zero || sign != overflow};
    return conditions[opcode % 16 / 2] != opcode % 2;
}

// After the last pass of a rep, Unicorn comes to the instruction once more, to find that the count is 0.
bool x86_is_tail(struct executor *executor, const struct instruction *instruction, struct record *previous)
{
    if (instruction->action != X86_REPEAT || previous->address != instruction->record.address)
        return false;
    previous->taken = false;
    if (counter(x86_cpu(executor), x86_instruction(instruction)) != 0) {
        previous->decoded.traits |= IS_REPEAT;
        return false;
    }
    previous->next = instruction->record.next;
    return true;
}

// A record has one address, so the passes of a copy show its source and its destination in turn. Each line
// of both then appears. Only the last pass waits for the one before.
static void describe_fast_pass(struct record *record, uint64_t source, uint64_t target, uint32_t size,
                               bool last)
{
    struct decoded *decoded = &record->decoded;
    bool shows_source = (decoded->traits & IS_LOAD) && (last || target / FAST_STRING_BYTES % 2 == 0);
    record->data_address = shows_source ? source : target;
    record->data_size = size;
    if (last)
        return;
    decoded->traits =
        (decoded->traits & ~(IS_LOAD | IS_STORE | STORES_ELSEWHERE)) | (shows_source ? IS_LOAD : IS_STORE);
    decoded->ops = 1;
    memset(decoded->targets, NO_TARGET, sizeof(decoded->targets));
}

// Like a Zen, moves up to 32 bytes in a pass of a rep movs or stos that goes upwards. Unicorn is left the
// last element. A pass stays within its pages, so that a fault comes at the right element.
static void speed_up_string(struct executor *executor, const struct x86_instruction *instruction,
                            struct record *record)
{
    uint64_t *registers = x86_cpu(executor)->regs;
    uint8_t opcode = instruction->opcode >> 8 & ~1;
    uint64_t source = registers[RSI] + *instruction->address.segment;
    uint64_t target = registers[RDI];
    uint64_t room = FAST_STRING_BYTES - target % FAST_STRING_BYTES;
    if (opcode == OPCODE_MOVS)
        room = bytes_in_page(source, target - source < room ? target - source : room);
    uint32_t element = instruction->operand_size;
    uint64_t count = room / element < registers[RCX] ? room / element : registers[RCX];
    if ((opcode != OPCODE_MOVS && opcode != OPCODE_STOS) || x86_cpu(executor)->df < 0 ||
        instruction->short_address || !count)
        return;
    uint8_t bytes[FAST_STRING_BYTES + sizeof(uint64_t)];
    uint32_t size = (count - 1) * element;
    if (opcode == OPCODE_MOVS)
        guest_read_slowly(executor, source, bytes, size);
    for (uint32_t done = 0; opcode == OPCODE_STOS && done < size; done += element)
        memcpy(bytes + done, &registers[RAX], sizeof(uint64_t));
    guest_write_slowly(executor, target, bytes, size);
    describe_fast_pass(record, source, target, size + element, count == registers[RCX]);
    registers[RCX] -= count - 1;
    registers[RSI] += opcode == OPCODE_MOVS ? size : 0;
    registers[RDI] += size;
}

static void check_popped_flags(struct executor *executor, const struct x86_instruction *instruction)
{
    uint64_t flags = guest_load(executor, x86_cpu(executor)->regs[RSP], instruction->operand_size);
    if (flags & TF_MASK)
        refuse_instruction(executor, "popf", X86_NO_SINGLE_STEPS);
    if (instruction->operand_size == sizeof(flags))
        set_alignment_check(executor, flags & AC_MASK);
}

// enter faults if the end of its frame cannot be written, which Unicorn 2.1 does not try.
static void check_frame(struct executor *executor, const struct x86_instruction *instruction)
{
    uint64_t pushes = 1 + instruction->immediates[1] % 32;
    uint64_t last_push = x86_cpu(executor)->regs[RSP] - pushes * sizeof(uint64_t);
    uint64_t end = last_push - instruction->frame_size;
    uint8_t *host;
    enum reach reach = memory_reach(&executor->memory, end, MEMORY_WRITE, &host);
    if (reach != NOT_MAPPED && reach != NOT_ALLOWED)
        return;
    executor->batch->fault.store = true;
    raise_memory_fault(executor, reach, end);
}

// The caller puts the number in the register, and the carry flag says that it was there to be had.
_Noreturn static void ask_for_random_number(struct executor *executor,
                                            const struct x86_instruction *instruction)
{
    stop_for_system(executor, SYSTEM_READ_RANDOM, instruction->operand_size,
                    (uint64_t *)instruction->operands[0] - x86_cpu(executor)->regs);
}

_Noreturn static void stop_in_kernel(struct executor *executor, enum system_operation operation)
{
    if (executor->privilege == PRIVILEGE_USER)
        x86_raise_protection_fault(executor);
    stop_for_system(executor, operation, (uint32_t)x86_cpu(executor)->regs[RCX], 0);
}

void x86_perform(struct executor *executor, const struct instruction *instruction, struct record *record)
{
    const struct x86_instruction *whole = x86_instruction(instruction);
    switch (instruction->action) {
    case X86_REPEAT:
        speed_up_string(executor, whole, record);
        break;
    case X86_BRANCH_TO_NEXT:
        record->taken = branch_is_taken(x86_cpu(executor), whole);
        break;
    case X86_POP_FLAGS:
        check_popped_flags(executor, whole);
        break;
    case X86_ENTER:
        check_frame(executor, whole);
        break;
    case X86_CPUID:
        identify_processor(executor);
        break;
    case X86_SYSCALL:
        stop_for_system(executor, SYSTEM_CALL, 0, 0);
    case X86_RDTSC:
        stop_for_system(executor, SYSTEM_READ_TSC, 0, 0);
    case X86_RDTSCP:
        stop_for_system(executor, SYSTEM_READ_TSCP, 0, 0);
    case X86_RDPMC:
        stop_for_system(executor, SYSTEM_READ_PMC, (uint32_t)x86_cpu(executor)->regs[RCX], 0);
    case X86_WRMSR:
        stop_in_kernel(executor, SYSTEM_WRITE_SPR);
    case X86_SYSRET:
        stop_in_kernel(executor, SYSTEM_RETURN);
    case X86_IRET:
        // A program may use it too, but its frame is not simulated.
        if (executor->privilege == PRIVILEGE_USER)
            x86_refuse(executor, record->address);
        stop_for_system(executor, SYSTEM_RETURN, 0, 0);
    case X86_RANDOM:
        ask_for_random_number(executor, whole);
    case X86_BREAKPOINT:
        raise_signal(executor, SIGTRAP, SI_KERNEL, 0);
    case X86_PRIVILEGED:
        x86_raise_protection_fault(executor);
    default:
        x86_refuse(executor, record->address);
    }
}
