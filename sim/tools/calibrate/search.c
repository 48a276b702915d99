// Finds the best value of one key, and judges whether the report determines it.
#include "sim/base/error.h"
#include "sim/tools/calibrate/calibrate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_RUNGS = 1024,
    MOST_ON_A_PLATEAU = 3,
    MOST_AT_A_KNEE = 6,
};

static const double TOO_SLOW_WEIGHT = 4;
static const double HARMLESS = 0.05;    // a rise in the summed error of the programs
static const double SKID_WEIGHT = 0.04; // an instruction of skid counts as so much relative error
// A measured value matches the probes that feel it this closely, and one a tenth off matches them worse.
static const double CLOSE = 0.12, CLOSE_LANDING = 0.3, RESOLUTION = 0.1;

// The values that a key may take, in order, and what each has been found to cost.
struct search {
    const struct calibration *calibration;
    const struct key *key;
    struct selection selection;
    double margin; // a difference in cost that may be chance
    uint64_t rungs[MAX_RUNGS];
    double costs[MAX_RUNGS];    // INFINITY if the config is not valid
    double *results[MAX_RUNGS]; // for each target
    bool tried[MAX_RUNGS];
    int32_t count, start;
};

static uint64_t *member(struct config *config, const struct parameter *parameter)
{
    return (uint64_t *)((char *)config + parameter->offset);
}

static uint64_t value_of(const struct config *config, const char *name)
{
    return parameter_value(config, parameter_find(name));
}

// ---- Moving a key

// Chips have a power of two of sets. Any other number would spare the model their conflicts, or add its own.
static uint64_t ways_for(uint64_t blocks, double wanted)
{
    uint64_t best = 1;
    double least = INFINITY;
    for (uint64_t ways = 1; ways <= MAX_WAYS; ways++) {
        double distance =
            fabs(log((double)ways / wanted)) + (__builtin_popcountll(blocks / ways) > 1 ? 1 : 0);
        if (blocks % ways == 0 && distance < least) {
            best = ways;
            least = distance;
        }
    }
    return best;
}

// Caches grow by ways about as often as by sets.
static void choose_cache_ways(const struct cache_config *from, struct cache_config *cache, uint64_t line_size)
{
    cache->ways = from->ways;
    if (cache->size != from->size)
        cache->ways = ways_for(cache->size / line_size,
                               (double)from->ways * sqrt((double)cache->size / (double)from->size));
}

static void choose_tlb_ways(const struct tlb_config *from, struct tlb_config *tlb)
{
    uint64_t wanted = from->ways == from->entries ? tlb->entries : from->ways;
    tlb->ways = tlb->entries == from->entries ? from->ways : ways_for(tlb->entries, (double)wanted);
}

void choose_ways(const struct config *base, struct config *config)
{
    const struct chip_config *from = &base->chip;
    struct chip_config *chip = &config->chip;
    choose_cache_ways(&from->l1i, &chip->l1i, chip->memory.line_size);
    choose_cache_ways(&from->l1d, &chip->l1d, chip->memory.line_size);
    choose_cache_ways(&from->l2, &chip->l2, chip->memory.line_size);
    choose_cache_ways(&from->l3, &chip->l3, chip->memory.line_size);
    choose_tlb_ways(&from->derat, &chip->derat);
    choose_tlb_ways(&from->tlb, &chip->tlb);
}

bool move_parameter(const struct calibration *calibration, struct config *config, const struct key *key,
                    uint64_t value)
{
    struct config moved = *config;
    uint64_t before = value_of(config, key->name);
    *member(&moved, parameter_find(key->name)) = value;
    // A key that refines this one, and has not been told apart from it yet, goes along.
    for (const struct parameter *other = parameters; other < parameters + parameter_count; other++)
        if (other->refines && strcmp(other->refines, key->name) == 0 && parameter_applies(config, other) &&
            *member(&moved, other) == before && value >= other->minimum &&
            calibration->parameters[other - parameters].finding == FINDING_NONE)
            *member(&moved, other) = value;
    for (size_t i = 0; i < sizeof key->raises / sizeof *key->raises && key->raises[i]; i++)
        if (value_of(config, key->raises[i]) < value)
            *member(&moved, parameter_find(key->raises[i])) = value;
    choose_ways(&calibration->base, &moved);
    if (config_validate(&moved))
        return false;
    *config = moved;
    return true;
}

