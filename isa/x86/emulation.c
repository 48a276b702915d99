// The x86 instructions that the hook performs or watches.
#include "isa/access.h"
#include "isa/x86/cpu.h"
#include "isa/x86/decoder.h"

#include <signal.h>

enum {
    OPCODE_LOOPNE = 0xe0,
    OPCODE_LOOPE = 0xe1,
    OPCODE_JRCXZ = 0xe3,
    OPCODE_ESCAPE = 0x0f,
};

static uint64_t operand_address(const CPUX86State *cpu, const struct x86_instruction *instruction)
{
    uint64_t address = instruction->displacement;
    if (instruction->base)
        address += cpu->regs[instruction->base - X86_GPR];
    if (instruction->index)
        address += cpu->regs[instruction->index - X86_GPR] * instruction->scale;
    if (instruction->short_address)
        address = (uint32_t)address;
    return address + (instruction->segment ? cpu->segs[instruction->segment].base : 0);
}

static uint64_t read_integer_source(struct executor *executor, const struct x86_instruction *instruction)
{
    const CPUX86State *cpu = x86_cpu(executor);
    struct x86_operand source = instruction->operands[1];
    if (!source.number)
        return guest_load_slowly(executor, operand_address(cpu, instruction), source.size);
    return cpu->regs[source.number - X86_GPR] & (UINT64_MAX >> (64 - 8 * source.size));
}

static void write_integer_target(CPUX86State *cpu, const struct x86_instruction *instruction, uint64_t value)
{
    uint64_t *target = &cpu->regs[instruction->operands[0].number - X86_GPR];
    *target =
        instruction->operands[0].size == sizeof(uint16_t) ? (*target & ~(uint64_t)UINT16_MAX) | value : value;
}

// Unicorn 2.1 finds popcnt illegal, and takes lzcnt and tzcnt for bsr and bsf.
static void count_bits(struct executor *executor, const struct x86_instruction *instruction)
{
    uint64_t source = read_integer_source(executor, instruction);
    uint32_t width = 8 * instruction->operands[0].size;
    uint32_t count = __builtin_popcountll(source);
    uint32_t flags = 0;
    if (instruction->common.action != X86_POPCNT && !source) {
        count = width;
        flags = FLAG_CARRY;
    } else if (instruction->common.action == X86_LZCNT) {
        count = __builtin_clzll(source) - (64 - width);
    } else if (instruction->common.action == X86_TZCNT) {
        count = __builtin_ctzll(source);
    }
    write_integer_target(x86_cpu(executor), instruction, count);
    set_arithmetic_flags(x86_cpu(executor), flags | (count ? 0 : FLAG_ZERO));
}

static unsigned __int128 magnitude(unsigned __int128 value, uint32_t width, bool is_signed)
{
    uint32_t spare = 128 - width;
    value <<= spare;
    return (is_signed && value >> 127 ? -value : value) >> spare;
}

static uint8_t quotient_bits(struct executor *executor, const struct x86_instruction *instruction)
{
    const CPUX86State *cpu = x86_cpu(executor);
    struct x86_operand operand = instruction->operands[0];
    uint32_t width = 8 * operand.size;
    uint64_t source = operand.number
                          ? cpu->regs[operand.number - X86_GPR] >> 8 * instruction->high_byte
                          : guest_load_slowly(executor, operand_address(cpu, instruction), operand.size);
    unsigned __int128 dividend =
        width == 8 ? cpu->regs[RAX]
                   : (unsigned __int128)cpu->regs[RDX] << width | magnitude(cpu->regs[RAX], width, false);
    uint64_t divisor = magnitude(source, width, instruction->is_signed);
    uint64_t quotient = divisor ? magnitude(dividend, 2 * width, instruction->is_signed) / divisor : 0;
    return quotient ? 64 - __builtin_clzll(quotient) : 0;
}

static void set_subtraction_flags(CPUX86State *cpu, uint64_t left, uint64_t right, uint32_t size)
{
    cpu->cc_dst = left - right;
    cpu->cc_src = right;
    cpu->cc_op = CC_OP_SUBB + __builtin_ctz(size);
}

// In the 32-bit form Unicorn 2.1 clears the top of a register that is not written.
static void compare_and_exchange(struct executor *executor, const struct x86_instruction *instruction)
{
    CPUX86State *cpu = x86_cpu(executor);
    uint8_t target = instruction->operands[0].number;
    uint64_t address = operand_address(cpu, instruction);
    uint32_t expected = cpu->regs[RAX];
    uint32_t wanted = read_integer_source(executor, instruction);
    uint32_t found = target ? cpu->regs[target - X86_GPR] : guest_load(executor, address, sizeof(found));
    if (!target)
        guest_store(executor, address, found == expected ? wanted : found, sizeof(found));
    if (found != expected)
        cpu->regs[RAX] = found;
    else if (target)
        cpu->regs[target - X86_GPR] = wanted;
    set_subtraction_flags(cpu, expected, found, sizeof(found));
}

