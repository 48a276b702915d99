// Turns the loads and stores that Unicorn has translated into calls of our thunks. Its own would search a TLB
// that we leave empty, and would leave nothing in the records or the store log.
#include "isa/unicorn/translation.h"

// What an instruction's ops hold.
struct survey {
    uint32_t accesses;
    bool calls;    // a helper, which may fault or make accesses of its own
    bool branches; // so an access may not be made
};

static bool is_load(const TCGOp *op)
{
    return op->opc == INDEX_op_qemu_ld_i64 || op->opc == INDEX_op_qemu_ld_i32;
}

static bool is_access(const TCGOp *op)
{
    return is_load(op) || op->opc == INDEX_op_qemu_st_i64 || op->opc == INDEX_op_qemu_st_i32;
}

static struct survey survey_ops(const TCGOp *op)
{
    struct survey survey = {0};
    for (; op; op = QTAILQ_NEXT(op, link)) {
        survey.accesses += is_access(op);
        survey.branches |= op->opc == INDEX_op_set_label;
        if (op->opc == INDEX_op_call)
            survey.calls |= !(op->args[TCGOP_CALLO(op) + TCGOP_CALLI(op) + 1] & TCG_CALL_NO_SIDE_EFFECTS);
    }
    return survey;
}

// Whether the next access is to the same bytes, as when x86 changes a value in memory.
static bool is_repeated(const TCGOp *access)
{
    const TCGOp *op = access;
    do {
        if (op->args[0] == access->args[1])
            return false; // the address may have changed
        op = QTAILQ_NEXT(op, link);
    } while (op && !is_access(op));
    return op && op->args[1] == access->args[1] &&
           !((get_memop(op->args[2]) ^ get_memop(access->args[2])) & MO_SIZE);
}

static enum note choose_note(enum access_rule rule, uint32_t index, uint32_t count, bool repeats)
{
    if (index == (rule == ACCESS_LAST ? count - 1 : 0))
        return NOTE_ADDRESS;
    return rule != ACCESS_SPAN || repeats ? NOTE_NOTHING : NOTE_BY_RULE;
}

static void take_over(struct translation *translation, TCGOp *access, enum note note, enum access_rule rule)
{
    MemOp kind = get_memop(access->args[2]);
    struct host_op *op =
        new_host_op(translation, sizeof(*op), is_load(access) ? emit_reach_op : emit_store_op);
    op->size = memop_size(kind);
    op->note = note;
    op->access_rule = rule;
    op->swaps_bytes = kind & MO_BSWAP;
    if (note == NOTE_ADDRESS)
        translation->record->data_size = op->size;
    if (note == NOTE_BY_RULE)
        let_record_vary(translation);
    if (!is_load(access)) {
        access->args[2] = (uintptr_t)op;
        return;
    }
    // This op has no result, so it stays even if the value is never used.
    set_host_op(translation, tcg_op_insert_before(translation->tcg, access, INDEX_op_qemu_st_i64), op,
                arg_temp(access->args[1]), NULL);
    access->args[1] = tcgv_ptr_arg(translation->tcg, translation->tcg->cpu_env);
}

void take_over_accesses(struct translation *translation, const struct instruction *instruction, TCGOp *before)
{
    TCGOp *op = QTAILQ_NEXT(before, link);
    struct survey survey = survey_ops(op);
    bool certain = translation->record && !survey.calls && !survey.branches;
    bool repeats = false;
    if (survey.calls) {
        let_record_vary(translation);
        set_host_op(translation, tcg_op_insert_after(translation->tcg, before, INDEX_op_qemu_st_i64),
                    new_host_op(translation, sizeof(struct host_op), emit_position_op), NULL, NULL);
    }
    for (uint32_t index = 0; index < survey.accesses; op = QTAILQ_NEXT(op, link)) {
        if (!is_access(op))
            continue;
        enum note note =
            certain ? choose_note(instruction->access_rule, index, survey.accesses, repeats) : NOTE_BY_RULE;
        repeats = ++index < survey.accesses && is_repeated(op);
        take_over(translation, op, note, instruction->access_rule);
    }
}
