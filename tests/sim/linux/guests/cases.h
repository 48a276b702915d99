// The guest of the ABI tests. Its first argument names the case to run; a case prints what it sees.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __powerpc64__
#define PAGE ((size_t)65536)
#else
#define PAGE ((size_t)4096)
#endif
#define READ_WRITE (PROT_READ | PROT_WRITE)

extern char **case_arguments; // those after the case's name

void add_case(const char *name, void (*run)(void));

#define CASE(name)                                                                                           \
    static void case_##name(void);                                                                           \
    __attribute__((constructor)) static void add_##name(void)                                                \
    {                                                                                                        \
        add_case(#name, case_##name);                                                                        \
    }                                                                                                        \
    static void case_##name(void)

// Prints an expression and its value, or the name of errno if that is -1.
#define SHOW(expression) show(#expression, (int64_t)(expression))
void show(const char *expression, int64_t value);

// Runs a function in a child process, which then exits with 0.
pid_t spawn(void (*run)(void));
int32_t status_of(pid_t child);

void handle(int32_t number, void (*handler)(int, siginfo_t *, void *), int32_t flags);
char *map_zeroes(size_t size, int32_t sharing);
void print_file(const char *path);
