// An ELF program, loaded as by execve. It does not run.
#include "sim/linux/linux.h"
#include "tests/fuzz/fuzz.h"

static uint64_t read_clock(void *context)
{
    (void)context;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    // A script would name a file of the host.
    if (size && data[0] == '#')
        return -1;
    fuzz_write_file("program", data, size);
    struct linux_options options = {.arguments = (const char *const[]){"./program", NULL},
                                    .sysroot = ".",
                                    .platform = "power9",
                                    .release = "6.12.0",
                                    .cpus = {.count = 1, .frequency = 1000000000, .page_size = 64 << 10}};
    struct linux_system *system = linux_start(&options, &(struct linux_hooks){.now_ns = read_clock});
    fuzz_accepted(system);
    linux_stop(system);
    return 0;
}
