// Completes the sample that the driver began, as Linux's perf core would, and hands it to the host.
#include "core/core.h"

enum {
    MAX_BRANCHES = 256,
    MAX_REGISTERS = 64,
    FIRST_VERSION_WHOSE_CORE_STOPS_EVENTS = 616,
};

int perf_callchain_store(struct perf_callchain_entry_ctx *chain, u64 address)
{
    if (chain->nr >= chain->max_stack || chain->contexts_maxed)
        return -1;
    chain->nr++;
    chain->entry->ip[chain->entry->nr++] = address;
    return 0;
}

int perf_callchain_store_context(struct perf_callchain_entry_ctx *chain, u64 marker)
{
    chain->contexts_maxed = chain->contexts >= PERF_MAX_CONTEXTS_PER_STACK;
    if (chain->contexts_maxed)
        return -1;
    chain->contexts++;
    chain->entry->ip[chain->entry->nr++] = marker;
    return 0;
}

static struct pt_regs *user_regs_behind(struct pt_regs *regs)
{
    return user_mode(regs) ? regs : task_pt_regs(current);
}

void perf_sample_regs_user(struct perf_regs *saved, struct pt_regs *regs)
{
    saved->regs = user_regs_behind(regs);
    saved->abi = saved->regs ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE;
}

struct perf_callchain_entry *perf_callchain(struct perf_event *event, struct pt_regs *regs)
{
    static u64 storage[1 + MAX_CHAIN_ADDRESSES + PERF_MAX_CONTEXTS_PER_STACK];
    struct perf_callchain_entry_ctx chain = {
        .entry = (struct perf_callchain_entry *)storage,
        .max_stack = event->attr.sample_max_stack ? event->attr.sample_max_stack : PERF_MAX_STACK_DEPTH,
    };
    chain.entry->nr = 0;
    if (!user_mode(regs) && !event->attr.exclude_callchain_kernel) {
        perf_callchain_store_context(&chain, PERF_CONTEXT_KERNEL);
        arch_walk_kernel_stack(&chain, regs);
    }
    if (user_regs_behind(regs) && !event->attr.exclude_callchain_user) {
        perf_callchain_store_context(&chain, PERF_CONTEXT_USER);
        perf_callchain_user(&chain, user_regs_behind(regs));
    }
    return chain.entry;
}

static void add_branches(struct driver_sample *sample, const struct perf_branch_stack *stack)
{
    static struct driver_branch branches[MAX_BRANCHES];
    static_assert(sizeof branches[0] == sizeof stack->entries[0]);
    if (stack->nr > MAX_BRANCHES)
        shim_abandon("reports more branches than any hardware holds");
    memcpy(branches, stack->entries, stack->nr * sizeof branches[0]);
    for (u32 i = 0; i < stack->nr; i++) {
        if (arch_is_host_address(branches[i].to))
            branches[i].to = 0;
    }
    sample->branches = branches;
    sample->branch_count = stack->nr;
    sample->branch_hardware_index = stack->hw_idx;
}

static struct driver_register_dump dump_registers(struct pt_regs *regs, u64 mask, uint64_t *values)
{
    if (!regs)
        return (struct driver_register_dump){.abi = PERF_SAMPLE_REGS_ABI_NONE};
    u32 count = 0;
    for (; mask; mask &= mask - 1)
        values[count++] = perf_reg_value(regs, __ffs(mask));
    return (struct driver_register_dump){PERF_SAMPLE_REGS_ABI_64, count, values};
}

static void add_driver_fields(struct driver_sample *sample, const struct perf_sample_data *data, u64 wanted)
{
    u64 set = data->sample_flags;
    sample->set_by_driver = set;
    sample->period = data->period;
    sample->data_address = set & PERF_SAMPLE_ADDR ? data->addr : 0;
    sample->physical_address = set & PERF_SAMPLE_PHYS_ADDR ? data->phys_addr : 0;
    sample->data_source = set & PERF_SAMPLE_DATA_SRC ? data->data_src.val : PERF_MEM_NA;
    sample->weight = set & PERF_SAMPLE_WEIGHT_TYPE ? data->weight.full : 0;
    if (wanted & set & PERF_SAMPLE_RAW && data->raw) {
        sample->raw = data->raw->frag.data;
        sample->raw_size = data->raw->frag.size;
    }
    if (wanted & set & PERF_SAMPLE_BRANCH_STACK && data->br_stack)
        add_branches(sample, data->br_stack);
}

static void add_core_fields(struct driver_sample *sample, struct perf_event *event,
                            const struct perf_sample_data *data, struct pt_regs *regs)
{
    static uint64_t interrupt_values[MAX_REGISTERS], user_values[MAX_REGISTERS];
    u64 wanted = event->attr.sample_type;
    sample->from_siar = !is_software_event(event) && arch_choose_ip(regs);
    sample->misc = arch_sample_misc(regs);
    if (wanted & PERF_SAMPLE_IP)
        sample->ip = data->sample_flags & PERF_SAMPLE_IP ? data->ip : arch_sample_ip(regs);
    if (wanted & PERF_SAMPLE_CALLCHAIN) {
        const struct perf_callchain_entry *chain =
            data->sample_flags & PERF_SAMPLE_CALLCHAIN ? data->callchain : perf_callchain(event, regs);
        sample->chain = (const uint64_t *)chain->ip;
        sample->chain_length = chain->nr;
    }
    if (wanted & PERF_SAMPLE_REGS_USER)
        sample->user_registers = dump_registers(
            data->sample_flags & PERF_SAMPLE_REGS_USER ? data->regs_user.regs : user_regs_behind(regs),
            event->attr.sample_regs_user, user_values);
    if (wanted & PERF_SAMPLE_REGS_INTR)
        sample->interrupt_registers =
            dump_registers(data->sample_flags & PERF_SAMPLE_REGS_INTR ? data->regs_intr.regs : regs,
                           event->attr.sample_regs_intr, interrupt_values);
}

static void *cookie_of(struct perf_event *event)
{
    return container_of(event, struct module_event, event)->cookie;
}

// Older drivers stop a throttled event themselves.
static int pass_on_throttle(struct perf_event *event, bool throttled)
{
    if (throttled && !is_software_event(event) && LINUX_VERSION >= FIRST_VERSION_WHOSE_CORE_STOPS_EVENTS)
        event->pmu->stop(event, 0);
    return throttled;
}

int perf_event_overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
    if (!is_sampling_event(event))
        return 0;
    struct driver_sample sample = {0};
    struct pt_regs own_regs = *regs; // ip_source must not change what the driver sees
    add_driver_fields(&sample, data, event->attr.sample_type);
    add_core_fields(&sample, event, data, &own_regs);
    return pass_on_throttle(event, shim_host.overflow(shim_host.context, cookie_of(event), &sample));
}

int perf_event_account_interrupt(struct perf_event *event)
{
    return pass_on_throttle(event, shim_host.account_interrupt(shim_host.context, cookie_of(event)));
}

int perf_exclude_event(struct perf_event *event, struct pt_regs *regs)
{
    if (event->hw.state & PERF_HES_STOPPED)
        return true;
    return regs && (user_mode(regs) ? event->attr.exclude_user : event->attr.exclude_kernel);
}
