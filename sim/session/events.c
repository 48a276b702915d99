// Opens the events of the command line, and explains the driver's refusals.
#include "models/power/generation.h"
#include "sim/error.h"
#include "sim/perf/event_meaning.h"
#include "sim/session/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *default_events(const struct session *session)
{
    if (session->kind == SESSION_SAMPLE)
        return config_is_power(&session->config) ? "cycles" : "ibs_op//";
    return "cycles,instructions,branches,branch-misses";
}

// The driver gets `session->parsed`, and truth gets `asked`.
static int32_t parse_events(struct session *session, struct event_list *asked)
{
    struct string_list *lists = &session->recipe.events;
    struct driver *driver = session->machine.driver;
    enum pmu_generation generation = (enum pmu_generation)session->config.chip.cpu.pmu;
    if (!lists->count && session->kind != SESSION_RUN)
        lists->items[lists->count++] = default_events(session);
    for (size_t index = 0; index < lists->count; index++) {
        const char *text = lists->items[index];
        if (event_list_parse_for_driver(&session->parsed, text, driver, generation))
            return -1;
        // Terms can change a generic name only as the driver's code, so that is then the request.
        if (event_list_parse_as_asked(asked, text, driver, generation) &&
            event_list_parse_for_driver(asked, text, driver, generation))
            return -1;
    }
    return 0;
}

static bool opens(struct session *session, struct perf_request request)
{
    struct perf_event *event = NULL;
    request.listener = (struct perf_listener){0};
    if (perf_event_open(&session->machine.perf, &request, &event))
        return false;
    perf_event_close(&session->machine.perf, event);
    return true;
}

static int32_t explain_branch_refusal(const struct session *session, const char *reason)
{
    const struct config *config = &session->config;
    if (!config_is_power(config))
        return fail(
            "the IBS driver refuses branch stacks (%s), so -b and -j cannot work on %s; use a POWER program "
            "with --cpu power8 or later",
            reason, config->name);
    if (!power_generation_of((enum pmu_generation)config->chip.cpu.pmu)->has_isa207)
        return fail("%s has no branch history buffer, so -b and -j cannot work; use --cpu power8 or later",
                    config->name);
    char *request = branch_filter_describe(session->recipe.branch_request);
    fail("the driver refuses the branch filter %s on %s (%s); --sw-filter builtin filters in software",
         request, config->name, reason);
    free(request);
    return -1;
}

// The driver gives only an errno, so the cause is found by asking again with less.
static int32_t explain_refusal(struct session *session, const struct session_event *event,
                               const struct perf_request *request, int32_t error)
{
    const char *cpu = session->config.name;
    char reason[sizeof "EPROTONOSUPPORT: " + 64];
    snprintf(reason, sizeof reason, "%s: %s", strerrorname_np(error), strerror(error));
    struct perf_request less = *request;
    less.leader = NULL;
    if (request->leader && opens(session, less))
        return fail("the events of %s cannot be counted together on %s: the driver refuses to add %s (%s); "
                    "put it in a "
                    "group of its own",
                    event->parsed->group, cpu, event->name, reason);
    less.attr.sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
    less.attr.branch_sample_type = 0;
    if (request->attr.branch_sample_type && opens(session, less))
        return explain_branch_refusal(session, reason);
    less.attr.exclude_user = less.attr.exclude_kernel = less.attr.exclude_hv = less.attr.exclude_idle = false;
    if (!config_is_power(&session->config) && opens(session, less))
        return fail(
            "%s: IBS has no privilege filter, so Linux refuses :u, :k and :h (%s); leave the modifier out",
            event->name, reason);
    if (error == ENOENT && !config_is_power(&session->config))
        return fail(
            "%s cannot be sampled on %s, whose core counters are not modelled; use ibs_op//, ibs_fetch// or "
            "cycles:p",
            event->name, cpu);
    return fail("the driver refuses %s on %s (%s); see pmusim list events --cpu %s", event->name, cpu, reason,
                session->recipe.cpu);
}

