// The software stage behind -j: which POWER branch words a request keeps, and of what type each is.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    // The bits of a request that choose branches by their kind, which a filter function answers for.
    BRANCH_FILTER_KINDS = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL |
                          PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_IND_CALL |
                          PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL,
};

// `request` holds PERF_SAMPLE_BRANCH_* bits. A result other than 0 keeps the branch.
typedef int branch_filter_function(uint32_t instruction, uint64_t request);

// Keeps the union of the kinds requested. Only `any` keeps sc, rfid and other words that are no branch.
int branch_filter_builtin(uint32_t instruction, uint64_t request);

// The PERF_BR_* type that save_type reports.
uint32_t branch_type(uint32_t instruction);

// Parses a list such as "any_call,u,save_type". As in perf, a list that names no kind means `any`.
int32_t branch_filter_parse(const char *list, uint64_t *request);

// The request as -j spells it. The caller frees the result.
char *branch_filter_describe(uint64_t request);

// What --sw-filter means when `chosen` may be NULL: a tree from --kernel gets "none", and ours "builtin".
const char *branch_filter_name(const char *chosen, const char *kernel);

// False for NULL, "builtin" and "none".
bool branch_filter_is_file(const char *name);

struct branch_filter {
    branch_filter_function *keeps;
    void *library; // NULL for the built-in filter
};

// Compiles a filter file with the host's `cc` and loads its pmusim_branch_filter().
int32_t branch_filter_load(struct branch_filter *filter, const char *path);
void branch_filter_unload(struct branch_filter *filter);
