// Counts and periods: every event is counted, and every period ends in a sample or has an excuse.
#include "models/amd/registers.h"
#include "sim/check/trial.h"
#include "sim/pmu/pmu.h"

#include <math.h>
#include <string.h>

enum {
    MOST_RANDOM_OP_START = 127,
    MOST_ROLLBACK = 256,
    FEWEST_SAMPLES_FOR_A_RATE = 20,
    IDLE_INTERRUPTS_ALLOWED = 32,
    FREQUENCY_FACTOR_ALLOWED = 2,
};

// Chance alone gives about 0.03 for the thousands of samples and eight places of the scenario.
static const double PROFILE_ERROR_ALLOWED = 0.1;

#define FOR_EACH_SESSION_EVENT(event, session)                                                               \
    for (struct session_event *event = (session)->events;                                                    \
         event < (session)->events + (session)->event_count; event++)

static struct event_account *account_of(struct trial *trial, const struct session_event *event)
{
    return &trial->accounts[event - trial->session->events];
}

static uint64_t drops_for(const struct session_event *event, const char *reason)
{
    uint64_t count = 0;
    for (const struct drop_count *drop = event->truth.dropped; drop->reason; drop++)
        count += !reason || strcmp(drop->reason, reason) == 0 ? drop->count : 0;
    return count;
}

// Periods whose tag the chip gave up without an interrupt.
static uint64_t abandoned_periods(const struct session_event *event)
{
    return drops_for(event, "tag_flushed") + drops_for(event, "not_an_l3_miss") +
           drops_for(event, "below_load_latency");
}

static uint64_t withdrawn_periods(const struct session_event *event)
{
    return drops_for(event, "interrupt_withdrawn") + drops_for(event, "run_ended");
}

static uint64_t period_in_config(const struct session_event *event)
{
    uint64_t config = event->truth.unit == UNIT_COUNTERS ? 0 : event->parsed->attr.config;
    uint64_t high_bits = event->truth.unit == UNIT_IBS_OP ? config & field_mask(OP_LIMIT_HIGH) : 0;
    return field_get(config, IBS_LIMIT) * IBS_PERIOD_UNIT + high_bits;
}

// From the command line, not from what the driver made of it. 0 if the period is not fixed.
static uint64_t period_asked(const struct session_event *event)
{
    uint64_t period = event->parsed->attr.sample_period;
    if (period_in_config(event))
        return period_in_config(event);
    period = period ? period : event->session->recipe.period;
    return event->truth.unit == UNIT_COUNTERS ? period : period / IBS_PERIOD_UNIT * IBS_PERIOD_UNIT;
}

// How much shorter than that a period may be.
static uint64_t random_start(const struct session_event *event)
{
    if (event->truth.unit == UNIT_IBS_FETCH)
        return event->parsed->attr.config & FETCH_RANDOMISE ? IBS_PERIOD_UNIT - 1 : 0;
    return event->truth.choice.signal == SIGNAL_OP || abandoned_periods(event) ? MOST_RANDOM_OP_START : 0;
}

static bool is_throttling(const struct trial *trial)
{
    return trial->session->config.kernel.max_sample_rate;
}

// Where stock Linux is known to count a neighbouring event, the driver is held to exactly that one.
static void judge_meaning(struct trial *trial, struct session_event *event)
{
    struct driver_choice choice =
        event_driver_choice(&trial->session->machine.cpu->perf, event->perf, event->truth.choice);
    if (choice.as_stock)
        event->truth.choice.signal = choice.signal;
    else if (choice.differs)
        trial_fail(trial, "event code", 0, TEXT("a code that counts %s", event->name),
                   TEXT("0x%" PRIx64 ", which is %s", choice.code, choice.name));
}

void judge_requests(struct trial *trial)
{
    FOR_EACH_SESSION_EVENT (event, trial->session) {
        judge_meaning(trial, event);
        uint64_t period = period_in_config(event);
        uint64_t taken = event->perf->attr.sample_period;
        if (period && taken != period)
            trial_fail(
                trial, "period", 0,
                TEXT("a period of %" PRIu64 " from the config of %s, whose high bits are not scaled", period,
                     event->name),
                TEXT("%" PRIu64 ", which is %.0f times as long", taken, (double)taken / (double)period));
    }
}