// ---- The ladder

static uint64_t next_rung(enum ladder ladder, uint64_t value)
{
    if (ladder == LADDER_TENS)
        return value + 10;
    uint64_t octave = value ? UINT64_C(1) << (63 - __builtin_clzll(value)) : 1;
    uint64_t step = ladder == LADDER_POWERS ? octave : ladder == LADDER_SIZES ? octave / 8 : value / 100;
    return value + (step ? step : 1);
}

uint64_t nearest_size(double size)
{
    uint64_t rung = 1;
    while ((double)(rung + next_rung(LADDER_SIZES, rung)) / 2 < size)
        rung = next_rung(LADDER_SIZES, rung);
    return rung;
}

static void make_ladder(struct search *search, const struct parameter *parameter, uint64_t current)
{
    const struct key *key = search->key;
    uint64_t least = parameter->minimum || !(key->zero_is_most || key->unless_zero) ? parameter->minimum : 1;
    uint64_t most = key->most && key->most < parameter->maximum ? key->most : parameter->maximum;
    // Beyond the sizes that were probed, every value looks alike.
    if (key->at_knee) {
        least = search->selection.targets[0]->size * 3 / 4;
        most = (uint64_t)fmin((double)most,
                              (double)search->selection.targets[search->selection.count - 1]->size);
    }
    bool placed = key->zero_is_most && current == 0;
    for (uint64_t rung = 0; rung <= most || !placed; rung = next_rung(key->ladder, rung)) {
        if (!placed && rung >= current) {
            search->start = search->count;
            search->rungs[search->count++] = current;
            placed = true;
        }
        if (rung >= least && rung <= most && rung != current)
            search->rungs[search->count++] = rung;
    }
    if (key->zero_is_most) {
        search->start = current ? search->start : search->count;
        search->rungs[search->count++] = 0;
    }
}

// ---- Which probes

static void keep_sizes(struct selection *selection, double least, double most)
{
    size_t kept = 0;
    for (size_t i = 0; i < selection->count; i++)
        if ((double)selection->targets[i]->size >= least && (double)selection->targets[i]->size <= most)
            selection->targets[kept++] = selection->targets[i];
    selection->count = kept;
}

// A sweep is in order of size.
static void keep_nearest(struct selection *selection, double middle, size_t most)
{
    const struct target **targets = selection->targets;
    for (; selection->count > most; selection->count--)
        if (middle / (double)targets[0]->size > (double)targets[selection->count - 1]->size / middle)
            memmove(targets, targets + 1, (selection->count - 1) * sizeof(const struct target *));
}

// The middle of a plateau is furthest from the soft knees of a real cache. Memory's has no end.
static void keep_plateau(struct selection *selection, const struct config *config, const struct key *key)
{
    double above = (double)value_of(config, key->above);
    above = above > 0 ? above : (double)config->chip.l2.size;
    double below = key->below ? (double)value_of(config, key->below) : INFINITY;
    keep_sizes(selection, above * (key->below ? 1.2 : 1.5), below);
    keep_nearest(selection, sqrt(above * below), key->below ? MOST_ON_A_PLATEAU : 2);
}

static void close_search(struct search *search)
{
    for (int32_t rung = 0; rung < search->count; rung++)
        free(search->results[rung]);
    free(search->selection.targets);
    free(search);
}

// NULL if the report or the config has nothing to do with the key.
static struct search *open_search(const struct calibration *calibration, const struct key *key)
{
    const struct config *config = &calibration->fitted;
    const struct parameter *parameter = parameter_find(key->name);
    uint64_t current = parameter_value(config, parameter);
    if (!parameter_applies(config, parameter) || (key->unless_zero && !current))
        return NULL;
    struct search *search = allocate(1, sizeof *search);
    search->calibration = calibration;
    search->key = key;
    search->selection = select_targets(&calibration->report, key->probes, false);
    if (key->at_knee)
        keep_nearest(&search->selection, (double)current * 1.05, MOST_AT_A_KNEE);
    if (key->above)
        keep_plateau(&search->selection, config, key);
    if (!search->selection.count) {
        close_search(search);
        return NULL;
    }
    // Only a sample of interrupts is replayed, so a landing distance is the noisiest.
    for (size_t i = 0; i < search->selection.count; i++)
        search->margin =
            hypot(search->margin, search->selection.targets[i]->kind == TARGET_LANDING ? 0.04 : 0.006);
    make_ladder(search, parameter, current);
    return search;
}

