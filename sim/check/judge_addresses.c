// The address that a sample reports, the privilege that it is labelled with, and its registers.
#include "models/amd/registers.h"
#include "sim/check/trial.h"

// Linux's PERF_REG_POWERPC_* numbers.
enum {
    SAMPLED_NIP = 32,
    SAMPLED_CTR = 35,
    SAMPLED_LINK,
    SAMPLED_XER,
    SAMPLED_CCR,
};

struct address_rule {
    bool wants_siar;
    const char *reason;
};

static struct address_rule rule_for(const struct trial *trial, const struct sample_truth *truth)
{
    if (trial_is_marking(trial))
        return (struct address_rule){true, "while instructions are marked, SIAR names the marked one"};
    if (trial->power->marks_only)
        return (struct address_rule){false, "this chip sets SIAR only for marked events"};
    if (truth->nip.privilege != PRIVILEGE_USER)
        return (struct address_rule){true, "for an interrupt taken in the kernel, NIP piles samples up where "
                                           "interrupts are enabled again"};
    if (truth->sampled.privilege != PRIVILEGE_USER)
        return (struct address_rule){true, "the sample fell outside the program, with interrupts off"};
    return (struct address_rule){false, "in user code SIAR is out of step with the call chain, so that a "
                                        "callee can appear to call its caller"};
}

// An erratum can mislead the driver about where an unmarked sample fell. Either address is then right.
static bool is_choice_open(const struct trial *trial, const struct sample_truth *truth)
{
    uint64_t user_bit = trial->power->sampled.problem_state;
    return user_bit && !trial_is_marking(trial) && truth->nip.privilege == PRIVILEGE_USER &&
           trial_chip_says(trial, user_bit) != (truth->sampled.privilege == PRIVILEGE_USER);
}

static const char *role_of(const struct sample_truth *truth, uint64_t ip)
{
    if (ip == truth->nip.address)
        return ", which is NIP";
    return truth->sampled.known && ip == truth->sampled.address ? ", which is SIAR" : "";
}

static void judge_power_address(struct trial *trial, const struct sample_truth *truth, uint64_t ip)
{
    struct address_rule rule = rule_for(trial, truth);
    uint64_t siar = trial_register(trial, SPR_SIAR);
    uint64_t valid_bit = trial->power->sampled.siar_valid;
    if (trial_is_marking(trial) && valid_bit && !trial_chip_says(trial, valid_bit) &&
        !trial->session->config.chip.errata.missing_siar_valid) {
        trial_fail(trial, "address", truth->trigger.address, "no sample, as the chip says that SIAR is stale",
                   TEXT("a sample at %s", PLACE(trial, ip)));
        return;
    }
    if (!truth->sampled.known) {
        if (ip != truth->nip.address && (!siar || ip != siar))
            trial_fail(trial, "address", truth->nip.address,
                       TEXT("NIP, %s, as the chip did not latch SIAR", PLACE(trial, truth->nip.address)),
                       TEXT("a sample at address %s", PLACE(trial, ip)));
        return;
    }
    uint64_t expected = rule.wants_siar ? truth->sampled.address : truth->nip.address;
    if (ip != expected && !(trial->sample->reported && is_choice_open(trial, truth)))
        trial_fail(trial, "address", expected,
                   TEXT("%s, %s: %s", rule.wants_siar ? "SIAR" : "NIP", PLACE(trial, expected), rule.reason),
                   TEXT("%s%s", PLACE(trial, ip), role_of(truth, ip)));
}

static void judge_ibs_address(struct trial *trial, const struct sample_truth *truth, uint64_t ip)
{
    uint64_t expected = truth->sampled.address;
    bool fetch = trial->sample->event->truth.unit == UNIT_IBS_FETCH;
    bool exact = trial->sample->sample->misc & PERF_RECORD_MISC_EXACT_IP;
    if (!fetch && (trial_register(trial, MSR_IBS_OP_DATA) & DATA_RIP_INVALID)) {
        if (ip != truth->nip.address || exact)
            trial_fail(trial, "address", truth->nip.address,
                       TEXT("the interrupted %s, not flagged as exact, as the op's own address is invalid",
                            PLACE(trial, truth->nip.address)),
                       TEXT("%s%s", PLACE(trial, ip), exact ? ", flagged as exact" : ""));
    } else if (!ip && fetch)
        trial_fail(trial, "address", expected, "no sample of a fetch whose address was lost (erratum 1197)",
                   "a fetch sample at address 0");
    else if (ip != expected)
        trial_fail(trial, "address", expected,
                   TEXT("the tagged %s, %s", fetch ? "fetch" : "op", PLACE(trial, expected)),
                   PLACE(trial, ip));
    else if (!exact)
        trial_fail(trial, "address", expected, "an address flagged as exact", "no such flag");
}