void judge_period(struct trial *trial)
{
    const struct session_event *event = trial->sample->event;
    const struct sample_truth *truth = trial->sample->truth;
    struct event_account *account = account_of(trial, event);
    uint64_t period = period_asked(event);
    uint64_t periods =
        event->samples + 1 + drops_for(event, NULL) - withdrawn_periods(event) - account->periods;
    uint64_t events = truth->counted - account->counted;
    // An overflow that was taken off the PMU before its interrupt is sampled at the next event, once.
    uint64_t late = withdrawn_periods(event);
    account->periods += periods;
    account->counted = truth->counted;
    account->short_periods += events < periods * period;
    // The sample that throttles an event comes after the THROTTLE record.
    bool was_throttled = account->throttled_at && event->perf->interrupts > account->throttled_at;
    account->throttled_at = event->perf->throttled ? event->perf->interrupts : 0;
    if (was_throttled)
        trial_fail(trial, "throttling", truth->nip.address, "no sample from a throttled event", "a sample");
    else if (!truth->trigger.known)
        trial_fail(trial, "period", truth->nip.address, "a sample only when its counter has overflowed",
                   TEXT("a sample of %s without an overflow", event->name));
    if (!period || !truth->trigger.known || is_throttling(trial))
        return;
    // The period may end at any op of the trigger, and truth counts them all.
    uint64_t ops = event->truth.choice.signal == SIGNAL_OP ? truth->instruction.record.decoded.ops : 0;
    if (events > periods * period + late + (ops ? ops - 1 : 0) ||
        events + late < periods * (period - random_start(event)))
        trial_fail(trial, "period", truth->trigger.address,
                   TEXT("%" PRIu64 " events of %s since the last sample", periods * period, event->name),
                   TEXT("%" PRIu64, events));
    else if (trial->sample->sample->period != period)
        trial_fail(trial, "period", truth->trigger.address, TEXT("a sample with period %" PRIu64, period),
                   TEXT("period %" PRIu64, trial->sample->sample->period));
}

static bool may_drop_sample(const struct trial *trial, const struct session_event *event)
{
    const struct session *session = trial->session;
    const struct perf_event_attr *attr = &event->perf->attr;
    const struct truth *truth = &session->machine.cpu->truth;
    if (!trial->power)
        return event->truth.unit == UNIT_IBS_FETCH && !trial_register(trial, MSR_IBS_FETCH_LINEAR);
    bool siar_in_kernel = is_kernel_address(trial_register(trial, SPR_SIAR));
    bool only_nip = !truth->sampled[UNIT_COUNTERS].present;
    if (attr->exclude_kernel && (siar_in_kernel || (only_nip && truth->nip.privilege != PRIVILEGE_USER)))
        return true;
    if ((attr->sample_type & PERF_SAMPLE_DATA_SRC) && trial->power->has_isa207 &&
        !field_get(trial_register(trial, SPR_SIER), SIER_TYPE))
        return true;
    return trial_is_marking(trial) && trial->power->sampled.siar_valid &&
           !trial_chip_says(trial, trial->power->sampled.siar_valid) &&
           !session->config.chip.errata.missing_siar_valid;
}

void judge_interrupt(struct trial *trial)
{
    uint64_t nip = trial->session->machine.cpu->truth.nip.address;
    uint64_t progress = trial->session->samples;
    FOR_EACH_SESSION_EVENT (event, trial->session) {
        // An overflow since the handler began is the next interrupt's.
        if (trial->power && event->truth.sample.trigger.cycle <= trial->session->machine.cpu->truth.nip.cycle)
            truth_drop_overflow(&event->truth, "driver");
        uint64_t drops = drops_for(event, NULL) - abandoned_periods(event) - withdrawn_periods(event);
        if (drops != account_of(trial, event)->driver_drops && !may_drop_sample(trial, event))
            trial_fail(trial, "lost sample", nip,
                       TEXT("a sample of %s, whose counter overflowed with nothing amiss", event->name),
                       "none");
        account_of(trial, event)->driver_drops = drops;
        progress += drops;
    }
    trial->idle_interrupts += progress == trial->progress;
    trial->progress = progress;
    if (trial->idle_interrupts > IDLE_INTERRUPTS_ALLOWED + progress * 2)
        trial_fail(trial, "interrupt storm", nip, "about one interrupt for each period",
                   TEXT("%" PRIu64 " interrupts for %" PRIu64 " periods",
                        trial->session->machine.cpu->kernel.pmu_interrupts, progress));
}

