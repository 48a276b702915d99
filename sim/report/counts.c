#include "sim/report/counts.h"

#include "sim/report/json.h"

#include <inttypes.h>

static const char model_counts[] =
    "These are the model's own counts: no driver for the x86 core counters is involved.";

void counts_print_text(struct session *session, FILE *stream)
{
    const struct machine *machine = &session->machine;
    bool power = config_is_power(&session->config);
    fprintf(stream, "\nCounts for %s on %s", session->recipe.arguments[0], session->config.name);
    if (power)
        fprintf(stream, ", through the driver of Linux %s\n", driver_version(machine->driver));
    else
        fprintf(stream, "\n%s\n", model_counts);
    fprintf(stream, "\n%16s %16s %8s  %s\n", "value", "truth", "running", "event");
    for (const struct session_event *event = session->events; event < session->events + session->event_count;
         event++) {
        struct session_count count = session_count(session, event);
        if (count.running > 0)
            fprintf(stream, "%16" PRIu64, count.value);
        else
            fprintf(stream, "%16s", "<not counted>");
        fprintf(stream, " %16" PRIu64 " %7.2f%%  %s\n", count.truth, 100 * count.running, event->name);
    }
    fprintf(stream, "\n%16.9f seconds of simulated time\n",
            (double)chip_cycle(machine->chip) / (double)session->config.chip.core.frequency);
}

void counts_print_json(struct session *session, FILE *stream)
{
    json_t *document = json_document(session);
    json_t *counts = json_array();
    for (const struct session_event *event = session->events; event < session->events + session->event_count;
         event++) {
        struct session_count count = session_count(session, event);
        json_array_append_new(
            counts, json_pack("{s:o, s:o, s:I, s:f, s:s}", "event", json_text(event->name), "value",
                              count.running > 0 ? json_integer((json_int_t)count.value) : json_null(),
                              "truth", (json_int_t)count.truth, "running", count.running, "source",
                              count.from_model ? "model" : "driver"));
    }
    json_object_set_new(document, "counts", counts);
    if (!config_is_power(&session->config))
        json_object_set_new(document, "note", json_string(model_counts));
    json_print(document, stream);
}
