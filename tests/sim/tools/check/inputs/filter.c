// A software branch filter. Either macro gives it one of the faults of the filter that was proposed for
// Linux.
int pmusim_branch_filter(uint32_t instruction, uint64_t request)
{
    uint32_t opcode = instruction >> 26;
    uint32_t extended = instruction >> 1 & 0x3ff;
    int links = instruction & 1;
    int direct = opcode == 16 || opcode == 18;
    int indirect = opcode == 19 && (extended == 16 || extended == 528 || extended == 560);
    int conditional = (opcode == 16 || indirect) && (instruction >> 21 & 0x14) != 0x14;
    int returns = indirect && extended == 16 && !links;
    int jumps = indirect && !returns && !links;
#ifdef RETURNS_BY_MASK
    returns = (instruction & 0x4c000020) == 0x4c000020 && opcode == 19 && !links;
#endif
#ifdef RETURNS_ALONE
    if ((request & PERF_SAMPLE_BRANCH_ANY_RETURN) && (request & PERF_SAMPLE_BRANCH_IND_CALL))
        return returns;
#endif
    return (request & PERF_SAMPLE_BRANCH_ANY) || (request & PERF_SAMPLE_BRANCH_ANY_RETURN && returns) ||
           (request & PERF_SAMPLE_BRANCH_ANY_CALL && (direct || indirect) && links) ||
           (request & PERF_SAMPLE_BRANCH_IND_CALL && indirect && links) ||
           (request & PERF_SAMPLE_BRANCH_CALL && direct && links) ||
           (request & PERF_SAMPLE_BRANCH_IND_JUMP && jumps) ||
           (request & PERF_SAMPLE_BRANCH_COND && conditional);
}