static void judge_count(struct trial *trial, const struct session_event *event)
{
    struct session_count count = session_count(trial->session, event);
    uint64_t truth = event->truth.counted;
    const struct perf_event_attr *attr = &event->parsed->attr;
    uint64_t below = 0;
    uint64_t above = 0;
    if (!trial->power) {
        // The driver counts whole periods, and hears nothing of an abandoned one.
        uint64_t periods = event->samples + drops_for(event, NULL) + 1;
        above = periods * random_start(event);
        below = (abandoned_periods(event) + 1) * period_asked(event);
    } else if (trial->session->config.chip.errata.count_rollback && trial->session->recipe.frequency) {
        // The tick reads a running counter, and may see counts that are then taken back.
        above = MOST_ROLLBACK;
    } else if (trial->power->limited_pmc56 && !event->truth.samples && !attr->exclude_user &&
               !attr->exclude_kernel) {
        // A limited counter is read just after the others stop or start.
        above = below = truth / 50;
    }
    if (count.running == 0)
        trial_fail(trial, "count", 0, TEXT("%s gets a counter", event->name), "it never does");
    else if (count.raw > truth + above || count.raw + below < truth)
        trial_fail(trial, "count", 0, TEXT("%" PRIu64 " of %s", truth, event->name),
                   TEXT("%" PRIu64, count.raw));
}

// The counters may stand still for the handler and for the kernel's own work, but not for the program.
static void judge_stalls(struct trial *trial, const struct session_event *event)
{
    uint64_t lost = event->truth.missed - event->truth.missed_in_handler;
    if (trial->power && event->perf->running_cycles == event->perf->enabled_cycles &&
        lost > event->truth.counted * (trial->session->kind == SESSION_SAMPLE ? 4 : 0))
        trial_fail(trial, "count", 0, TEXT("%s is counted while the program runs", event->name),
                   TEXT("%" PRIu64 " events were counted, and %" PRIu64 " passed with the counters frozen",
                        event->truth.counted, lost));
}

static void judge_last_period(struct trial *trial, const struct session_event *event)
{
    const struct event_account *account = account_of(trial, event);
    uint64_t period = period_asked(event);
    uint64_t periods = event->samples + drops_for(event, NULL) - account->periods + 1;
    uint64_t events = event->truth.counted - account->counted;
    if (period && events > periods * period)
        trial_fail(trial, "lost sample", 0,
                   TEXT("a sample of %s every %" PRIu64 " events", event->name, period),
                   TEXT("none in the last %" PRIu64, events));
}

// Under -F, or under throttling with a short period.
static void judge_rate(struct trial *trial, const struct session_event *event, uint64_t rate)
{
    const struct session *session = trial->session;
    uint64_t due = rate * chip_cycle(session->machine.cpu->chip) / session->config.chip.core.frequency;
    if (due < FEWEST_SAMPLES_FOR_A_RATE)
        return;
    if (event->samples * FREQUENCY_FACTOR_ALLOWED < due || event->samples > due * FREQUENCY_FACTOR_ALLOWED)
        trial_fail(trial, is_throttling(trial) ? "throttling" : "frequency", 0,
                   TEXT("about %" PRIu64 " samples, at %" PRIu64 " a second", due, rate),
                   TEXT("%" PRIu64, event->samples));
}

void judge_counts(struct trial *trial)
{
    const struct session *session = trial->session;
    FOR_EACH_SESSION_EVENT (event, session) {
        if (is_throttling(trial)) {
            judge_rate(trial, event, session->config.kernel.max_sample_rate);
            continue;
        }
        judge_count(trial, event);
        judge_stalls(trial, event);
        if (session->recipe.frequency)
            judge_rate(trial, event, session->recipe.frequency);
        else if (session->kind == SESSION_SAMPLE)
            judge_last_period(trial, event);
    }
}

void judge_profile(struct trial *trial)
{
    const struct session_event *event = trial->session->events;
    double events = (double)tally_total(&event->truth.profile);
    double error = 0;
    double worst_due = 0;
    double worst_share = 0;
    location worst = 0;
    TALLY_FOR_EACH (entry, &event->truth.profile) {
        double due = (double)entry->count / events;
        double share = (double)tally_get(&trial->sampled_places, entry->key, 0) / (double)event->samples;
        error += fabs(share - due) / 2;
        if (fabs(share - due) > fabs(worst_share - worst_due)) {
            worst_due = due;
            worst_share = share;
            worst = entry->key;
        }
    }
    bool random = trial->accounts->short_periods * 2 > event->samples;
    if (error > PROFILE_ERROR_ALLOWED || !random)
        trial_fail(trial, "bias", code_map_place(trial->session->machine.code, worst).address,
                   TEXT("unbiased samples, from periods that start at the chip's random count: %.1f%% here",
                        worst_due * 100),
                   TEXT("%.1f%% here, and %.0f%% of all samples misplaced%s", worst_share * 100, error * 100,
                        random ? "" : "; the periods are not random"));
}
