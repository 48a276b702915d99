// Usage: random_c SEED
// Writes a random C program of loops over arrays of every arithmetic type, which prints a hash after each
// function. No result is undefined, or depends on an estimate that differs between x86 hosts.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT_OF(array) ((int32_t)(sizeof(array) / sizeof((array)[0])))
#define ONE_OF(array) (array)[below(COUNT_OF(array))]

enum {
    FUNCTIONS = 24,
    DEPTH = 3,
};

// The integers come first, and those that can be vectorized before the others.
static const char *const types[] = {"i8",  "u8",   "i16",  "u16", "i32", "u32", "i64",
                                    "u64", "i128", "u128", "f32", "f64", "f128"};
enum {
    NARROW_INTEGERS = 8,
    INTEGERS = 10,
    F32 = 10,
    F64 = 11,
    F128 = 12,
};

// In a form, A is an operand of the same type, X one of any type, C a condition and N a small number. T is
// the type, U its unsigned type or a wider one, W twice as wide, and B its bits.
static const char *const integer_forms[] = {
    "(T)((U)A + (U)A)",
    "(T)((U)A - (U)A)",
    "(T)((U)A * (U)A)",
    "(T)((U)A * (U)A + (U)A)",
    "(T)(A & A)",
    "(T)(A | ~A)",
    "(T)(A ^ (A & A))",
    "(T)((U)A << (A & (B - 1)))",
    "(T)(A >> (A & (B - 1)))",
    "(T)(A >> N)",
    "rotate_T(A, A)",
    "(T)(A / ((A & 63) + 2))",
    "(T)(A % ((A >> 2 | 1) * 2))",
    "(T)(A / (N + 3))",
    "(T)((W)(T)(A >> 1) * (T)(A >> B / 2) >> B / 2)",
    "(T)(((W)(A >> 1) + (A >> 1) + 1) >> 1)",
    "LEAST(A, A)",
    "MOST(A, A)",
    "(C ? A : A)",
    "(T)C",
    "(T)-C",
    "(T)__builtin_popcountll(A)",
    "(T)__builtin_clzll((u64)A | 1)",
    "(T)__builtin_ctz((u32)A | 1u << 31)",
    "(T)__builtin_bswap64(A)",
    "(T)__builtin_bswap32(A)",
    "(T)__builtin_parity(A)",
    "X",
    "X",
    "X",
};

static const char *const float_forms[] = {
    "(A + A)",
    "(A - A)",
    "(A * A)",
    "(A * A + A)",
    "(A - A * A)",
    "-(A * A + A)",
    "LEAST(A, A)",
    "MOST(A, A)",
    "(C ? A : A)",
    "(T)__builtin_fabs(A)",
    "(T)__builtin_floor(A)",
    "(T)__builtin_truncf(A)",
    "(T)__builtin_rint(A)",
    "(T)__builtin_copysign(A, A)",
    "X",
    "X",
    // These are not for single precision.
    "(A / (MOST(A, (T)0) + (T)0.3))",
    "(T)__builtin_sqrt(MOST(A, (T)0.1))",
};

static const char *const statements[] = {
    "for (int i = 0; i < n; i++) out_T[i] = A;",
    "for (int i = 0; i < n; i++) out_T[i] = A;",
    "for (int i = 0; i < 64; i++) out_T[i] = A;",
    "for (int i = 0; i < n; i++) if (C) out_T[i] = A;",
    "for (int i = 0; i < n; i++) { out_T[2 * i] = A; out_T[2 * i + 1] = A; }",
    "for (int i = n; i > 0; i--) out_T[n - i] = A;",
    "{ U sum = 0; for (int i = 0; i < n; i++) sum += A; out_T[N] = sum; }",
    "{ T best = 0; for (int i = 0; i < n; i++) best = MOST(best, A); out_T[N] = best; }",
    "for (int i = 0; i < n; i++) { if (C && i > 20) break; out_T[a_u8[i]] = A; }",
    "for (int i = 0; i < n; i++) switch (b_u8[i] % 6) { case 0: out_T[i] = A; break; case 1: out_T[i + 1] = "
    "N; "
    "case 2: out_T[i + 2] = b_T[i]; break; case 3: continue; case 4: out_T[0] = A; }",
    "{ int i = n / 2; out_T[i] = A; out_T[i + 1] = C ? A : A; }",
};

static const char prologue[] =
    "#include <stdint.h>\n#include <stdio.h>\n#include <string.h>\n"
    "typedef int8_t i8; typedef int16_t i16; typedef int32_t i32; typedef int64_t i64; typedef __int128 "
    "i128;\n"
    "typedef uint8_t u8; typedef uint16_t u16; typedef uint32_t u32; typedef uint64_t u64;\n"
    "typedef unsigned __int128 u128; typedef float f32; typedef double f64; typedef __float128 f128;\n"
    "#define LEAST(a, b) ({ __auto_type x = (a); __auto_type y = (b); x < y ? x : y; })\n"
    "#define MOST(a, b) ({ __auto_type p = (a); __auto_type q = (b); p > q ? p : q; })\n"
    "static u64 state = 88172645463325252, hash;\n"
    "static u64 draw(void) { state ^= state << 13; state ^= state >> 7; return state ^= state << 17; }\n"
    "__attribute__((noinline)) static void take(void *bytes, size_t size) {\n"
    "  for (size_t at = 0; at < size; at += 8) {\n"
    "    u64 word; memcpy(&word, (char *)bytes + at, 8); hash = (hash ^ word ^ hash >> 29) * 1099511628211; "
    "} }\n";

