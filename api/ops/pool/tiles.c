// The variant that pools from a tile in shared memory, and the choice of that tile.
#include "api/ops/pool/job.h"

#include "kernels.h"

typedef struct {
    Chunk chunk;
    int64_t line_quads, input_rows;
    int64_t groups;
    int64_t cost; // in quads loaded, with each group's fixed work counted as some more
} Tile;

static int64_t cells_under(const WindowAxis *axis, int64_t outputs)
{
    return (outputs - 1) * axis->stride + (axis->taps - 1) * axis->dilation + 1;
}

// The size of equal parts, for parts of at most `most`.
static int64_t even_part(int64_t whole, int64_t most)
{
    return divide_up(whole, divide_up(whole, most));
}

// The tallest tile of this width that fits, or one with no groups.
static Tile size_tile(const PoolJob *job, int64_t columns, int64_t channel_quads)
{
    enum { GROUP_COST = 128, ENOUGH_GROUPS = 256 };
    const WindowAxis *down = &job->windows[1], *across = &job->windows[2];
    const Dim *outputs = job->outputs.dims;
    // With channels first, a line starts up to three cells early, to be aligned.
    Tile tile = {.line_quads = channel_quads ? cells_under(across, columns) * channel_quads
                                             : divide_up(cells_under(across, columns) + 3, 4)};
    int64_t lines = TILE_QUADS / tile.line_quads;
    if (lines < cells_under(down, 1) + 1)
        return tile;
    int64_t rows = even_part(down->outputs,
                             (lines - cells_under(down, 1) + down->stride) / (down->stride + 1));
    tile.input_rows = cells_under(down, rows);
    int64_t tiles = outputs[BATCH].size * outputs[DEPTH].size * divide_up(down->outputs, rows) *
                    divide_up(across->outputs, columns);
    int64_t channels = outputs[CHANNEL].size;
    int64_t planes = clamp64(tiles * channels / ENOUGH_GROUPS, 1, lines / (tile.input_rows + rows));
    planes = channel_quads ? 1 : even_part(channels, planes);
    tile.chunk = (Chunk){channel_quads ? 4 * channel_quads : planes, rows, columns};
    tile.groups = tiles * divide_up(channels, tile.chunk.channels);
    tile.cost =
        saturating_multiply(tile.groups, planes * tile.input_rows * tile.line_quads + GROUP_COST);
    return tile;
}

static Tile choose_tile(const PoolJob *job)
{
    // Eight quads are a whole cache line of f32 channels; half of one is accepted, to cut the halo.
    enum { MOST_CHANNEL_QUADS = 8, LEAST_CHANNEL_QUADS = 4 };
    int64_t all = job->params.channels_last
                      ? power_of_two_above(divide_up(job->outputs.dims[CHANNEL].size, 4))
                      : 0;
    int64_t outputs = job->windows[2].outputs;
    Tile best = {.cost = INT64_MAX};
    for (int64_t most = 4 * (int64_t)TILE_QUADS; most >= 4; most = most * 3 / 4) {
        int64_t columns = even_part(outputs, most);
        columns = all || columns == outputs ? columns : round_up(columns, 4);
        for (int64_t quads = MOST_CHANNEL_QUADS; quads >= LEAST_CHANNEL_QUADS; quads /= 2) {
            Tile tile = size_tile(job, columns, min64(quads, all));
            best = tile.groups > 0 && tile.cost < best.cost ? tile : best;
        }
    }
    return best;
}

static bool suits_a_tile(const WindowAxis *axis)
{
    return axis->taps > 0 && axis->stride <= TILE_QUADS && cells_under(axis, 1) <= TILE_QUADS &&
           axis->pad_begin + axis->size + axis->pad_end <= INT32_MAX;
}

// Of an invocation, which may have to take each of its averages again, cell by cell.
static int64_t count_steps(const Planner *planner, const PoolJob *job, const Tile *tile)
{
    const Slab slab = tms_whole_slab(job);
    int64_t lanes = tms_group_size(planner, 128), cells = tms_window_cells(job, &slab);
    int64_t depth = job->windows[0].taps ? job->windows[0].taps : cells;
    int64_t outputs = tile->chunk.channels * tile->chunk.rows * tile->chunk.columns;
    int64_t each = round_up(divide_up(outputs, lanes), 4);
    return divide_up(TILE_QUADS, lanes) * (4 * min64(depth, cells) + job->windows[1].taps) +
           each * (job->windows[2].taps + (job->mode == MODE_AVERAGE ? cells : 0));
}

Fit tms_pool_fit_tiles(const Planner *planner, const void *data)
{
    const PoolJob *job = data;
    int64_t bytes = 16 * (int64_t)(job->mode == MODE_MAX_INDEXED ? 2 * TILE_QUADS : TILE_QUADS + 1);
    if (!tms_pool_is_small(planner, job) || !suits_a_tile(&job->windows[1]) ||
        !suits_a_tile(&job->windows[2]) || bytes > planner->limits.shared_bytes ||
        planner->limits.group_size < 32)
        return UNFIT;
    Tile tile = choose_tile(job);
    if (tile.groups == 0)
        return UNFIT;
    if (count_steps(planner, job, &tile) > tms_serial_budget(planner) * 3 / 4)
        return UNFIT;
    // Reading each window on its own would load this many quads.
    int64_t direct = saturating_multiply(tms_space_size(&job->outputs),
                                         job->windows[1].taps * job->windows[2].taps) /
                     4;
    return direct > tile.cost + tile.cost / 4 && !is_on_cpu(planner) ? PREFERRED : POSSIBLE;
}

void tms_pool_plan_tiles(Planner *planner, const void *data)
{
    PoolJob job = *(const PoolJob *)data;
    const Tile tile = choose_tile(&job);
    PoolParams *params = &job.params;
    int64_t planes = params->channels_last ? 1 : tile.chunk.channels;
    int64_t channel_quads = params->channels_last ? tile.chunk.channels / 4 : 1;
    params->line_quads = tms_divisor(tile.line_quads);
    params->input_rows = tms_divisor(tile.input_rows);
    params->output_rows = tms_divisor(tile.chunk.rows);
    params->output_line = tms_divisor(params->channels_last ? tile.chunk.columns * channel_quads
                                                            : divide_up(tile.chunk.columns, 4));
    params->channel_shift = (uint)log2_up(channel_quads);
    params->input_quads = (uint)(planes * tile.input_rows * tile.line_quads);

    const Slab slab = tms_whole_slab(&job);
    Tiling tiling = tms_pool_tiling(planner, &job, &slab, 0);
    do {
        PoolStep step = tms_pool_step(&job, &tiling, &slab, tile.chunk);
        step.launch.kernel.code = &tms_kernel_pool_tiles;
        step.launch.kernel.group_size = tms_group_size(planner, 128);
        step.launch.kernel.constants[SPEC_FORM] = form_of_layout(&job);
        step.launch.groups = step.params.items;
        step.launch.steps = count_steps(planner, &job, &tile);
        tms_add_launch(planner, step.launch, &step.params, sizeof step.params);
    } while (tms_next_tile(planner, &tiling));
}
