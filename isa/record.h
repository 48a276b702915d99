// One executed instruction, in the terms that the timing models and truth need. The same for every ISA.
#pragma once

#include <stdint.h>

enum privilege {
    PRIVILEGE_USER,
    PRIVILEGE_KERNEL,
    PRIVILEGE_HYPERVISOR,
    PRIVILEGE_COUNT,
};

// What an instruction does besides reaching memory. x86's `add rax, [rbx]` is CLASS_FIXED with IS_LOAD.
enum instruction_class {
    CLASS_NOP,
    CLASS_MEMORY, // only a load, a store or a cache operation
    CLASS_MOVE,   // a register copy that an x86 renamer can eliminate
    CLASS_FIXED,
    CLASS_MULTIPLY,
    CLASS_DIVIDE,
    CLASS_FLOAT, // scalar or vector arithmetic, comparison and conversion
    CLASS_FLOAT_DIVIDE,
    CLASS_VECTOR, // logic, permutes, moves and simple integer work in the vector unit
    CLASS_VECTOR_COMPLEX,
    CLASS_BRANCH,
    CLASS_CONDITION, // logic on POWER's condition register
    CLASS_SPECIAL,   // moves to and from LR, CTR, TAR, XER, CR and the like
    CLASS_BARRIER,   // waits for every older instruction, and holds back every younger one
    CLASS_SYSTEM,    // a barrier that the executor leaves to its caller: see STOP_SYSTEM
    CLASS_COUNT,
};

// Divides a class where some chip times its members differently. Each belongs to the class in its heading.
enum operation {
    OPERATION_OF_CLASS, // nothing sets it apart
    // CLASS_MOVE
    OPERATION_ZERO,        // a zeroing idiom, as `xor eax, eax` or `pxor xmm0, xmm0`; it names no source
    OPERATION_VECTOR_MOVE, // a whole vector register is copied
    // CLASS_FIXED
    OPERATION_SHIFT,        // and rotates and bit tests
    OPERATION_DOUBLE_SHIFT, // shld, shrd
    OPERATION_ADDRESS,      // lea with three terms
    OPERATION_SCALED,       // lea with two, of which one is a scaled index
    OPERATION_SELECT,       // cmov, setcc, isel, setb
    OPERATION_BIT_COUNT,    // popcnt, lzcnt, tzcnt; cntlz, cnttz
    OPERATION_BIT_SCAN,     // bsf, bsr
    // CLASS_MULTIPLY
    OPERATION_BIT_GATHER,    // pdep, pext, crc32; bpermd, pdepd, pextd, cfuged
    OPERATION_WIDE_MULTIPLY, // gives both halves of the product
    // CLASS_DIVIDE
    OPERATION_DIVIDE_WORD, // of 32 bits or fewer
    // CLASS_FLOAT, whose other members are additions, roundings and estimates
    OPERATION_FLOAT_MULTIPLY,
    OPERATION_FLOAT_MULTIPLY_ADD,
    OPERATION_FLOAT_COMPARE, // and minimum and maximum
    OPERATION_FLOAT_CONVERT,
    OPERATION_FLOAT_TO_FLAGS, // a comparison whose result crosses to the integer unit
    OPERATION_FLOAT_TO_FIXED, // a conversion into a general register
    OPERATION_FIXED_TO_FLOAT, // and out of one
    OPERATION_QUAD,           // quadruple precision
    OPERATION_MATRIX,         // an outer product of MMA
    // CLASS_FLOAT_DIVIDE
    OPERATION_DIVIDE_SINGLE,
    OPERATION_SQUARE_ROOT,
    OPERATION_SQUARE_ROOT_SINGLE,
    OPERATION_QUAD_DIVIDE, // and square root; also x87's transcendental instructions
    // CLASS_VECTOR
    OPERATION_PERMUTE,     // shuffles, packs and shifts within 128 bits
    OPERATION_CROSS_LANE,  // the same between the halves of 256 bits
    OPERATION_TO_VECTOR,   // from a general register
    OPERATION_FROM_VECTOR, // to a general register, or to the flags
    // CLASS_VECTOR_COMPLEX, whose other members are multiplications and sums across a vector
    OPERATION_CRYPTO,
    // CLASS_MEMORY
    OPERATION_VECTOR_ACCESS, // loads or stores a floating-point or vector register
    // CLASS_BARRIER, whose other members are full fences and serializing instructions
    OPERATION_LOAD_FENCE,  // lfence, isync
    OPERATION_STORE_FENCE, // sfence, lwsync, eieio
    OPERATION_PAUSE,
    OPERATION_COUNT,
};