static int32_t below(int32_t limit)
{
    return (int32_t)(lrand48() % limit);
}

static int32_t any_type(void)
{
    static const int32_t rare[] = {NARROW_INTEGERS, NARROW_INTEGERS + 1, F128};
    return below(8) == 0 ? ONE_OF(rare) : below(3) == 0 ? F32 + below(2) : below(NARROW_INTEGERS);
}

static void expand(const char *form, int32_t type, int32_t depth);

static void write_operand(int32_t type, int32_t depth)
{
    static const char *const leaves[] = {"a_T[i]",     "a_T[i]",      "b_T[i]",       "b_T[i]", "b_T[i + 3]",
                                         "a_T[2 * i]", "b_T[99 - i]", "a_T[b_u8[i]]", "b_T[N]", "(T)i"};
    if (depth > 0 && below(5) && type < INTEGERS)
        expand(ONE_OF(integer_forms), type, depth - 1);
    else if (depth > 0 && below(5) && type >= INTEGERS)
        expand(float_forms[below(COUNT_OF(float_forms) - (type == F32 ? 2 : 0))], type, depth - 1);
    else if (below(6))
        expand(leaves[below(below(3) ? 4 : COUNT_OF(leaves))], type, 0);
    else if (type < INTEGERS)
        printf("(%s)%#lxull", types[type], ((uint64_t)mrand48() << 32 ^ lrand48()) >> below(64));
    else
        printf("(%s)%a", types[type], (below(2000) - 999) / (below(2) ? 8.0 : 7.0));
}

// A floating-point number is brought into range before it becomes an integer, and the reverse keeps numbers
// small enough to stay finite.
static void write_conversion(int32_t type, int32_t depth)
{
    int32_t from = any_type();
    printf("(%s)", types[type]);
    if (from >= INTEGERS && type < INTEGERS)
        expand("LEAST(MOST(a_T[i], (T)0.25) * b_T[i] * b_T[i], (T)127)", from, 0);
    else if (from < INTEGERS && type >= INTEGERS)
        expand("(T)(A % 1000)", from, depth);
    else
        expand("(A)", from, depth);
}

static void write_condition(int32_t type, int32_t depth)
{
    static const char *const comparisons[] = {"(A < A)", "(A >= A)", "(A > 0)", "(A != A)", "(A == (T)N)"};
    expand(ONE_OF(comparisons), below(3) ? type : any_type(), depth / 2);
}

static bool is_capital(char character)
{
    return character >= 'A' && character <= 'Z';
}

static void expand(const char *form, int32_t type, int32_t depth)
{
    bool integer = type < INTEGERS;
    for (const char *at = form; *at; at++) {
        bool alone = !is_capital(at[1]) && (at == form || !is_capital(at[-1]));
        switch (alone ? *at : '\0') {
        case 'A':
            write_operand(type, depth);
            break;
        case 'X':
            write_conversion(type, depth);
            break;
        case 'C':
            write_condition(type, depth);
            break;
        case 'N':
            printf("%d", below(8));
            break;
        case 'B':
            printf("%d", 8 << type / 2);
            break;
        case 'T':
            fputs(types[type], stdout);
            break;
        case 'U':
            fputs(types[!integer ? type : type < 4 ? 5 : type | 1], stdout);
            break;
        case 'W':
            fputs(types[type < NARROW_INTEGERS ? type + 2 : type | 1], stdout);
            break;
        default:
            putchar(*at);
        }
    }
}

int main(int count, char **arguments)
{
    if (count != 2) {
        fputs("usage: random_c SEED\n", stderr);
        return 2;
    }
    srand48(strtol(arguments[1], NULL, 10));
    fputs(prologue, stdout);
    for (int32_t type = 0; type < COUNT_OF(types); type++)
        expand("T a_T[256], b_T[256], out_T[256];\n", type, 0);
    for (int32_t type = 0; type < INTEGERS; type++)
        expand("static inline T rotate_T(T v, T by) { U u = (U)v & (U)-1 >> (8 * sizeof(U) - B); "
               "return u << (by & (B - 1)) | u >> (-(U)by & (B - 1)); }\n",
               type, 0);
    for (int32_t function = 0; function < FUNCTIONS; function++) {
        printf("__attribute__((noinline)) void f%d(int n) {\n", function);
        for (int32_t statement = 0; statement < 2; statement++) {
            int32_t type = any_type();
            expand(ONE_OF(statements), type, 1 + below(DEPTH));
            expand("\ntake(out_T, sizeof out_T);\n", type, 0);
        }
        puts("}");
    }
    puts("int main(int count, char **arguments) {\nfor (int round = 0; round < 2; round++) {");
    for (int32_t type = 0; type < COUNT_OF(types); type++)
        expand(type < INTEGERS ? "for (int i = 0; i < 256; i++) { a_T[i] = (u128)draw() << 64 | draw(); "
                                 "b_T[i] = (i64)draw() >> draw() % 64; }\n"
                               : "for (int i = 0; i < 256; i++) { a_T[i] = (i32)draw() * (T)0x1.3p-23; "
                                 "b_T[i] = (i8)draw() * (T)0.125 + (T)0.0625; }\n",
               type, 0);
    for (int32_t function = 0; function < FUNCTIONS; function++)
        printf("f%d(%d + round + count); printf(\"f%d %%lx\\n\", hash);\n", function, 60 + below(30),
               function);
    puts("} }");
    return 0;
}