// ---- Costs

double target_error(const struct target *target, double result)
{
    if (target->kind == TARGET_LANDING)
        return result;
    return target->kind == TARGET_SKID ? SKID_WEIGHT * fabs(result - target->figure)
                                       : fabs(log(result / target->figure));
}

// All patterns that are learnt count alike, as do all that are not, whatever else makes a branch slow.
static double pattern_cycles(double cycles, double missed)
{
    return fmin(fmax(cycles, missed / 3), missed * 2 / 3);
}

static double error_of(const struct search *search, const double *results, size_t index)
{
    const struct target **targets = search->selection.targets;
    if (search->key->patterns) {
        double missed = targets[search->selection.count - 1]->figure;
        return fabs(
            log(pattern_cycles(results[index], missed) / pattern_cycles(targets[index]->figure, missed)));
    }
    double scale = search->key->relative ? targets[0]->figure / results[0] : 1;
    bool impossible = search->key->ceiling && results[index] > targets[index]->figure * (1 + CLOSE / 2);
    return target_error(targets[index], results[index] * scale) * (impossible ? TOO_SLOW_WEIGHT : 1);
}

static double error_at(const struct search *search, int32_t rung, size_t index)
{
    return error_of(search, search->results[rung], index);
}

// The summed error of the search's probes on the fitted config, and with the key at another value. Both are 0
// if that is no valid config.
static int32_t compare_with(const struct search *search, uint64_t value, double costs[2])
{
    struct config configs[] = {search->calibration->fitted, search->calibration->fitted};
    size_t count = search->selection.count;
    costs[0] = costs[1] = 0;
    if (!count || !move_parameter(search->calibration, &configs[1], search->key, value))
        return 0;
    double *results = evaluate(search->calibration, configs, 2, &search->selection);
    if (!results)
        return -1;
    for (size_t i = 0; i < 2 * count; i++)
        costs[i / count] += error_of(search, results + i / count * count, i % count);
    free(results);
    return 0;
}

// Evaluates together those of the rungs that are new. One beyond the ladder is ignored.
static int32_t try_rungs(struct search *search, const int32_t *rungs, size_t count)
{
    struct config configs[count];
    int32_t chosen[count];
    size_t valid = 0, targets = search->selection.count;
    for (const int32_t *rung = rungs; rung < rungs + count; rung++) {
        if (*rung < 0 || *rung >= search->count || search->tried[*rung])
            continue;
        search->tried[*rung] = true;
        search->costs[*rung] = INFINITY;
        configs[valid] = search->calibration->fitted;
        if (move_parameter(search->calibration, &configs[valid], search->key, search->rungs[*rung]))
            chosen[valid++] = *rung;
    }
    double *results = valid ? evaluate(search->calibration, configs, valid, &search->selection) : NULL;
    if (valid && !results)
        return -1;
    for (size_t i = 0; i < valid; i++) {
        search->results[chosen[i]] = allocate(targets, sizeof *results);
        memcpy(search->results[chosen[i]], results + i * targets, targets * sizeof *results);
        search->costs[chosen[i]] = 0;
        for (size_t target = 0; target < targets; target++)
            search->costs[chosen[i]] += error_at(search, chosen[i], target);
    }
    free(results);
    return 0;
}

// A long stride from a plateau may have passed over a dip, so this halves the way to where the cost rises.
static int32_t find_edge(struct search *search, int32_t flat, int32_t risen)
{
    while (abs(risen - flat) > 1) {
        int32_t middle = (flat + risen) / 2;
        if (try_rungs(search, &middle, 1))
            return -1;
        *(search->costs[middle] <= search->costs[flat] + search->margin ? &flat : &risen) = middle;
    }
    return 0;
}