// With a lock prefix Unicorn 2.1 sets the flags from the old value.
static void negate(struct executor *executor, const struct x86_instruction *instruction)
{
    uint64_t address = operand_address(x86_cpu(executor), instruction);
    uint32_t size = instruction->operands[0].size;
    uint64_t value = guest_load_slowly(executor, address, size);
    guest_store_slowly(executor, address, -value, size);
    set_subtraction_flags(x86_cpu(executor), 0, value, size);
}

// An AMD processor with the SSE2 baseline, so that libraries choose code that can be run. With Unicorn's own
// answer the dynamic loader gives up.
static void identify_processor(struct executor *executor)
{
    enum {
        AUTH = 0x68747541,
        ENTI = 0x69746e65,
        CAMD = 0x444d4163,
        BASELINE_FEATURES = 0x078bfbff,
        LONG_MODE_FEATURES = 0x28100800, // syscall, NX, rdtscp and long mode
        LINE_OF_64_BYTES = 0x800,
        L1_32K = 0x20080140,
        L2_512K = 0x02006140,
        L3_32M = 0x01008140,
    };
    const uint32_t extended = 0x80000000;
    const uint32_t leaves[][5] = {
        // leaf, eax, ebx, ecx, edx
        {0, 7, AUTH, CAMD, ENTI},
        {1, executor->x86_signature, LINE_OF_64_BYTES, 0, BASELINE_FEATURES},
        {extended, extended + 6, AUTH, CAMD, ENTI},
        {extended + 1, executor->x86_signature, 0, 1, LONG_MODE_FEATURES},
        {extended + 5, 0, 0, L1_32K, L1_32K},
        {extended + 6, 0, 0, L2_512K, L3_32M},
        {0},
    };
    CPUX86State *cpu = x86_cpu(executor);
    size_t row = 0;
    while (row + 1 < sizeof(leaves) / sizeof(leaves[0]) && leaves[row][0] != (uint32_t)cpu->regs[RAX])
        row++;
    cpu->regs[RAX] = leaves[row][1];
    cpu->regs[RBX] = leaves[row][2];
    cpu->regs[RCX] = leaves[row][3];
    cpu->regs[RDX] = leaves[row][4];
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
    uint8_t code = (opcode == OPCODE_ESCAPE ? instruction->opcode : opcode) % 16;
    return conditions[code / 2] != code % 2;
}

// After the last pass of a rep, Unicorn comes to the instruction once more, to find that the count is 0.
bool x86_is_tail(struct executor *executor, const struct instruction *instruction, struct record *previous)
{
    if (instruction->action != X86_REPEAT || previous->address != instruction->record.address)
        return false;
    previous->taken = false;
    if (counter(x86_cpu(executor), (const struct x86_instruction *)instruction) != 0) {
        previous->decoded.traits |= IS_REPEAT;
        return false;
    }
    previous->next = instruction->record.next;
    return true;
}

void x86_perform(struct executor *executor, const struct instruction *instruction, struct record *record)
{
    const struct x86_instruction *whole = (const struct x86_instruction *)instruction;
    switch (instruction->action) {
    case X86_REPEAT:
        break;
    case X86_BRANCH_TO_NEXT:
        record->taken = branch_is_taken(x86_cpu(executor), whole);
        break;
    case X86_DIVIDE:
        record->decoded.quotient_bits = quotient_bits(executor, whole);
        break;
    case X86_CPUID:
        identify_processor(executor);
        break;
    case X86_PREFETCH:
        record->data_address = operand_address(x86_cpu(executor), whole);
        record->data_size = 1;
        break;
    case X86_POPCNT:
    case X86_LZCNT:
    case X86_TZCNT:
        count_bits(executor, whole);
        break;
    case X86_CMPXCHG:
        compare_and_exchange(executor, whole);
        break;
    case X86_LOCKED_NEG:
        negate(executor, whole);
        break;
    case X86_HARD_X87:
        x87_perform(executor->cpu, whole->opcode);
        break;
    case X86_SYSCALL:
        stop_for_system(executor, SYSTEM_CALL, 0, 0);
    case X86_RDTSC:
        stop_for_system(executor, SYSTEM_READ_TSC, 0, 0);
    case X86_RDTSCP:
        stop_for_system(executor, SYSTEM_READ_TSCP, 0, 0);
    case X86_BREAKPOINT:
        raise_signal(executor, SIGTRAP, SI_KERNEL, 0);
    case X86_PRIVILEGED:
        raise_signal(executor, SIGSEGV, SI_KERNEL, 0);
    default:
        x86_refuse(executor, record->address);
    }
}
