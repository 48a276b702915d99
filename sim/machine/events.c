// Opens the events of the command line, and explains the driver's refusals.
#include "sim/base/error.h"
#include "sim/machine/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *default_events(const struct session *session)
{
    if (session->kind == SESSION_SAMPLE)
        return pmu_at(&session->config, 0)->default_event;
    return "cycles,instructions,branches,branch-misses";
}

// The driver gets `session->parsed`, and truth gets `asked`.
static int32_t parse_events(struct session *session, struct event_list *asked)
{
    struct string_list *lists = &session->recipe.events;
    struct driver *driver = session->machine.driver;
    if (!lists->count && session->kind != SESSION_RUN)
        lists->items[lists->count++] = default_events(session);
    for (size_t index = 0; index < lists->count; index++) {
        const char *text = lists->items[index];
        if (event_list_parse_for_driver(&session->parsed, text, driver, &session->config))
            return -1;
        // Terms can change a generic name only as the driver's code, so that is then the request.
        if (event_list_parse_as_asked(asked, text, driver, &session->config) &&
            event_list_parse_for_driver(asked, text, driver, &session->config))
            return -1;
    }
    return 0;
}

static bool opens(struct session *session, struct perf_request request)
{
    struct perf_event *event = NULL;
    request.listener = (struct perf_listener){0};
    if (perf_event_open(&session->machine.cpu->perf, &request, &event))
        return false;
    perf_event_close(&session->machine.cpu->perf, event);
    return true;
}

static int32_t explain_branch_refusal(const struct session *session, const char *reason)
{
    char *request = branch_filter_describe(session->recipe.branch_request);
    fail("the driver refuses the branch filter %s on %s (%s); --sw-filter builtin filters in software",
         request, session->config.name, reason);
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
    struct refusal refusal = {&session->config, event->name,    reason,
                              REFUSED_BRANCHES, &request->attr, session->machine.driver};
    less.attr.sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
    less.attr.branch_sample_type = 0;
    if (!request->attr.branch_sample_type || !opens(session, less)) {
        less.attr.exclude_user = less.attr.exclude_kernel = less.attr.exclude_hv = less.attr.exclude_idle =
            false;
        refusal.cause = opens(session, less) ? REFUSED_PRIVILEGE : REFUSED_EVENT;
    }
    FOR_EACH_PMU (pmu, &session->config)
        if (pmu->explain_refusal(&refusal))
            return -1;
    if (refusal.cause == REFUSED_BRANCHES)
        return explain_branch_refusal(session, reason);
    return fail("the driver refuses %s on %s (%s); see pmusim list events --cpu %s", event->name, cpu, reason,
                session->recipe.cpu);
}

