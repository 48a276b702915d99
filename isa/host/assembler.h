// Writes instructions for the host, which is x86-64.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum host_register {
    HOST_RAX,
    HOST_RCX,
    HOST_RDX,
    HOST_RBP = 5,
    HOST_RSI,
    HOST_RDI,
    HOST_R8,
    HOST_R10 = 10,
    HOST_R11,
    HOST_R12,
    HOST_R13,
    HOST_R14,
    HOST_R15,
};

enum {
    REX = 0x40,
    REX_W = 8,
    REX_R = 4,
    REX_B = 1,
    MOD_DISPLACED_8 = 0x40,
    MOD_DISPLACED_32 = 0x80,
    MOD_REGISTER = 0xc0,
    HOST_COMPARE_EXTENSION = 7, // stands for the register, with HOST_COMPARE_CONSTANT_8
};

// The high byte is 0x0f or nothing.
enum host_opcode {
    HOST_COMPARE = 0x3b,
    HOST_COMPARE_CONSTANT_8 = 0x80,
    HOST_STORE = 0x89,
    HOST_LOAD = 0x8b,
    HOST_LEA = 0x8d,
    HOST_STORE_CONSTANT_8 = 0xc6,
    HOST_CALL = 0xe8,
    HOST_JMP = 0xe9,
    HOST_LOAD_VECTOR = 0x0f10, // movups
    HOST_STORE_VECTOR = 0x0f11,
    HOST_JZ = 0x0f84,
    HOST_JNZ = 0x0f85,
    HOST_JA = 0x0f87,
    HOST_LOAD_8 = 0x0fb6, // movzx
    HOST_LOAD_16 = 0x0fb7,
};

struct code {
    uint8_t *next;
};

#define EMIT(code, ...) emit(code, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void emit(struct code *code, const void *bytes, size_t size)
{
    code->next = mempcpy(code->next, bytes, size);
}

static inline void emit_32(struct code *code, uint32_t value)
{
    emit(code, &value, sizeof(value));
}

static inline uint8_t modrm(uint8_t mod, uint8_t reg, uint8_t rm)
{
    return mod | reg % 8 << 3 | rm % 8;
}

static inline void emit_opcode(struct code *code, uint8_t rex, uint32_t opcode, uint8_t reg, uint8_t rm)
{
    rex |= (reg >= HOST_R8 ? REX_R : 0) | (rm >= HOST_R8 ? REX_B : 0);
    if (rex)
        EMIT(code, REX | rex);
    if (opcode > UINT8_MAX)
        EMIT(code, opcode >> 8);
    EMIT(code, opcode & UINT8_MAX);
}

// The ModRM byte and the displacement. The base is neither rsp nor r12.
static inline void emit_address(struct code *code, uint8_t reg, uint8_t base, int32_t displacement)
{
    if (displacement == (int8_t)displacement) {
        EMIT(code, modrm(MOD_DISPLACED_8, reg, base), displacement);
    } else {
        EMIT(code, modrm(MOD_DISPLACED_32, reg, base));
        emit_32(code, displacement);
    }
}

// `rex` is REX_W or 0.
static inline void emit_with_memory(struct code *code, uint8_t rex, uint32_t opcode, uint8_t reg,
                                    uint8_t base, int32_t displacement)
{
    emit_opcode(code, rex, opcode, reg, base);
    emit_address(code, reg, base, displacement);
}

static inline void emit_copy(struct code *code, uint8_t to, uint8_t from)
{
    emit_opcode(code, REX_W, HOST_LOAD, to, from);
    EMIT(code, modrm(MOD_REGISTER, to, from));
}

static inline void emit_constant(struct code *code, uint8_t to, uint64_t value)
{
    emit_opcode(code, value > UINT32_MAX ? REX_W : 0, 0xb8 + to % 8, 0, to);
    emit(code, &value, value > UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t));
}

// Points the branch that ends at `end` to `target`, which is within 2 GB.
static inline void aim_branch(uint8_t *end, const void *target)
{
    int32_t distance = (intptr_t)target - (intptr_t)end;
    memcpy(end - sizeof(distance), &distance, sizeof(distance));
}

// Returns the end of the branch.
static inline uint8_t *emit_branch(struct code *code, enum host_opcode opcode, const void *target)
{
    emit_opcode(code, 0, opcode, 0, 0);
    code->next += sizeof(int32_t);
    aim_branch(code->next, target);
    return code->next;
}

// `target` is within 2 GB.
static inline void emit_pointer(struct code *code, uint8_t to, const void *target)
{
    emit_opcode(code, REX_W, HOST_LEA, to, 0);
    EMIT(code, modrm(0, to, HOST_RBP));
    code->next += sizeof(int32_t);
    aim_branch(code->next, target);
}

static inline void emit_call(struct code *code, const void *function)
{
    intptr_t distance = (intptr_t)function - (intptr_t)(code->next + 1 + sizeof(int32_t));
    if (distance == (int32_t)distance) {
        emit_branch(code, HOST_CALL, function);
    } else {
        emit_constant(code, HOST_RAX, (uintptr_t)function);
        EMIT(code, 0xff, 0xd0); // call rax
    }
}