enum instruction_trait {
    IS_LOAD = 1 << 0,
    IS_STORE = 1 << 1,
    IS_ATOMIC = 1 << 2,   // larx, stcx., or a locked x86 instruction
    IS_PREFETCH = 1 << 3, // has a data address, but is neither a load nor a store
    IS_CONDITIONAL = 1 << 4,
    IS_INDIRECT = 1 << 5,       // the target is in a register or in memory
    IS_CALL = 1 << 6,           // leaves a return address: LK = 1 on POWER
    IS_RETURN = 1 << 7,         // bclr with LK = 0, or ret
    IS_FUSIBLE = 1 << 8,        // x86 cmp or test that can share an op with a conditional branch after it
    IS_MICROCODED = 1 << 9,     // dispatches alone
    IS_REPEAT = 1 << 10,        // an x86 rep string pass that another pass follows; only the last one retires
    STORES_ELSEWHERE = 1 << 11, // it loads and stores, and the data address is the load's: `call [rax]`
    // Without this, two records of one instruction differ only in their addresses, stack pointer and `taken`.
    IS_VARIABLE = 1 << 12,
};

// Registers are numbered by each decoder, strictly between these two.
enum {
    NO_SOURCE = 0,
    NO_TARGET = 255
};

// How many records a core may want to see together before it times the first.
enum {
    MAX_LOOKAHEAD = 256
};

// What the encoding alone says.
struct decoded {
    uint16_t traits;
    uint8_t updated_base; // ready one addition after the address: RA of an update form, rsp of push and pop
    uint8_t ops;          // dispatch slots taken, at least 1: more if cracked or microcoded
    uint8_t address_sources[2]; // without a memory access, two more ordinary sources
    uint8_t instruction_class;
    uint8_t operation;
    uint8_t sources[3];
    uint8_t targets[3];
    uint8_t length;
    // Only in the record of an integer division, from its operands: the significant bits of the quotient.
    uint8_t quotient_bits;
};

struct record {
    uint64_t address;
    uint64_t next;         // the address executed next
    uint64_t data_address; // first byte accessed; valid if data_size is not 0
    struct decoded decoded;
    uint32_t word;      // the POWER instruction; on x86, 0 but for record_stack_pointer()
    uint16_t data_size; // 0 if nothing was accessed
    uint8_t taken;      // a branch that was taken, even if to the next instruction
    uint8_t privilege;
};

// A call, a return or an indirect jump also holds the stack pointer that it left, in a field that it has no
// other use for. A branch that accesses memory is x86's and has only `word` free, so bits 3 to 34 are kept.
enum {
    HOLDS_STACK_POINTER = IS_CALL | IS_RETURN | IS_INDIRECT,
    STACK_POINTER_SHIFT = 3,
};

static inline void record_set_stack_pointer(struct record *record, uint64_t stack_pointer)
{
    if (record->data_size)
        record->word = (uint32_t)(stack_pointer >> STACK_POINTER_SHIFT);
    else
        record->data_address = stack_pointer;
}

static inline uint64_t record_stack_pointer(const struct record *record)
{
    uint32_t kept =
        record->data_size ? record->word : (uint32_t)(record->data_address >> STACK_POINTER_SHIFT);
    return (uint64_t)kept << STACK_POINTER_SHIFT;
}