static const char *mode_name(uint32_t mode)
{
    static const char *const names[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
        [PERF_RECORD_MISC_USER] = "user",
        [PERF_RECORD_MISC_KERNEL] = "kernel",
        [PERF_RECORD_MISC_HYPERVISOR] = "hypervisor",
    };
    return names[mode] ? names[mode] : "unknown";
}

static uint32_t chip_mode(const struct trial *trial)
{
    if (trial_chip_says(trial, trial->power->sampled.problem_state))
        return PERF_RECORD_MISC_USER;
    return trial_chip_says(trial, trial->power->sampled.hypervisor) ? PERF_RECORD_MISC_HYPERVISOR
                                                                    : PERF_RECORD_MISC_KERNEL;
}

static void judge_label(struct trial *trial, uint64_t ip)
{
    uint32_t mode = trial->sample->sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    uint32_t expected = is_kernel_address(ip) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    if (ip - HYPERVISOR_TEXT < HYPERVISOR_TEXT_SIZE)
        expected = PERF_RECORD_MISC_HYPERVISOR;
    // Without SIAR the label may still say truly where the sample fell, though the address cannot.
    if (mode == expected ||
        (trial->power && !trial->sample->truth->sampled.known && mode == chip_mode(trial)))
        return;
    trial_fail(trial, "privilege label", ip, TEXT("the label %s", mode_name(expected)),
               TEXT("a %s address labelled as %s", mode_name(expected), mode_name(mode)));
}

static void judge_leak(struct trial *trial, const struct sample_truth *truth, uint64_t ip)
{
    if (!trial->power || !trial->sample->event->parsed->attr.exclude_kernel || !is_kernel_address(ip))
        return;
    bool fell_back = ip == truth->nip.address && !trial_is_marking(trial);
    if (fell_back && trial->power->marks_only)
        trial->verdict->known[KNOWN_970_LEAK]++;
    else if (fell_back && trial->session->config.chip.errata.siar_not_latched &&
             !trial_register(trial, SPR_SIAR))
        trial->verdict->known[KNOWN_UNLATCHED_LEAK]++;
    else
        trial_fail(trial, "leak", ip, "no kernel address in a :u profile",
                   TEXT("a sample at %s%s", PLACE(trial, ip), role_of(truth, ip)));
}

void judge_address(struct trial *trial)
{
    const struct sample_truth *truth = trial->sample->truth;
    uint64_t ip = trial->sample->sample->ip;
    (trial->power ? judge_power_address : judge_ibs_address)(trial, truth, ip);
    if (!trial->sample->reported)
        return;
    judge_label(trial, ip);
    judge_leak(trial, truth, ip);
}

static void judge_register(struct trial *trial, uint32_t number, const char *name, uint64_t expected)
{
    uint64_t value = trial->sample->sample->interrupt_registers.values[number];
    if (value != expected)
        trial_fail(trial, "registers", trial->sample->truth->nip.address,
                   TEXT("%s = 0x%" PRIx64 ", as at the interrupt", name, expected),
                   TEXT("0x%" PRIx64, value));
}

void judge_registers(struct trial *trial)
{
    const struct driver_registers *interrupted = &trial->session->machine.cpu->kernel.interrupted;
    if (!trial->power || !sample_has(trial->sample, PERF_SAMPLE_REGS_INTR))
        return;
    for (uint32_t gpr = 0; gpr < DRIVER_GPRS; gpr++)
        judge_register(trial, gpr, TEXT("r%" PRIu32, gpr), interrupted->gpr[gpr]);
    judge_register(trial, SAMPLED_NIP, "nip", interrupted->ip);
    judge_register(trial, SAMPLED_CTR, "ctr", interrupted->ctr);
    judge_register(trial, SAMPLED_LINK, "link", interrupted->lr);
    judge_register(trial, SAMPLED_XER, "xer", interrupted->xer);
    judge_register(trial, SAMPLED_CCR, "ccr", interrupted->cr);
}
