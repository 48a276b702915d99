// Added to a copy of the POWER driver. It uses what patches commonly do, and logs the results at boot.
#include <asm/code-patching.h>
#include <linux/bitfield.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

static int __init use_helpers(void)
{
    pr_debug("field %#lx, %#lx\n", FIELD_GET(GENMASK(7, 4), 0xabc), FIELD_PREP(GENMASK(11, 8), 5));

    u32 word;
    pagefault_disable();
    long error = get_user(word, (const u32 __user *)0x40);
    pagefault_enable();
    BUG_ON(word != 0);

    struct perf_branch_entry *entry = kzalloc(sizeof *entry, GFP_KERNEL);
    entry->mispred = entry->type = 1;
    perf_clear_branch_entry_bitfields(entry);
    ppc_inst_t call = ppc_inst(PPC_RAW_BL(8));
    trace_printk("relative %d, conditional %d, unreadable %ld, flags %d\n",
                 instr_is_relative_link_branch(call), is_conditional_branch(call), error,
                 entry->mispred + entry->type);
    kfree(entry);

    for (int round = 0; round < 2; round++)
        WARN_ONCE(instr_is_branch_iform(call), "round %d\n", round);
    return 0;
}
arch_initcall(use_helpers);
