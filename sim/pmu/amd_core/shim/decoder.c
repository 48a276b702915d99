// The tree's own instruction decoder, for the branch filter. The filter reads the kernel's code in place, but
// here that code is in the guest.
#include "core/core.h"

#define insn_init linux_insn_init
#include <../lib/inat.c>
#include <../lib/insn.c>
#undef insn_init

void insn_init(struct insn *insn, const void *address, int size, int is_64_bit)
{
    static u8 copy[MAX_INSN_SIZE];
    if (shim_is_kernel_address((unsigned long)address)) {
        size = clamp(size, 0, MAX_INSN_SIZE);
        if (copy_from_kernel_nofault(copy, address, size))
            size = 0;
        address = copy;
    }
    linux_insn_init(insn, address, size, is_64_bit);
}
