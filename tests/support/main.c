// Usage: pmusim-tests [SUITE [TEST]]
#include "tests/support/test.h"

#include <ftw.h>
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_TESTS = 4096,
    SECONDS_PER_TEST = 400,
    MAX_FINDINGS_SHOWN = 4,
    FINDING_BYTES_SHOWN = 2500,
};

static struct registration {
    const char *file;
    const TTest *test;
    int32_t repeats;
} registry[MAX_TESTS];
static int32_t registered;
static char scratch[] = "/tmp/pmusim-tests-XXXXXX";

void test_register(const char *file, const TTest *const *test, int32_t repeats)
{
    if (registered == MAX_TESTS)
        abort();
    registry[registered++] = (struct registration){basename(file), *test, repeats};
}

static void enter_empty_folder(void)
{
    char folder[sizeof scratch + 8];
    snprintf(folder, sizeof folder, "%s/XXXXXX", scratch);
    if (!mkdtemp(folder) || chdir(folder))
        abort();
}

// A sanitized program that the test starts writes its findings to a file, since the test may ignore its
// status.
static void redirect_sanitizers(void)
{
    char options[sizeof scratch + 64];
    snprintf(options, sizeof options, "log_path=%s/finding-%d:print_stacktrace=1", scratch, getpid());
    setenv("ASAN_OPTIONS", options, 1);
    setenv("UBSAN_OPTIONS", options, 1);
}

static void fail_on_findings(void)
{
    char pattern[sizeof scratch + 64];
    snprintf(pattern, sizeof pattern, "%s/finding-%d.*", scratch, getpid());
    glob_t found;
    bool any = glob(pattern, 0, NULL, &found) == 0;
    globfree(&found);
    if (any)
        ck_abort_msg("a sanitizer found a fault; see %s on standard error", basename(pattern));
}

// This is left to the end, because a test that fails by itself never reaches fail_on_findings().
static void print_findings(void)
{
    char pattern[sizeof scratch + 64];
    snprintf(pattern, sizeof pattern, "%s/finding-*", scratch);
    glob_t found;
    glob(pattern, 0, NULL, &found);
    for (size_t index = 0; index < found.gl_pathc && index < MAX_FINDINGS_SHOWN; index++) {
        FILE *stream = fopen(found.gl_pathv[index], "r");
        char text[FINDING_BYTES_SHOWN] = "";
        if (stream && fread(text, 1, sizeof text - 1, stream))
            fprintf(stderr, "%s:\n%s\n", basename(found.gl_pathv[index]), text);
        if (stream)
            fclose(stream);
    }
    globfree(&found);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int32_t is_in_suite(const struct registration *entry, const char *suite)
{
    size_t length = strlen(suite);
    return !strncmp(entry->file, suite, length) && entry->file[length] == '.';
}

int main(int argc, char **argv)
{
    if (!mkdtemp(scratch))
        return EXIT_FAILURE;
    Suite *suite = suite_create(argc > 1 ? argv[1] : "pmusim");
    for (const struct registration *entry = registry; entry < registry + registered; entry++) {
        if ((argc > 1 && !is_in_suite(entry, argv[1])) ||
            (argc > 2 && strcmp(entry->test->name, argv[2]) != 0))
            continue;
        TCase *test_case = tcase_create(entry->file);
        tcase_set_timeout(test_case, SECONDS_PER_TEST);
        tcase_add_checked_fixture(test_case, enter_empty_folder, NULL);
        tcase_add_checked_fixture(test_case, redirect_sanitizers, fail_on_findings);
        tcase_add_loop_test(test_case, entry->test, 0, entry->repeats);
        suite_add_tcase(suite, test_case);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int32_t passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    print_findings();
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
