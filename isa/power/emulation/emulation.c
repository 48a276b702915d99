#include "isa/power/emulation/emulation.h"

#include <stdlib.h>

void power_bind_emulation(struct power_instruction *instruction)
{
    static const struct emulation *const tables[] = {
        fixed_emulations,         access_emulations,
        float_move_emulations,    float_arithmetic_emulations,
        float_compare_emulations, float_convert_emulations,
        vector_emulations,        permute_emulations,
        matrix_emulations,
    };
    for (size_t table = 0; table < sizeof(tables) / sizeof(tables[0]); table++) {
        for (const struct emulation *row = tables[table]; row->names; row++) {
            if (!power_is_named(instruction->opcode, row->names))
                continue;
            instruction->common.action = RUN;
            instruction->common.execute = row->execute;
            instruction->operands.form = row->form;
            return;
        }
    }
    abort(); // the sweep runs every row of every table
}
