#include "traces/kanata.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    STEP_END = KANATA_STAGES
};

struct step {
    uint64_t cycle;
    size_t id;
    uint32_t stage; // or STEP_END
};

static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left;
    const struct step *b = right;
    if (a->cycle != b->cycle)
        return a->cycle < b->cycle ? -1 : 1;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return (a->stage > b->stage) - (a->stage < b->stage);
}

// The format has no escapes, so a tab or a newline becomes a space.
static void write_label(FILE *stream, size_t id, bool on_hover, const char *text)
{
    fprintf(stream, "L\t%zu\t%d\t", id, on_hover);
    for (; *text; text++)
        fputc((uint8_t)*text < ' ' ? ' ' : *text, stream);
    fputc('\n', stream);
}

static void write_step(FILE *stream, struct step step, const struct kanata_instruction *instruction,
                       uint64_t *retired)
{
    static const char stage_names[KANATA_STAGES] = {'F', 'D', 'X', 'C'};
    if (step.stage == 0) {
        fprintf(stream, "I\t%zu\t%" PRIu64 "\t0\n", step.id, instruction->seq);
        write_label(stream, step.id, false, instruction->label);
        write_label(stream, step.id, true, instruction->detail);
    }
    if (step.stage < STEP_END) {
        fprintf(stream, "S\t%zu\t0\t%c\n", step.id, stage_names[step.stage]);
        return;
    }
    fprintf(stream, "R\t%zu\t%" PRIu64 "\t%d\n", step.id, *retired, instruction->flushed);
    *retired += !instruction->flushed;
}

int32_t kanata_write(FILE *stream, const struct kanata_instruction *instructions, size_t count)
{
    struct step *steps = calloc(count * (KANATA_STAGES + 1) + 1, sizeof *steps);
    if (!steps)
        return -ENOMEM;
    size_t step_count = 0;
    for (size_t id = 0; id < count; id++) {
        const struct kanata_instruction *instruction = &instructions[id];
        for (uint32_t stage = 0; stage < KANATA_STAGES && instruction->starts[stage] <= instruction->end;
             stage++)
            steps[step_count++] = (struct step){instruction->starts[stage], id, stage};
        steps[step_count++] = (struct step){instruction->end, id, STEP_END};
    }
    qsort(steps, step_count, sizeof *steps, compare_steps);
    fprintf(stream, "Kanata\t0004\nC=\t%" PRIu64 "\n", steps[0].cycle);
    uint64_t retired = 0;
    for (const struct step *step = steps; step < steps + step_count; step++) {
        if (step > steps && step->cycle != step[-1].cycle)
            fprintf(stream, "C\t%" PRIu64 "\n", step->cycle - step[-1].cycle);
        write_step(stream, *step, &instructions[step->id], &retired);
    }
    free(steps);
    return 0;
}
