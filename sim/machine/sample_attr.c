// Turns the sampling options into a perf_event_attr, as perf record does.
#include "sim/base/error.h"
#include "sim/machine/sampled_registers.h"
#include "sim/machine/session.h"

#define DWARF_FIELDS                                                                                         \
    (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_ADDR |             \
     PERF_SAMPLE_DATA_SRC)

static uint64_t sample_type(const struct session *session)
{
    const struct recipe *recipe = &session->recipe;
    uint64_t type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
    type |= session->parsed.count > 1 ? PERF_SAMPLE_IDENTIFIER : 0;
    type |= recipe->call_chains ? PERF_SAMPLE_CALLCHAIN : 0;
    type |= recipe->user_registers ? PERF_SAMPLE_REGS_USER : 0;
    type |= recipe->stack_dump_size ? DWARF_FIELDS : 0;
    type |= recipe->branch_request ? PERF_SAMPLE_BRANCH_STACK : 0;
    type |= recipe->data_addresses ? PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC : 0;
    type |= recipe->physical_addresses ? PERF_SAMPLE_PHYS_ADDR : 0;
    type |= recipe->weights ? PERF_SAMPLE_WEIGHT_STRUCT : 0;
    type |= recipe->raw ? PERF_SAMPLE_RAW | PERF_SAMPLE_CPU : 0;
    type |= recipe->cpu_numbers || recipe->all_cpus || recipe->cpu_list || session->machine.cpu_count > 1
                ? PERF_SAMPLE_CPU
                : 0;
    return type | (recipe->interrupt_registers ? PERF_SAMPLE_REGS_INTR : 0);
}

static bool has_period_in_config(const struct session *session, const struct perf_event_attr *attr)
{
    FOR_EACH_PMU (pmu, &session->config)
        if (pmu->has_period_in_config && pmu->has_period_in_config(attr))
            return !session->recipe.period && !session->recipe.frequency;
    return false;
}

int32_t session_describe_samples(const struct session *session, struct perf_event_attr *attr)
{
    const struct recipe *recipe = &session->recipe;
    if (perf_is_clock(attr) && recipe->branch_request)
        return fail("cpu-clock and task-clock have no branch stacks; -b and -j need a hardware event");
    if (!attr->sample_period && !has_period_in_config(session, attr)) {
        attr->freq = recipe->frequency != 0;
        attr->sample_period = recipe->frequency ? recipe->frequency
                              : recipe->period  ? recipe->period
                                                : DEFAULT_PERIOD;
    }
    attr->sample_type = sample_type(session);
    attr->branch_sample_type = recipe->branch_request;
    attr->sample_id_all = true;
    // An interrupt for a user event can be taken in the kernel.
    attr->exclude_callchain_kernel = attr->exclude_kernel;
    attr->exclude_callchain_user = recipe->stack_dump_size != 0;
    attr->sample_stack_user = (uint32_t)recipe->stack_dump_size;
    return choose_sampled_registers(&session->config, recipe, attr);
}