static int32_t describe_request(struct session *session, struct session_event *event,
                                struct perf_request *request)
{
    const struct parsed_event *parsed = event->parsed;
    const struct session_event *leader = event - (parsed - session->parsed.events) + parsed->leader;
    *request = (struct perf_request){
        .attr = parsed->attr,
        .scope = session->recipe.all_cpus || session->recipe.cpu_list ? PERF_WHOLE_CPU : PERF_EVERY_TASK,
        .leader = leader == event ? NULL : leader->perf,
        .stage = machine_branch_stage(&session->machine, session->filter.keeps),
        .listener = session_event_listener(event),
    };
    struct perf_event_attr *attr = &request->attr;
    attr->inherit = true;
    if (parsed->precise_maximum)
        attr->precise_ip = pmu_at(&session->config, 0)->max_precise_ip;
    if (session->kind != SESSION_SAMPLE) {
        attr->sample_period = attr->freq = attr->precise_ip = 0;
        return attr->type < PERF_TYPE_MAX
                   ? 0
                   : fail("%s samples and does not count; use pmusim record or skew", event->name);
    }
    if (session_describe_samples(session, attr))
        return -1;
    if (event->first == session->events) {
        attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = true;
        // An unwinder finds its tables through the mappings of data.
        attr->mmap_data = session->recipe.data_addresses || session->recipe.stack_dump_size;
        attr->context_switch = session->recipe.switch_events;
        attr->build_id = session->recipe.build_ids_in_mappings;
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
        event_driver_choice(&session->machine.cpu->perf, event->perf, event->truth.choice);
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
    if (event_meaning(&session->machine.cpu->perf, asked, event->perf, &meaning))
        return fail("%s %s; see pmusim list events --cpu %s", event->name, failure(), session->recipe.cpu);
    struct truth_event *truth = &event->truth;
    truth->choice = meaning.choice;
    truth->unit = meaning.unit;
    // A clock runs in every state: :u and :k only choose among its samples.
    bool is_clock = perf_is_clock(attr);
    truth->in_privilege[PRIVILEGE_USER] = is_clock || !asked->exclude_user;
    truth->in_privilege[PRIVILEGE_KERNEL] = is_clock || !asked->exclude_kernel;
    truth->in_privilege[PRIVILEGE_HYPERVISOR] = is_clock || !asked->exclude_hv;
    truth->samples = attr->sample_period && !is_clock;
    truth->branch_request = event->perf->stage.request;
    truth->counter = event->pmu && event->pmu->counts ? counter_of : NULL;
    truth->counter_stopped = event->pmu && event->pmu->enables_counters_singly;
    truth->context = event;
    truth->first = event == event->first ? NULL : &event->first->truth;
    truth_watch(&event->cpu->truth, truth);
    if (event != event->first)
        return 0;
    warn_of_meaning(session, event);
    if (event->pmu && event->pmu->imprecise_advice && !meaning.choice.marked &&
        (asked->precise_ip || event->parsed->precise_maximum))
        warning("%s: %s", event->name, event->pmu->imprecise_advice);
    return 0;
}

// As perf does, :P settles for less precision. For stat, the model may count what the driver lacks.
static int32_t open_as_possible(struct session *session, struct session_event *event,
                                struct perf_request *request)
{
    struct perf_core *core = &event->cpu->perf;
    int32_t error = perf_event_open(core, request, &event->perf);
    while (error > 0 && event->parsed->precise_maximum && request->attr.precise_ip) {
        request->attr.precise_ip--;
        error = perf_event_open(core, request, &event->perf);
    }
    if (error != ENOENT || session->kind == SESSION_SAMPLE ||
        !counting_pmu(&session->config)->model_counts_the_rest)
        return error;
    request->without_driver = true;
    return perf_event_open(core, request, &event->perf);
}

static int32_t open_event(struct session *session, struct session_event *event,
                          const struct perf_event_attr *asked)
{
    struct perf_core *core = &event->cpu->perf;
    struct perf_request request;
    if (describe_request(session, event, &request))
        return -1;
    int32_t error = open_as_possible(session, event, &request);
    session->refused = error > 0;
    if (error)
        return error < 0 ? -1 : explain_refusal(session, event, &request, error);
    event->perf->id = event->first->perf->id;
    event->pmu = pmu_of_event(core, event->perf);
    // As perf does: siblings are on from the start, so that the driver checks them against each other.
    perf_event_set_enabled(core, event->perf, request.leader != NULL);
    return show_to_truth(session, event, asked);
}

static int32_t open_parsed(struct session *session, const struct event_list *asked)
{
    size_t count = session->parsed.count;
    session->events = allocate(count * session->machine.cpu_count, sizeof *session->events);
    FOR_EACH_CPU (cpu, &session->machine) {
        for (size_t index = 0; index < count; index++) {
            struct session_event *event = &session->events[cpu->number * count + index];
            event->session = session;
            event->cpu = cpu;
            event->first = &session->events[index];
            event->next = cpu->number + 1 < session->machine.cpu_count ? event + count : NULL;
            event->parsed = &session->parsed.events[index];
            event->name = event->parsed->text;
            if (open_event(session, event, &asked->events[index].attr))
                return -1;
        }
    }
    session->event_count = count;
    return 0;
}

const struct pmu_view *session_event_view(const struct session_event *event)
{
    return (event->pmu ? event->pmu : pmu_at(&event->session->config, 0))->view;
}

int32_t session_open_events(struct session *session)
{
    struct event_list asked = {0};
    int32_t status = parse_events(session, &asked) ? -1 : open_parsed(session, &asked);
    event_list_free(&asked);
    return status;
}
