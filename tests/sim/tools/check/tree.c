#include "tests/sim/tools/check/tree.h"

#include "sim/base/error.h"

#include <stdlib.h>
#include <string.h>

void edit_tree(struct edit edit)
{
    // A definition runs from an unindented line that has its name and no semicolon to the next lone brace.
    char *script = edit.function
                       ? format_text("/^[a-z_].*\\b%s(.*[^;]$/,/^}/{\n%s\n}\n", edit.function, edit.script)
                       : format_text("%s\n", edit.script);
    write_file("edit.sed", script);
    free(script);
    shell_ok(
        "from=$BUILD/sim/driver/linux; [ -d tree ] || { mkdir -p tree/arch/{powerpc,x86} &&"
        "ln -s \"$from\"/{Makefile,include,tools} tree &&"
        "ln -s \"$from\"/arch/powerpc/{include,lib} tree/arch/powerpc &&"
        "cp -r \"$from\"/arch/powerpc/perf tree/arch/powerpc && cp -r \"$from\"/arch/x86/* tree/arch/x86; }");
    shell_ok("file=$(find tree/arch -name %s) && cp $file before && sed -i -f edit.sed $file && ! cmp before "
             "$file",
             edit.file);
}

void assert_found(const struct fault *fault)
{
    struct shell_result result =
        shell("pmusim check --kernel tree --cpu %s --only %s", fault->cpu, fault->scenario);
    ck_assert_msg(result.status == 1, "%s gave status %d: %.1000s%.1000s", fault->scenario, result.status,
                  result.out, result.err);
    assert_contains(result.out, fault->message);
}
