// Declares Check tests that register themselves, and runs commands for them.
#pragma once

#include <check.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#undef fail // a deprecated name of Check's, and ours in sim/base/error.h

#define COUNT_OF(array) ((int32_t)(sizeof(array) / sizeof((array)[0])))

// Goes before a command of qemu-user, to make each instruction a block. QEMU 8.1 renamed the setting.
#define QEMU_STEPWISE "QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1 "

void test_register(const char *file, const TTest *const *test, int32_t repeats);

// Runs once for each _i below `repeats`. Every run has a process and an empty working folder of its own.
#define TEST_EACH(name, repeats)                                                                             \
    static const TTest *name;                                                                                \
    __attribute__((constructor)) static void register_##name(void)                                           \
    {                                                                                                        \
        test_register(__FILE__, &name, repeats);                                                             \
    }                                                                                                        \
    START_TEST(name)

#define TEST(name) TEST_EACH(name, 1)

// Holds on to memory until the test ends, so that it is no leak.
void *keep(void *memory);
char *keep_formatted(const char *format, va_list arguments);

// In a variadic function: its formatted text, which lives until the test ends.
#define FORMAT_ARGUMENTS(format)                                                                             \
    ({                                                                                                       \
        va_list arguments_;                                                                                  \
        va_start(arguments_, format);                                                                        \
        char *text_ = keep_formatted(format, arguments_);                                                    \
        va_end(arguments_);                                                                                  \
        text_;                                                                                               \
    })

struct shell_result {
    int32_t status; // 128 + the signal, if killed
    char *out;
    char *err;
};

// Runs a bash command with the built pmusim on PATH, $SOURCE, $BUILD and $WORKLOADS set, and no standard
// input.
__attribute__((format(printf, 1, 2))) struct shell_result shell(const char *format, ...);

// The same, but fails the test unless the status is 0. Returns standard output.
__attribute__((format(printf, 1, 2))) char *shell_ok(const char *format, ...);

// The text lives until the test ends.
char *read_file(const char *path);
void write_file(const char *path, const char *text);

#define assert_contains(text, part) ck_assert_msg(strstr(text, part), "no \"%s\" in: %.1500s", part, text)
