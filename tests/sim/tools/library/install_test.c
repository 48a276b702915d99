#include "tests/support/pmusim.h"

#ifdef __SANITIZE_ADDRESS__
#define SANITIZERS "-fsanitize=address,undefined"
#else
#define SANITIZERS ""
#endif

#define INSTALLED "moved/bin/pmusim"
#define CALLS "$(find moved -name calls)"

static void install_and_move(void)
{
    shell_ok("meson install -C \"$BUILD\" --no-rebuild --quiet --destdir \"$PWD/stage\" && "
             "mv \"$(dirname \"$(find stage -type d -name bin)\")\" moved && rm -rf stage");
}

static void build_example(const char *compiler, const char *source, const char *package)
{
    shell_ok(
        "export PKG_CONFIG_PATH=$(find \"$PWD/moved\" -name pkgconfig); cp \"$SOURCE/docs/examples/%s\" . && "
        "%s -Wall -Wextra -Werror " SANITIZERS " %s -o example $(pkg-config --cflags --libs %s) "
        "-Wl,-rpath,$(pkg-config --variable=libdir %s)",
        source, compiler, source, package, package);
}

TEST(a_moved_prefix_runs_each_command_from_its_own_files)
{
    install_and_move();
    shell_ok("test -s moved/share/man/man1/pmusim.1 -a -s moved/share/bash-completion/completions/pmusim");
    shell_ok("ln -s " INSTALLED
             " link && ./link fixture make made --case pipe && pmusim fixture verify made");
    shell_ok(INSTALLED " check --cpu power8 --cpu zen3");
    shell_ok(INSTALLED " skew --html page.html -e PM_MRK_INST_CMPL -c 101 -- " CALLS " 2000");
    shell_ok("XDG_CACHE_HOME=$PWD/cache " INSTALLED
             " fixture verify --kernel \"$BUILD/sim/driver/linux\" made");

    // Were the build folder in use, these would not be missed.
    shell_ok("rm $(find moved -name cached-module.sh -o -name power9.ini)");
    assert_contains(shell(INSTALLED " fixture verify --kernel \"$BUILD/sim/driver/linux\" made").err,
                    "/moved/");
    assert_contains(shell(INSTALLED " list params --cpu power9").err, "/moved/");
}
END_TEST

TEST(the_c_example_builds_against_the_prefix_and_agrees_with_skew)
{
    install_and_move();
    build_example("cc -std=c99 -pedantic", "mean_skew.c", "pmusim");
    json_t *report = pmusim_json("skew", "--cpu power9 -e instructions:u --max-samples 100 -- " CALLS);
    assert_contains(shell_ok("./example " CALLS),
                    shell_ok("echo 'power9: 100 samples, mean skew %.2f instructions'",
                             number_at(report, "sources.reported.mean_skew")));
}
END_TEST

// Instruction n completes in cycle n + 1. So the overflow is in cycle 100, SIAR holds instruction 102 three
// cycles later, and the interrupt comes ten after that.
TEST(the_systemc_example_builds_against_the_prefix_and_sees_the_interrupt)
{
    install_and_move();
    build_example("c++ -std=c++17", "pmu_bench.cpp", "pmusim-models");
    assert_contains(shell_ok("ASAN_OPTIONS=detect_leaks=0 ./example"),
                    "interrupt in cycle 113: PMC1 0x80000000, SIAR 0x10000198\n");
}
END_TEST
