// Linux's scalar types, their limits, and error numbers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <uapi/asm-generic/errno.h>

#define __LITTLE_ENDIAN_BITFIELD
#define __BITS_PER_LONG 64
#define BITS_PER_LONG 64

typedef uint8_t u8, __u8;
typedef int8_t s8, __s8;
typedef uint16_t u16, __u16, umode_t;
typedef int16_t s16, __s16;
typedef uint32_t u32, __u32;
typedef int32_t s32, __s32;
typedef unsigned long long u64, __u64, phys_addr_t;
typedef long long s64, __s64;
typedef long ssize_t;
#define __aligned_u64 __u64 __aligned(8)

#define U8_MAX UINT8_MAX
#define U16_MAX UINT16_MAX
#define U32_MAX UINT32_MAX
#define U64_MAX (~0ULL)
#define S32_MAX INT32_MAX
#define S64_MAX __LONG_LONG_MAX__
#define INT_MAX __INT_MAX__
#define UINT_MAX (~0U)
#define LONG_MAX __LONG_MAX__
#define ULONG_MAX (~0UL)

#define ENOTSUPP 524
#define MAX_ERRNO 4095
#define IS_ERR_VALUE(value) ((unsigned long)(value) >= (unsigned long)-MAX_ERRNO)
#define IS_ERR(pointer) IS_ERR_VALUE(pointer)
#define ERR_PTR(error) ((void *)(long)(error))
#define PTR_ERR(pointer) ((long)(pointer))
