// pmusim list events
#include "models/amd/registers.h"
#include "models/power/events.h"
#include "sim/cli/list.h"
#include "sim/error.h"
#include "sim/perf/event_meaning.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void print_row(const char *name, const char *code, bool modelled, const char *meaning)
{
    printf("%-40s %-16s %-8s %s\n", name, code, modelled ? "yes" : "no", meaning);
}

static void print_power_row(enum pmu_generation generation, const char *name, uint64_t code,
                            const char *description)
{
    const struct power_event *known = power_event_by_code(generation, code);
    char text[sizeof "0xffffffffffffffff"];
    snprintf(text, sizeof text, "0x%" PRIx64, code);
    print_row(name, text, known, known ? known->meaning : description);
}

static bool is_in_table(enum pmu_generation generation, const char *name)
{
    size_t count = 0;
    const struct power_event *events = power_events(generation, &count);
    for (size_t index = 0; index < count; index++)
        if (strcasecmp(events[index].name, name) == 0)
            return true;
    return false;
}

// Only the driver knows which code a generic event has.
static void print_generic_event(struct session *session, const char *name)
{
    struct perf_core *core = &session->machine.perf;
    enum pmu_generation generation = (enum pmu_generation)session->config.chip.cpu.pmu;
    struct event_list list = {0};
    struct perf_event *event = NULL;
    if (event_list_parse_for_driver(&list, name, core->driver, generation) == 0 &&
        perf_event_open(core, &(struct perf_request){.attr = list.events[0].attr}, &event) == 0) {
        print_power_row(generation, name, driver_event_get(core->driver, event->hardware, DRIVER_FIELD_CODE),
                        "");
        perf_event_close(core, event);
    }
    event_list_free(&list);
}

static bool is_generic(const char *name)
{
    for (size_t index = 0; generic_event_name(index); index++)
        if (strcasecmp(generic_event_name(index), name) == 0)
            return true;
    return false;
}

static int32_t print_power_events(struct session *session)
{
    enum pmu_generation generation = (enum pmu_generation)session->config.chip.cpu.pmu;
    size_t attribute_count = 0;
    size_t named_count = 0;
    size_t modelled_count = 0;
    const struct driver_attribute *attributes = driver_attributes(session->machine.driver, &attribute_count);
    const struct driver_named_event *named = driver_named_events(session->machine.driver, &named_count);
    const struct power_event *modelled = power_events(generation, &modelled_count);
    if (!attributes || !named)
        return -1;
    for (size_t index = 0; generic_event_name(index); index++)
        print_generic_event(session, generic_event_name(index));
    for (size_t index = 0; index < modelled_count; index++)
        print_power_row(generation, modelled[index].name, modelled[index].code, "");
    for (const struct driver_attribute *alias = attributes; alias < attributes + attribute_count; alias++)
        if (strcmp(alias->group, "events") == 0 && strncmp(alias->text, "event=", strlen("event=")) == 0 &&
            !is_generic(alias->name) && !is_in_table(generation, alias->name))
            print_power_row(generation, alias->name, strtoull(alias->text + strlen("event="), NULL, 0), "");
    for (const struct driver_named_event *event = named; event < named + named_count; event++)
        if (!is_in_table(generation, event->name))
            print_power_row(generation, event->name, event->code, event->description);
    return 0;
}

static void print_amd_events(const struct config *config)
{
    print_row("ibs_op//", "", true, "Tags an op after every period of cycles");
    print_row("ibs_op/cnt_ctl=1/", "", true, "Tags an op after every period of dispatched ops");
    print_row("ibs_fetch//", "", true, "Tags an instruction fetch after every period of fetches");
    print_row("ibs_fetch/rand_en=1/", "", true, "The same, with the low four bits of the count random");
    if (config->chip.cpu.ibs_caps & IBS_CAPS_ZEN4) {
        print_row("ibs_op/l3missonly=1/", "", true, "Samples a tagged op only if its load missed the L3");
        print_row("ibs_fetch/l3missonly=1/", "", true, "Samples a tagged fetch only if it missed the L3");
    }
    print_row("cycles:p", "", true, "Linux turns it into ibs_op//");
    for (size_t index = 0; generic_event_name(index); index++)
        print_row(generic_event_name(index), "", true, "For stat only: the model's own count");
}

int32_t list_events(const struct recipe *recipe)
{
    struct session *session = session_open(recipe, SESSION_RUN);
    if (!session)
        return -1;
    int32_t status = 0;
    printf("%-40s %-16s %-8s %s\n", "event", "code", "modelled", "meaning");
    if (config_is_power(&session->config))
        status = print_power_events(session);
    else
        print_amd_events(&session->config);
    session_close(session);
    return status;
}
