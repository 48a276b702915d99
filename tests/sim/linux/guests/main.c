#include "cases.h"

enum {
    MAX_CASES = 100
};

char **case_arguments;

static struct {
    const char *name;
    void (*run)(void);
} cases[MAX_CASES];
static size_t case_count;

void add_case(const char *name, void (*run)(void))
{
    cases[case_count].name = name;
    cases[case_count++].run = run;
}

void show(const char *expression, int64_t value)
{
    if (value == -1)
        printf("%s = %s\n", expression, strerrorname_np(errno));
    else
        printf("%s = %lld\n", expression, (long long)value);
}

pid_t spawn(void (*run)(void))
{
    pid_t child = fork();
    if (child == 0) {
        run();
        _exit(0);
    }
    return child;
}

int32_t status_of(pid_t child)
{
    int32_t status;
    return waitpid(child, &status, WUNTRACED) < 0 ? -1 : status & ~WCOREFLAG;
}

void handle(int32_t number, void (*handler)(int, siginfo_t *, void *), int32_t flags)
{
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags}, NULL);
}

char *map_zeroes(size_t size, int32_t sharing)
{
    return mmap(NULL, size, READ_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
}

void print_file(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file) {
        show(path, -1);
        return;
    }
    for (int32_t byte; (byte = getc(file)) != EOF;)
        putchar(byte ? byte : '|');
    fclose(file);
}

int main(int count, char **arguments)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    case_arguments = arguments + 2;
    for (size_t i = 0; count > 1 && i < case_count; i++) {
        if (strcmp(cases[i].name, arguments[1]) == 0) {
            cases[i].run();
            puts("done");
            return 0;
        }
    }
    return 2;
}
