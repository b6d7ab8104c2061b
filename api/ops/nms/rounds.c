// NMS on a GPU: rounds, each with the tests that can be made in parallel and then the serial
// decisions. A tile's are made by nms_settle, and any other round's by nms_walk.
#include "api/ops/nms/job.h"

#include "kernels.h"

enum { USUAL_TILE = 2048 };

// ---- The parallel tests ----

static uint32_t strip_size(const Planner *planner)
{
    return tms_group_size(planner, MAX_STRIP);
}

// The device decides, as files_by_shape() in bins.h says. An input of thresholds is known only
// there.
static bool may_file_by_shape(const NmsJob *job)
{
    return !has_bounds(job) && (job->params.thresholds.bytes || job->iou_threshold > 0.19);
}

static bool may_file_by_side(const NmsJob *job)
{
    return has_bounds(job) || job->params.thresholds.bytes || job->iou_threshold < 0.2;
}

static void add_search(Planner *planner, const NmsJob *job, NmsParams params, Launch launch)
{
    enum { ENOUGH_STEPS = 2048, STEPS_TO_FIND = 4, LEVELS = 80 };
    int64_t each = STEPS_TO_FIND + steps_per_pair(job);
    params.bin_groups = BIN_SHARES * BIN_SHARES;
    params.search_steps = (uint)min64(ENOUGH_STEPS, tms_serial_budget(planner) / (2 * each));
    launch.kernel.code = NMS_KERNEL(job, search);
    launch.steps = (params.search_steps + LEVELS) * each;
    launch.mean_steps = (int64_t)(params.search_steps + LEVELS) * STEPS_TO_FIND +
                        min64(params.round_first, params.max_kept) * each / params.bin_groups;
    launch.groups *= params.bin_groups;
    tms_add_launch(planner, launch, &params, sizeof params);
}

static void add_tests(Planner *planner, const NmsJob *job, NmsParams params, Launch round,
                      bool is_tile)
{
    enum {
        ENOUGH_TILE_GROUPS = 16,
        ENOUGH_KEPT_GROUPS = 32,
        ENOUGH_LOOSE_GROUPS = 4,
        BIN_STEPS = 512
    };
    int64_t chunk = strip_size(planner), strips = divide_up(params.round_size, chunk);
    Launch launch = {round.kernel, round.groups * strips, .bindings = {round.bindings[0]}};
    launch.kernel.group_size = (uint32_t)chunk;
    int64_t kept = min64(params.round_first, params.max_kept), chunks = divide_up(kept, chunk);
    bool has_bins = params.has_bins && kept > 0;
    if (has_bins && may_file_by_side(job))
        add_search(planner, job, params, launch);

    // A staged box takes a pass to see whether it is near, and then the test.
    int64_t most_chunks =
        max64(tms_serial_budget(planner) / (chunk * (2 + steps_per_pair(job))), 1);
    params.tile_groups = is_tile ? (uint)clamp64(divide_up(strips, most_chunks),
                                                 min64(ENOUGH_TILE_GROUPS, strips), strips)
                                 : 0;
    params.kept_groups =
        (uint)min64(chunks, max64(has_bins ? ENOUGH_LOOSE_GROUPS : ENOUGH_KEPT_GROUPS,
                                  divide_up(chunks, most_chunks)));
    params.bin_groups = has_bins && may_file_by_shape(job) ? BIN_SHARES * BIN_SHARES : 0;
    int64_t tasks = (int64_t)params.tile_groups + params.kept_groups + params.bin_groups;
    int64_t most_staged = chunk * max64(is_tile ? divide_up(strips, params.tile_groups) : 0,
                                        divide_up(chunks, max64(params.kept_groups, 1)));
    launch.kernel.code = NMS_KERNEL(job, overlap);
    launch.groups *= tasks;
    launch.steps = max64(most_staged * steps_per_pair(job), params.bin_groups ? BIN_STEPS : 0);
    // Each kept box is either loose or in a bin.
    launch.mean_steps = divide_up((kept + (is_tile ? params.round_size : 0)) * steps_per_pair(job),
                                  max64(tasks, 1));
    tms_add_launch(planner, launch, &params, sizeof params);
}