// Steps out each way by doubling strides until the cost rises, which also crosses a plateau.
static int32_t look_around(struct search *search, int32_t centre)
{
    int32_t last[2] = {centre, centre};
    bool open[2] = {centre > 0, centre < search->count - 1};
    for (int32_t stride = 1; open[0] || open[1]; stride *= 2) {
        int32_t lower = centre - stride < 0 ? 0 : centre - stride;
        int32_t upper = centre + stride >= search->count ? search->count - 1 : centre + stride;
        int32_t rungs[] = {open[0] ? lower : -1, open[1] ? upper : -1, centre};
        if (try_rungs(search, rungs, 3))
            return -1;
        for (size_t side = 0; side < 2; side++) {
            int32_t rung = rungs[side];
            if (!open[side])
                continue;
            bool rises = !isfinite(search->costs[rung]) ||
                         search->costs[rung] > search->costs[last[side]] + search->margin;
            bool was_flat = fabs(search->costs[last[side]] - search->costs[centre]) <= search->margin;
            if (rises && was_flat && find_edge(search, last[side], rung))
                return -1;
            open[side] = rung > 0 && rung < search->count - 1 && !rises;
            last[side] = rung;
        }
    }
    return 0;
}

// Of those that are as good as the best, the one nearest to where the search began.
static int32_t best_rung(const struct search *search, double tolerance)
{
    double least = INFINITY;
    for (int32_t rung = 0; rung < search->count; rung++)
        least = search->tried[rung] ? fmin(least, search->costs[rung]) : least;
    int32_t best = -1;
    for (int32_t rung = 0; rung < search->count; rung++)
        if (search->tried[rung] && search->costs[rung] <= least + tolerance &&
            (best < 0 || abs(rung - search->start) < abs(best - search->start)))
            best = rung;
    return best < 0 ? search->start : best;
}

// A key that stands in for others can suit its own probes for a wrong reason, which real code then shows.
static int32_t move_unless_harmful(struct calibration *calibration, const struct key *key, uint64_t value)
{
    struct search programs = {.calibration = calibration,
                              .key = &(struct key){.name = key->name},
                              .selection = select_targets(&calibration->report, "program/*", false)};
    double costs[2] = {0};
    int32_t status = key->loose ? compare_with(&programs, value, costs) : 0;
    if (status == 0 && costs[1] <= costs[0] + HARMLESS)
        move_parameter(calibration, &calibration->fitted, key, value);
    free(programs.selection.targets);
    return status;
}

int32_t search_key(struct calibration *calibration, const struct key *key, double least_gain)
{
    struct search *search = open_search(calibration, key);
    if (!search)
        return 0;
    int32_t status = 0, best = search->start;
    for (int32_t centre = -1; status == 0 && best != centre;) {
        centre = best;
        status = look_around(search, centre);
        // A key that stands in for others must gain more than chance, or it learns the probes by heart.
        double needed = search->margin + (key->loose ? least_gain * search->costs[search->start] : 0);
        bool improves = search->costs[best_rung(search, 0)] < search->costs[search->start] - needed;
        best = improves ? best_rung(search, search->margin / 4) : search->start;
    }
    if (status == 0 && best != search->start)
        status = move_unless_harmful(calibration, key, search->rungs[best]);
    calibration->parameters[parameter_find(key->name) - parameters].finding = FINDING_FITTED;
    close_search(search);
    return status;
}

// ---- Judging

// The nearest rung that way which is clearly another value. It may be beyond the ladder.
static int32_t neighbour(const struct search *search, int32_t direction)
{
    double value = (double)search->rungs[search->start];
    int32_t rung = search->start + direction;
    while (rung > 0 && rung < search->count - 1 &&
           fabs((double)search->rungs[rung] - value) < RESOLUTION * value)
        rung += direction;
    return rung;
}