static int32_t describe_request(struct session *session, struct session_event *event,
                                struct perf_request *request)
{
    const struct parsed_event *parsed = event->parsed;
    const struct session_event *leader = &session->events[parsed->leader];
    bool power = config_is_power(&session->config);
    *request = (struct perf_request){
        .attr = parsed->attr,
        .leader = leader == event ? NULL : leader->perf,
        .stage = {session->filter.keeps, 0, driver_link_read_word, &session->machine.link},
        .listener = session_event_listener(event),
    };
    struct perf_event_attr *attr = &request->attr;
    attr->inherit = true;
    if (parsed->precise_maximum)
        attr->precise_ip = power ? 0 : 2;
    if (session->kind != SESSION_SAMPLE) {
        attr->sample_period = attr->freq = attr->precise_ip = 0;
        request->without_driver = !power;
        return power || attr->type < PERF_TYPE_MAX
                   ? 0
                   : fail("%s samples and does not count; use pmusim record or skew", event->name);
    }
    if (session_describe_samples(session, attr))
        return -1;
    if (event == session->events) {
        attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = true;
        attr->mmap_data = session->recipe.data_addresses;
    }
    if (parsed->sample_read || leader->parsed->sample_read) {
        attr->sample_type |= PERF_SAMPLE_READ;
        attr->read_format = PERF_FORMAT_ID | (parsed->group ? PERF_FORMAT_GROUP : 0);
        if (leader != event)
            attr->sample_period = attr->freq = 0;
    }
    return 0;
}

static uint32_t counter_of(void *context)
{
    const struct session_event *event = context;
    return (uint32_t)driver_event_get(event->session->machine.driver, event->perf->hardware,
                                      DRIVER_FIELD_COUNTER);
}

// stat has a better place for the first, and a JSON key.
static void warn_of_meaning(struct session *session, const struct session_event *event)
{
    struct driver_choice choice =
        event_driver_choice(&session->machine.perf, event->perf, event->truth.choice);
    if (choice.differs && session->kind == SESSION_SAMPLE) {
        char *text = driver_choice_describe(&choice);
        warning("%s: %s", event->name, text);
        free(text);
    }
    if (event->truth.choice.signal == SIGNAL_NONE)
        warning("%s counts nothing in the model, and gives no samples", event->name);
}

static int32_t show_to_truth(struct session *session, struct session_event *event,
                             const struct perf_event_attr *asked)
{
    const struct perf_event_attr *attr = &event->perf->attr;
    struct event_meaning meaning;
    if (event_meaning(&session->machine.perf, asked, event->perf, &meaning))
        return fail("%s %s; see pmusim list events --cpu %s", event->name, failure(), session->recipe.cpu);
    struct truth_event *truth = &event->truth;
    truth->choice = meaning.choice;
    truth->unit = meaning.unit;
    truth->in_privilege[PRIVILEGE_USER] = !asked->exclude_user;
    truth->in_privilege[PRIVILEGE_KERNEL] = !asked->exclude_kernel;
    truth->in_privilege[PRIVILEGE_HYPERVISOR] = !asked->exclude_hv;
    truth->samples = attr->sample_period != 0;
    truth->branch_request = event->perf->stage.request;
    truth->counter = config_is_power(&session->config) ? counter_of : NULL;
    truth->context = event;
    truth_watch(&session->machine.truth, truth);
    warn_of_meaning(session, event);
    if (config_is_power(&session->config) && !meaning.choice.marked &&
        (asked->precise_ip || event->parsed->precise_maximum))
        warning(
            "%s: POWER's driver ignores :p; for exact addresses use a marked event, such as PM_MRK_INST_CMPL",
            event->name);
    return 0;
}

static int32_t open_parsed(struct session *session, const struct event_list *asked)
{
    session->events = allocate(session->parsed.count, sizeof *session->events);
    for (size_t index = 0; index < session->parsed.count; index++) {
        struct session_event *event = &session->events[index];
        event->session = session;
        event->parsed = &session->parsed.events[index];
        event->name = event->parsed->text;
        struct perf_request request;
        if (describe_request(session, event, &request))
            return -1;
        int32_t error = perf_event_open(&session->machine.perf, &request, &event->perf);
        session->refused = error > 0;
        if (error)
            return error < 0 ? -1 : explain_refusal(session, event, &request, error);
        session->event_count++;
        // As perf does: siblings are on from the start, so that the driver checks them against each other.
        perf_event_set_enabled(&session->machine.perf, event->perf, request.leader != NULL);
        if (show_to_truth(session, event, &asked->events[index].attr))
            return -1;
    }
    return 0;
}

int32_t session_open_events(struct session *session)
{
    struct event_list asked = {0};
    int32_t status = parse_events(session, &asked) ? -1 : open_parsed(session, &asked);
    event_list_free(&asked);
    return status;
}