// Fast suppression. The boxes that it leaves suppress none of each other, so the rounds only count
// them against the caps.
static void add_strikes(Planner *planner, const NmsJob *job, NmsParams params, Launch launch)
{
    enum { ENOUGH_TASKS = 8 };
    int64_t chunk = strip_size(planner), strips = divide_up(params.most_candidates, chunk);
    int64_t most_chunks =
        max64(tms_serial_budget(planner) / (chunk * (2 + steps_per_pair(job))), 1);
    params.round_size = params.most_candidates;
    params.tile_groups =
        (uint)clamp64(divide_up(strips, most_chunks), min64(ENOUGH_TASKS, strips), strips);
    launch = (Launch){launch.kernel, launch.groups * strips * params.tile_groups,
                      .bindings = {launch.bindings[0]}};
    launch.kernel.code = NMS_KERNEL(job, strike);
    launch.kernel.group_size = (uint32_t)chunk;
    launch.steps = chunk * divide_up(strips, params.tile_groups) * steps_per_pair(job);
    tms_add_launch(planner, launch, &params, sizeof params);
}

// ---- The serial decisions ----

static uint32_t settle_group_size(const Planner *planner)
{
    bool is_large = planner->limits.is_wide && planner->limits.shared_bytes >= 48 << 10;
    return tms_group_size(planner, is_large ? 1024 : 256);
}

static int64_t most_edges(int64_t tile)
{
    return tile * (tile / 32 + 1) / 2;
}

// A chain of rivals can take a step for each word, in which a third of the edges are still of use.
static int64_t settle_steps(const Planner *planner, int64_t tile)
{
    int64_t group_size = settle_group_size(planner);
    return tile / 32 *
               (32 * divide_up(tile / 32, group_size) + most_edges(tile) / (3 * group_size)) +
           divide_up(tile, group_size) * 2 * MOST_PROBES;
}

// All pairs of a tile are tested, so a large one pays only on a device that would else be idle.
static int64_t largest_tile(const Planner *planner, const NmsJob *job)
{
    enum { EDGES_OF_ALL_IMAGES = 1 << 22 };
    int64_t tile = MAX_NMS_TILE(settle_group_size(planner));
    while (tile > USUAL_TILE &&
           (!planner->limits.is_wide || job->images * most_edges(tile) > EDGES_OF_ALL_IMAGES))
        tile -= MAX_STRIP;
    while (tile > 32 && (8 * most_edges(tile) > planner->binding_room / 4 ||
                         settle_steps(planner, tile) > tms_serial_budget(planner)))
        tile -= 32;
    return tile;
}

static uint32_t walk_group_size(const Planner *planner)
{
    return tms_group_size(planner, planner->limits.shared_bytes > 16 << 10 ? 256 : 128);
}

// For one chunk of a round. Each staged box takes a pass to see whether it is near, and the test.
static int64_t walk_steps(const Planner *planner, const NmsJob *job)
{
    return (1 + has_class_cap(job) + steps_per_pair(job)) *
           (min64(job->params.max_kept, MAX_WALK_KEPT) * 9 / 8 +
            3 * (int64_t)walk_group_size(planner));
}

// Where the cap keeps a round's list short, rounds grow: the first keeps the boxes that suppress
// most of the rest, and the output is usually full before the last.
static int64_t largest_walk(const Planner *planner, const NmsJob *job, int64_t first)
{
    enum { MOST_STEPS = 1 << 18, GROWTH = 32 }; // for one group, while the rest of the device waits
    int64_t chunks =
        max64(min64(tms_serial_budget(planner), MOST_STEPS) / walk_steps(planner, job), 1);
    int64_t size =
        job->params.max_kept > MAX_WALK_KEPT ? MAX_WALK_KEPT : max64(GROWTH * first, MAX_WALK_KEPT);
    return min64(size, chunks * walk_group_size(planner));
}

// ---- The rounds of a job ----

typedef struct {
    int64_t size;
    bool is_tile;
} Round;

typedef Round (*ChooseRound)(const Planner *planner, const NmsJob *job, int64_t first);

static Round choose_tile(const Planner *planner, const NmsJob *job, int64_t first)
{
    int64_t left = job->params.most_candidates - first;
    int64_t tiles = divide_up(left, largest_tile(planner, job));
    return (Round){round_up(divide_up(left, tiles), 32), true};
}