// Why the report does not determine the value, or NULL if it does.
static const char *find_doubt(const struct search *search, const int32_t neighbours[2])
{
    int32_t start = search->start;
    bool felt[search->selection.count];
    memset(felt, 0, sizeof felt);
    for (const int32_t *rung = neighbours; rung < neighbours + 2; rung++) {
        // Nothing is less than the least, but the most is only as far as we look.
        if (*rung < 0 || (*rung >= search->count && search->key->zero_is_most))
            continue;
        if (*rung >= search->count || !search->results[*rung] ||
            search->costs[*rung] <= search->costs[start] + search->margin)
            return "other values fit as well";
        for (size_t i = 0; i < search->selection.count; i++)
            felt[i] |= fabs(error_at(search, *rung, i) - error_at(search, start, i)) > 0.01;
    }
    double error = 0, allowed = 0;
    size_t count = 0, trusted = 0;
    for (size_t i = 0; i < search->selection.count; i++) {
        const struct target *target = search->selection.targets[i];
        count += felt[i];
        trusted += felt[i] && target->trusted;
        error += felt[i] ? error_at(search, start, i) : 0;
        allowed += !felt[i] ? 0 : target->kind == TARGET_LANDING ? CLOSE_LANDING : CLOSE;
    }
    if (!count)
        return "other values fit as well";
    if (3 * trusted < 2 * count)
        return "the probes cannot be relied on";
    return error > allowed ? "the model does not match the probes closely" : NULL;
}

static const char *find_prior_doubt(const struct calibration *calibration, const struct key *key)
{
    if (key->loose)
        return "other keys could explain as much";
    if (key->depends_on &&
        calibration->parameters[parameter_find(key->depends_on) - parameters].finding != FINDING_MEASURED)
        return "only its sum with another key shows";
    return calibration->report.clock_known ? NULL : "the length of a cycle is unknown";
}

// How much of a gain may be no more than the difference between two halves of a measurement.
static double unsteadiness(const struct selection *selection)
{
    double total = 0;
    for (size_t i = 0; i < selection->count; i++)
        if (!selection->targets[i]->trusted && selection->targets[i]->kind == TARGET_CYCLES)
            total += fmin(selection->targets[i]->spread, 1);
    return total;
}

// Whether a doubtful value suits the probes so much better than the base's that it should stay.
static int32_t weigh_against_base(struct search *search, uint64_t inherited, double least_gain, bool *earned)
{
    const struct key *key = search->key;
    double value = (double)search->rungs[search->start];
    // A shared cache's knee moves about, but every size up to the base's speaks against that one.
    if (key->at_knee) {
        free(search->selection.targets);
        search->selection = select_targets(&search->calibration->report, key->probes, false);
        keep_sizes(&search->selection, fmin(value, (double)inherited), fmax(value, (double)inherited));
    }
    double costs[2] = {0};
    int32_t status = compare_with(search, inherited, costs);
    // The search has asked a loose key for its gain, but that may have gone with a key that was taken back.
    *earned = costs[0] + costs[1] == 0 ||
              (key->loose ? costs[0] < costs[1]
                          : costs[0] + unsteadiness(&search->selection) <= (1 - least_gain) * costs[1]);
    return status;
}

int32_t judge_key(struct calibration *calibration, const struct key *key, double least_gain)
{
    struct search *search = open_search(calibration, key);
    if (!search)
        return 0;
    const char *doubt = find_prior_doubt(calibration, key);
    int32_t rungs[] = {neighbour(search, -1), neighbour(search, 1), search->start};
    int32_t status = doubt ? 0 : try_rungs(search, rungs, 3);
    if (status == 0 && !doubt)
        doubt = find_doubt(search, rungs);
    uint64_t inherited = value_of(&calibration->base, key->name);
    bool earned = true;
    if (status == 0 && doubt && search->rungs[search->start] != inherited)
        status = weigh_against_base(search, inherited, least_gain, &earned);
    close_search(search);
    if (doubt && (key->cautious || !earned))
        move_parameter(calibration, &calibration->fitted, key, inherited);
    size_t row = (size_t)(parameter_find(key->name) - parameters);
    bool changed = value_of(&calibration->fitted, key->name) != inherited;
    calibration->parameters[row].finding = !doubt    ? FINDING_MEASURED
                                           : changed ? FINDING_FITTED
                                                     : FINDING_NONE;
    free(calibration->parameters[row].source);
    calibration->parameters[row].source = doubt ? format_text("fitted to %s, but %s", key->probes, doubt)
                                                : format_text("probe %s", key->probes);
    return status;
}
