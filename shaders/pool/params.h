#ifndef TMS_SHADERS_POOL_PARAMS_H
#define TMS_SHADERS_POOL_PARAMS_H

CONSTANT(0, SPEC_CELL_BYTES) // for the cpu family, see cpu_cells.h
CONSTANT(1, SPEC_MODE)
CONSTANT(2, SPEC_FORM)
// Of the windows, where a kernel is built for them.
CONSTANT(3, SPEC_TAPS)
CONSTANT(4, SPEC_STRIDE)
CONSTANT(5, SPEC_PAD)

// A kernel has the plain form, and those others that its opening comment names.
#define FORM_PLAIN 0u
#define FORM_CHANNELS_LAST 1u
#define FORM_FROM_PARTIALS 2u
#define FORM_MENDING 3u
#define FORM_IN_BLOCKS 4u
#define FORM_DEEP 8u // added to another

#define MODE_AVERAGE 0u
#define MODE_MAX 1u
#define MODE_MAX_INDEXED 2u

// As f32: 2^-64, by which a sum that overflows is taken again; 2^64; and FLT_MAX * 2^-64.
#define SHRINK_BITS 0x1f800000u
#define GROW_BITS 0x5f800000u
#define LARGEST_SHRUNK_BITS 0x5f7fffffu

// The five axes of a tensor. One with fewer spatial axes has a depth, or a height, of 1.
#define BATCH 0
#define CHANNEL 1
#define DEPTH 2
#define HEIGHT 3
#define WIDTH 4

// Of pool_tiles: an input tile and its pooled lines, within 16 KiB unless it has positions too.
#define TILE_QUADS 1008u

#define STAGED_CELLS 3840u // of pool_planes: within 16 KiB beside a result for each of 128 lanes

// Of pool_cpu_planes: the cells in a line and in all the lines of a band, and from line to line.
#define CPU_LINE 2048u
#define CPU_BAND 4096u
#define CPU_PITCH(cells) (((cells) + 23u) / 8u * 8u)

#define CPU_CHAIN 480u // additions in a block of a large window, and blocks in such a window

// Of pool_cpu_global: the cells in a piece of a row, the pieces in a block, and the most blocks.
#define CPU_PIECE 2048u
#define CPU_PIECES 256u

// How the cpu family makes a cell into a lane of f32.
#define CELLS_F32 0u
#define CELLS_F16 1u
#define CELLS_SHORTS 2u // integers, or bf16
#define CELLS_BYTES 3u

#define SLIDE_TAIL_BYTES 192u // the most that pool_cpu_sliding keeps for a window of eight lines

// One axis of the box of outputs that a launch covers.
STRUCT(PoolAxis)
{
    Divisor items;
    uint origin;
    uint extent;
    uint x_stride;
    uint y_stride;
};

// The windows along a spatial axis. Positions count from the start of the padding.
STRUCT(PoolWindows)
{
    uint size;   // of the input
    uint taps;   // 0 for adaptive windows
    uint stride; // for adaptive windows, the number of outputs
    uint dilation;
    uint pad;
    uint read_begin; // cells that this launch reads
    uint read_end;
    uint counted_begin; // cells that an average divides by
    uint counted_end;
    uint ratio_whole; // size / outputs in 32.64 fixed point, rounded up
    uint ratio_high;
    uint ratio_low;
};

STRUCT(PoolParams)
{
    PoolAxis axes[5];
    PoolWindows windows[3];
    KeyFormat key;
    RankFormat rank;
    Divisor line_quads; // pool_tiles: the shape of its tile
    Divisor input_rows;
    Divisor output_rows;
    Divisor output_line; // items in a row of the output

    uint channels_last;
    uint items;
    uint chunk_channels; // outputs in an item
    uint chunk_rows;
    uint chunk_columns;
    uint x_shift; // offset in the tensor's plane at which the binding starts
    uint x_span;  // cells in the binding
    uint lowest_key;
    uint is_bf16;

    uint index_words;
    uint index_batch_stride;
    uint index_channel_stride;
    uint index_cell_stride;
    uint column_major_depth; // the input's own sizes, or 0 for row-major indices
    uint column_major_height;
    uint column_major_width;

    uint team;  // invocations that share a part of a window; a power of two
    uint parts; // of each window in this launch
    uint part_cells;
    uint partial_pitch; // parts of each window in all launches, or 0 if this one finishes it
    uint first_part;
    uint team_shift; // pool_planes: log2 of `team`
    uint per_group;  // likewise: its planes

    uint channel_shift; // pool_tiles: log2 of the quads of channels in a cell
    uint input_quads;   // likewise

    uint per_work_item; // cpu family
    uint cell_kind;     // likewise: CELLS_*
    uint cell_flip;     // likewise: see cpu_cells.h
};

// Of pool_pass and pool_cpu_sliding. A line is the cells along the axis.
STRUCT(SlideParams)
{
    // Over lines: offsets in x and y, and in w the index of the plane. For pool_pass it is over
    // outputs, and z is the place in the line.
    WalkAxis walk[MAX_DIMS];
    PoolWindows windows;
    KeyFormat key;
    RankFormat rank;
    uint walk_rank;
    uint lines;
    uint outputs; // in a line
    uint x_step;
    uint y_step;
    uint x_bytes;
    uint y_bytes;
    uint is_bf16;

    uint phases; // every so many windows share cells
    uint chunk;  // windows of one phase in an item
    uint room;   // tails that a work-item has in `work`
    uint items;
    uint per_work_item;

    uint position_step;
    uint earlier_at; // where in `work` the positions of x's cells are; 0 in the first pass
    uint first_index;
    uint index_words;
    uint index_cell_stride;
    uint column_major_depth;
    uint column_major_height;
    uint column_major_width;
};

#endif
