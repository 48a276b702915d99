// Turns the sampling options into a perf_event_attr, as perf record does.
#include "models/amd/registers.h"
#include "sim/error.h"
#include "sim/session/session.h"

#include <string.h>

// In the order of Linux's PERF_REG_* numbers. "" is a register that cannot be sampled.
static const char *const power_registers[] = {
    "r0",   "r1",  "r2",  "r3",    "r4",   "r5",  "r6",    "r7",   "r8",    "r9",  "r10",     "r11",
    "r12",  "r13", "r14", "r15",   "r16",  "r17", "r18",   "r19",  "r20",   "r21", "r22",     "r23",
    "r24",  "r25", "r26", "r27",   "r28",  "r29", "r30",   "r31",  "nip",   "msr", "orig_r3", "ctr",
    "link", "xer", "ccr", "softe", "trap", "dar", "dsisr", "sier", "mmcra", NULL};
static const char *const x86_registers[] = {"ax",    "bx",  "cx",  "dx",  "si",  "di",  "bp", "sp", "ip",
                                            "flags", "cs",  "ss",  "",    "",    "",    "",   "r8", "r9",
                                            "r10",   "r11", "r12", "r13", "r14", "r15", NULL};

static uint64_t registers_named(const char *const *names, const char *name, size_t length)
{
    uint64_t mask = 0;
    for (uint32_t number = 0; names[number]; number++)
        if (names[number][0] &&
            (!name || (strlen(names[number]) == length && strncasecmp(names[number], name, length) == 0)))
            mask |= UINT64_C(1) << number;
    return mask;
}

static int32_t parse_registers(const struct session *session, __u64 *mask)
{
    bool power = config_is_power(&session->config);
    const char *const *names = power ? power_registers : x86_registers;
    const char *list = session->recipe.interrupt_registers;
    *mask = *list ? 0 : registers_named(names, NULL, 0);
    while (*list) {
        size_t length = strcspn(list, ",");
        uint64_t named = registers_named(names, list, length);
        if (!named)
            return fail("-I: %s has no register \"%.*s\"; it has %s", session->config.name, (int)length, list,
                        power ? "r0 to r31, nip, msr, orig_r3, ctr, link, xer, ccr, softe, trap, dar, dsisr, "
                                "sier and mmcra"
                              : "ax, bx, cx, dx, si, di, bp, sp, ip, flags, cs, ss and r8 to r15");
        *mask |= named;
        list += length + (list[length] == ',');
    }
    return 0;
}

static uint64_t sample_type(const struct session *session)
{
    const struct recipe *recipe = &session->recipe;
    uint64_t type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
    type |= session->parsed.count > 1 ? PERF_SAMPLE_IDENTIFIER : 0;
    type |= recipe->call_chains ? PERF_SAMPLE_CALLCHAIN : 0;
    type |= recipe->branch_request ? PERF_SAMPLE_BRANCH_STACK : 0;
    type |= recipe->data_addresses ? PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC : 0;
    type |= recipe->physical_addresses ? PERF_SAMPLE_PHYS_ADDR : 0;
    type |= recipe->weights ? PERF_SAMPLE_WEIGHT_STRUCT : 0;
    type |= recipe->raw ? PERF_SAMPLE_RAW | PERF_SAMPLE_CPU : 0;
    type |= recipe->cpu_numbers ? PERF_SAMPLE_CPU : 0;
    return type | (recipe->interrupt_registers ? PERF_SAMPLE_REGS_INTR : 0);
}

// IBS also takes its period from the event's config, and refuses to be given both.
static bool has_period_in_config(const struct session *session, const struct perf_event_attr *attr)
{
    return !config_is_power(&session->config) && attr->type >= PERF_TYPE_MAX &&
           (attr->config & (field_mask(IBS_LIMIT) | field_mask(OP_LIMIT_HIGH))) && !session->recipe.period &&
           !session->recipe.frequency;
}

int32_t session_describe_samples(const struct session *session, struct perf_event_attr *attr)
{
    const struct recipe *recipe = &session->recipe;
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
    return recipe->interrupt_registers ? parse_registers(session, &attr->sample_regs_intr) : 0;
}
