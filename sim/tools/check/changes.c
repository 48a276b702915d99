#include "sim/tools/check/changes.h"

#include "sim/base/error.h"
#include "sim/driver/tree.h"
#include "sim/tools/check/source_text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// A file in one of the trees.
struct version {
    const char *path;
    struct source_text text;
    const struct covered_file *coverage;
    bool is_baseline;
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static uint8_t flags_of_statement(const struct version *file, size_t first)
{
    uint8_t flags = 0;
    for (size_t line = first; line <= file->text.count && file->text.lines[line].statement == first; line++)
        flags |= coverage_of_line(file->coverage, line);
    return flags;
}

// The preprocessor prints nothing for an #if or an #include, so these go by the rest of their region.
static bool is_directive_compiled(const struct version *file, size_t line)
{
    const struct source_line *lines = file->text.lines;
    size_t first = lines[line].statement;
    if (starts_with(lines[first].code, "#define") || starts_with(lines[first].code, "#undef"))
        return flags_of_statement(file, first);
    if (!file->coverage || starts_with(lines[first].code, "#error"))
        return false;
    // An #if, #else or #endif counts as part of the region around it. Find where that starts.
    bool closes = starts_with(lines[first].code, "#endif") || starts_with(lines[first].code, "#el");
    int32_t depth = closes;
    size_t start = first - 1;
    for (; start > 0 && depth >= 0; start--) {
        const char *code = lines[start].code;
        depth +=
            starts_with(code, "#endif") - starts_with(code, "#if") - (!depth && starts_with(code, "#el"));
    }
    if (depth >= 0)
        return true;
    // A region may hold nothing but such lines, and then counts as left out.
    for (size_t next = start + 2; next <= file->text.count && depth < 0; next++) {
        const char *code = lines[next].code;
        if (coverage_of_line(file->coverage, next))
            return true;
        depth += starts_with(code, "#endif") - starts_with(code, "#if") +
                 (depth == -1 && starts_with(code, "#el"));
    }
    return false;
}

// As opposed to a declaration, a label or a brace.
static bool looks_executable(const char *code)
{
    static const char *const jumps[] = {"return", "goto ", "break;", "continue;"};
    if (starts_with(code, "static ") || starts_with(code, "extern ") || starts_with(code, "BUILD_BUG_ON") ||
        starts_with(code, "case ") || strstr(code, "while(0)") || strstr(code, "while(1)") ||
        strstr(code, "for(;;)"))
        return false;
    for (size_t index = 0; index < sizeof jumps / sizeof jumps[0]; index++)
        if (starts_with(code, jumps[index]))
            return true;
    return strpbrk(code, "=(") || strstr(code, "++") || strstr(code, "--");
}

// A line that has no code of its own goes with the next that has, or else with the function's last.
static uint8_t flags_nearby(const struct version *file, size_t line)
{
    const struct source_line *lines = file->text.lines;
    bool closes = lines[line].code[0] == '}' && !strstr(lines[line].code, "else");
    for (size_t next = line + 1; !closes && next <= file->text.count && lines[next].in_function; next++)
        if (coverage_of_line(file->coverage, next) & LINE_HAS_CODE)
            return coverage_of_line(file->coverage, next);
    for (; line > 1 && lines[line].in_function; line--)
        if (coverage_of_line(file->coverage, line - 1) & LINE_HAS_CODE)
            return coverage_of_line(file->coverage, line - 1);
    return 0;
}

static enum gap_reason judge_line(const struct version *file, size_t number)
{
    const struct source_line *line = &file->text.lines[number];
    if (line->directive)
        return is_directive_compiled(file, number) ? GAP_NONE : GAP_NOT_COMPILED;
    uint8_t flags = coverage_of_line(file->coverage, number);
    if (!flags)
        return GAP_NOT_COMPILED;
    if (!(flags & LINE_HAS_CODE))
        flags = flags_of_statement(file, line->statement);
    if (!(flags & LINE_HAS_CODE) && !line->in_function)
        return GAP_NONE;
    // Otherwise the compiler has dropped it, as it does an unused function or what is under `if (0)`.
    if (!(flags & LINE_HAS_CODE) && !looks_executable(file->text.lines[line->statement].code))
        flags = flags_nearby(file, number);
    return flags & LINE_RAN ? GAP_NONE : GAP_NEVER_RAN;
}

static void add_line(struct changes *changes, const struct version *file, size_t line)
{
    changes->lines++;
    enum gap_reason reason = judge_line(file, line);
    if (reason == GAP_NONE)
        return;
    changes->unjudged++;
    size_t previous = line - 1;
    while (previous && !file->text.lines[previous].code[0])
        previous--;
    struct gap *gap = changes->gap_count ? &changes->gaps[changes->gap_count - 1] : NULL;
    if (gap && gap->last == previous && gap->reason == reason && gap->removed == file->is_baseline &&
        strcmp(gap->path, file->path) == 0) {
        gap->last = line;
        return;
    }
    changes->gaps = reallocate(changes->gaps, changes->gap_count + 1, sizeof *changes->gaps);
    changes->gaps[changes->gap_count++] =
        (struct gap){format_text("%s", file->path), line, line, file->is_baseline, reason};
}

// `diff` sees only the lines that have code, and numbers them so.
static void add_range(struct changes *changes, const struct version *file, size_t first, size_t count)
{
    for (size_t line = 1, number = 0; line <= file->text.count; line++)
        if (file->text.lines[line].code[0] && ++number - first < count)
            add_line(changes, file, line);
}

// What takes the place of a line answers for it, unless more were removed than added.
static void add_hunks(struct changes *changes, const struct version files[2], char *hunks)
{
    while (*hunks) {
        size_t first[2];
        size_t count[2];
        for (size_t side = 0; side < 2; side++) {
            first[side] = strtoul(hunks, &hunks, 10);
            count[side] = strtoul(hunks, &hunks, 10);
        }
        if (count[0] > count[1])
            add_range(changes, &files[0], first[0], count[0]);
        add_range(changes, &files[1], first[1], count[1]);
    }
}

static int32_t compare_file(struct changes *changes, const char *path, const struct judged_tree trees[2])
{
    struct version files[2];
    int32_t copies[2];
    char *names[2];
    for (size_t side = 0; side < 2; side++) {
        char *whole_path = format_text("%s/%s", trees[side].folder, path);
        files[side] = (struct version){path, {0}, coverage_find(trees[side].coverage, path), side == 0};
        source_text_read(&files[side].text, whole_path);
        free(whole_path);
        copies[side] = memfd_create("code", 0);
        names[side] = format_text("/dev/fd/%d", copies[side]);
        for (size_t line = 1; line <= files[side].text.count; line++)
            if (files[side].text.lines[line].code[0])
                dprintf(copies[side], "%s\n", files[side].text.lines[line].code);
    }
    char *hunks = run_driver_script("changed-lines.sh", (const char *const[]){names[0], names[1], NULL});
    if (hunks)
        add_hunks(changes, files, hunks);
    for (size_t side = 0; side < 2; side++) {
        source_text_free(&files[side].text);
        close(copies[side]);
        free(names[side]);
    }
    int32_t failed = hunks ? 0 : fail("cannot compare the versions of %s: %s", path, failure());
    free(hunks);
    return failed;
}

int32_t changes_find(struct changes *changes, struct judged_tree baseline, struct judged_tree tree)
{
    const struct judged_tree trees[] = {baseline, tree};
    const char **arguments = allocate(baseline.coverage->count + tree.coverage->count + 3, sizeof *arguments);
    size_t count = 2;
    for (size_t side = 0; side < 2; side++) {
        arguments[side] = trees[side].folder;
        for (size_t index = 0; index < trees[side].coverage->count; index++)
            arguments[count++] = trees[side].coverage->files[index].path;
    }
    char *list = run_driver_script("changed-files.sh", arguments);
    int32_t failed = list ? 0 : fail("cannot compare the trees: %s", failure());
    char *rest = list;
    for (const char *path = strsep(&rest, "\n"); path && *path && !failed; path = strsep(&rest, "\n"))
        failed = compare_file(changes, path, trees);
    free(list);
    free(arguments);
    return failed;
}

void changes_free(struct changes *changes)
{
    for (size_t index = 0; index < changes->gap_count; index++)
        free(changes->gaps[index].path);
    free(changes->gaps);
}
