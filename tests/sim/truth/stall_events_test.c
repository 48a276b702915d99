#include "tests/support/pmusim.h"

// The first of each is the sum of the rest. The sums are those of perf's metrics for the chip.
static const struct {
    const char *cpu, *events;
} sums[] = {
    {"power9", "PM_RUN_CYC,PM_1PLUS_PPC_CMPL,PM_CMPLU_STALL,PM_ICT_NOSLOT_CYC"},
    {"power9", "PM_CMPLU_STALL{,_LSU,_EXEC_UNIT,_BRU,_NTC_DISP_FIN}"},
    {"power9", "PM_CMPLU_STALL_{EXEC_UNIT,FXU,DP,DFU,VFXU,PM,CRYPTO}"},
    {"power9",
     "PM_CMPLU_STALL_{LSU,LOAD_FINISH,ST_FWD,DCACHE_MISS,LARX,STORE_FINISH,STCX,ERAT_MISS,LSU_FIN}"},
    {"power9", "PM_CMPLU_STALL_{DCACHE_MISS,DMISS_L2L3,DMISS_L3MISS}"},
    {"power10", "PM_RUN_CYC,PM_1PLUS_PPC_CMPL,PM_DISP_STALL_CYC,PM_ISSUE_STALL,PM_EXEC_STALL,PM_CMPL_STALL"},
    {"power10", "PM_EXEC_STALL{,_LSU,_VSU,_BRU,_FIN_AT_DISP}"},
    {"power10", "PM_DISP_STALL_{CYC,FETCH,TRANSLATION,IC_MISS,BR_MPRED,BR_MPRED_ICMISS,HELD_CYC}"},
};

static json_t *count(const char *cpu, const char *events, const char *program)
{
    return json_at(
        pmusim_json("stat", "--cpu %s -e \"$(echo %s | sed 's/[ ,]/:u,/g'):u\" -- %s", cpu, events, program),
        "counts");
}

TEST_EACH(the_chips_breakdown_adds_up, COUNT_OF(sums))
{
    const json_t *counts = count(sums[_i].cpu, sums[_i].events, "$WORKLOADS/sprintf-rand 100");
    uint64_t sum = 0;
    for (size_t index = 1; index < json_array_size(counts); index++)
        sum += count_at(json_array_get(counts, index), "truth");
    ck_assert_uint_gt(sum, 0);
    ck_assert_uint_eq(sum, count_at(counts, "0.truth"));
}
END_TEST

static const struct {
    const char *cpu, *event, *instruction;
} chains[] = {
    {"power9", "PM_CMPLU_STALL_FXLONG", "divd r4, r4, r4"},
    {"power9", "PM_CMPLU_STALL_DPLONG", "fdiv f1, f1, f1"},
    {"power9", "PM_CMPLU_STALL_CRYPTO", "vcipher v1, v1, v1"},
    {"power9", "PM_CMPLU_STALL_PM", "vperm v1, v1, v1, v1"},
    {"power9", "PM_CMPLU_STALL_LOAD_FINISH", "ld r4, 0(r4)"},
    {"power9", "PM_CMPLU_STALL_LSU_FIN", "sync"},
    {"power10", "PM_EXEC_STALL_VSU", "fmul f1, f1, f1"},
    {"power10", "PM_EXEC_STALL_LOAD", "ld r4, 0(r4)"},
    {"power10", "PM_CMPL_STALL", "sync"},
};

TEST_EACH(a_chain_stalls_in_its_own_unit, COUNT_OF(chains))
{
    char text[200];
    snprintf(text, sizeof text,
             "std r1, 0(r1); mr r4, r1; li r3, 500; mtctr r3\n1: .rept 16; %s; .endr; bdnz 1b",
             chains[_i].instruction);
    assemble_power("chain", text);
    snprintf(text, sizeof text, "cycles,%s", chains[_i].event);
    const json_t *counts = count(chains[_i].cpu, text, "./chain");
    ck_assert_double_gt(number_at(counts, "1.value"), 0.5 * number_at(counts, "0.value"));
}
END_TEST