// Most of the first candidates are kept, which a tile settles sooner than a walk does.
static Round choose_capped(const Planner *planner, const NmsJob *job, int64_t first)
{
    int64_t left = job->params.most_candidates - first;
    if (first == 0 && !has_class_cap(job))
        return (Round){min64(min64(largest_tile(planner, job), USUAL_TILE), round_up(left, 32)),
                       true};
    return (Round){min64(largest_walk(planner, job, first), left), false};
}

static void add_decisions(Planner *planner, const NmsJob *job, NmsParams params, Launch launch,
                          bool is_tile)
{
    if (params.round_first + params.round_size < params.most_candidates) {
        params.writes_outputs = false;
        launch = (Launch){launch.kernel, launch.groups, .bindings = {launch.bindings[0]}};
    }
    launch.kernel.code = is_tile ? &tms_kernel_nms_settle : NMS_KERNEL(job, walk);
    launch.kernel.group_size = is_tile ? settle_group_size(planner) : walk_group_size(planner);
    // A walk reads shared memory, so four steps follow each other in the time of one from a buffer.
    launch.steps = is_tile ? settle_steps(planner, params.round_size)
                           : divide_up(params.round_size, launch.kernel.group_size) *
                                 walk_steps(planner, job) / 4;
    tms_add_launch(planner, launch, &params, sizeof params);
}

static void add_rounds(Planner *planner, const NmsJob *job, NmsParams params, Launch launch,
                       ChooseRound choose)
{
    launch.kernel.constants[SPEC_GAUSSIAN] = params.is_gaussian;
    if (params.is_fast)
        add_strikes(planner, job, params, launch);
    for (; params.round_first < params.most_candidates && planner->status == TAMIS_OK;
         params.round_first += params.round_size, params.round++) {
        const Round round = choose(planner, job, params.round_first);
        params.round_size = (uint)round.size;
        add_tests(planner, job, params, launch, round.is_tile);
        add_decisions(planner, job, params, launch, round.is_tile);
    }
}

static void add_tiles(Planner *planner, const NmsJob *job, NmsParams params, Launch launch)
{
    add_rounds(planner, job, params, launch, choose_tile);
}

static void add_capped(Planner *planner, const NmsJob *job, NmsParams params, Launch launch)
{
    add_rounds(planner, job, params, launch, choose_capped);
}

static void plan_in_rounds(Planner *planner, const NmsJob *job, Suppression rounds,
                           ChooseRound choose)
{
    if (planner->limits.group_size < 32) {
        PLAN_UNSUPPORTED(planner, "this needs groups of 32, but the device allows %" PRId64,
                         planner->limits.group_size);
        return;
    }
    for (int64_t first = 0; first < job->params.most_candidates; rounds.rounds++) {
        const Round round = choose(planner, job, first);
        rounds.rest_words =
            max64(rounds.rest_words, round.is_tile ? 2 * most_edges(round.size) : 0);
        first += round.size;
    }
    rounds.can_write_outputs = true;
    rounds.counts_classes = has_class_cap(job);
    rounds.has_bins = rounds.rounds > 1 && job->params.max_kept > MAX_WALK_KEPT;
    rounds.has_bins = rounds.has_bins && tms_nms_work_fits(planner, job, &rounds);
    tms_plan_nms_job(planner, job, &rounds);
}

Fit tms_fit_nms_capped(const Planner *planner, const void *data)
{
    enum { FEW_KEPT = 512 };
    const NmsJob *job = data;
    if (job->params.is_soft)
        return UNFIT;
    bool saves_rounds =
        job->params.max_kept <= FEW_KEPT &&
        job->params.most_candidates > max64(2 * (int64_t)USUAL_TILE, largest_tile(planner, job));
    return has_class_cap(job) || saves_rounds ? PREFERRED : POSSIBLE;
}

void tms_plan_nms_capped(Planner *planner, const void *job)
{
    plan_in_rounds(planner, job, (Suppression){.plan = add_capped}, choose_capped);
}

Fit tms_fit_nms_tiles(const Planner *planner, const void *data)
{
    const NmsJob *job = data;
    (void)planner;
    return job->params.is_soft || has_class_cap(job) ? UNFIT : PREFERRED;
}

void tms_plan_nms_tiles(Planner *planner, const void *job)
{
    plan_in_rounds(planner, job, (Suppression){.plan = add_tiles}, choose_tile);
}
