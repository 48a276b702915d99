#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void *keep(void *memory)
{
    static void **kept;
    static size_t count;
    if (!memory)
        ck_abort_msg("nothing to keep: memory ran out, or a file did not parse");
    if ((count & (count - 1)) == 0)
        kept = reallocarray(kept, 2 * count + 1, sizeof *kept);
    return kept[count++] = memory;
}

char *keep_formatted(const char *format, va_list arguments)
{
    char *formatted = NULL;
    ck_assert_int_ge(vasprintf(&formatted, format, arguments), 0);
    return keep(formatted);
}

static char *read_stream(FILE *stream)
{
    ck_assert_int_eq(fseek(stream, 0, SEEK_END), 0);
    size_t size = (size_t)ftell(stream);
    char *text = keep(calloc(size + 1, 1));
    rewind(stream);
    ck_assert_uint_eq(fread(text, 1, size, stream), size);
    fclose(stream);
    return text;
}

char *read_file(const char *path)
{
    FILE *stream = fopen(path, "r");
    ck_assert_msg(stream, "cannot read %s", path);
    return read_stream(stream);
}

void write_file(const char *path, const char *text)
{
    FILE *stream = fopen(path, "w");
    ck_assert_msg(stream && fputs(text, stream) >= 0 && !fclose(stream), "cannot write %s", path);
}

static _Noreturn void become_shell(const char *command, FILE *out, FILE *err)
{
    char *path = NULL;
    if (asprintf(&path, BUILD_DIR ":%s", getenv("PATH")) < 0 || !freopen("/dev/null", "r", stdin))
        _exit(127);
    setenv("PATH", path, 1);
    setenv("SOURCE", SOURCE_DIR, 1);
    setenv("BUILD", BUILD_DIR, 1);
    setenv("WORKLOADS", BUILD_DIR "/traces/workloads", 1);
    setenv("XDG_CACHE_HOME", BUILD_DIR "/test-cache", 1);
    setenv("LC_ALL", "C", 1);
    // Meson sets these. One makes every pmusim load this build's library; the other slows each start tenfold.
    unsetenv("LD_LIBRARY_PATH");
    unsetenv("MALLOC_PERTURB_");
    dup2(fileno(out), STDOUT_FILENO);
    dup2(fileno(err), STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    execlp("bash", "bash", "-c", command, NULL);
    _exit(127);
}

static struct shell_result run(const char *command)
{
    FILE *out = tmpfile();
    FILE *err = tmpfile();
    pid_t child = fork();
    if (child == 0)
        become_shell(command, out, err);
    int32_t status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return (struct shell_result){status, read_stream(out), read_stream(err)};
}

struct shell_result shell(const char *format, ...)
{
    char *command = FORMAT_ARGUMENTS(format);
    return run(command);
}

char *shell_ok(const char *format, ...)
{
    char *command = FORMAT_ARGUMENTS(format);
    struct shell_result result = run(command);
    ck_assert_msg(result.status == 0, "status %d from: %.800s\n%.1500s", result.status, command, result.err);
    return result.out;
}
