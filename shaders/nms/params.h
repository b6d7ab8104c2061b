#ifndef TMS_SHADERS_NMS_PARAMS_H
#define TMS_SHADERS_NMS_PARAMS_H

CONSTANT(0, SPEC_GROUPED) // only boxes of one group suppress each other

#define BOX_CORNERS 0u
#define BOX_CENTER 1u
#define BOX_XYWH 2u

#define MAX_NMS_TILE 2048u // boxes that one launch settles

// Where an image's arrays start in its part of `work`, in words. Boxes are in order of score.
STRUCT(NmsArrays)
{
    uint corners;     // a quad for each box: low x, low y, high x, high y
    uint groups;      // a pair for each box
    uint indices;     // of each box in the input
    uint taking_part; // one word: how many boxes pass the score threshold
    uint suppressed;  // for each box: not 0 if a box kept in an earlier tile suppresses it
    uint kept;        // the boxes kept so far
    uint kept_before; // for each tile, how many that is
    uint rest;        // the tile's bit matrix, or the cpu family's grid
};

STRUCT(NmsInput)
{
    uint image_stride;
    uint box_stride;
    uint bytes;
    uint is_bf16;
};

STRUCT(NmsParams)
{
    NmsArrays at;
    KeyFormat score_key;
    NmsInput boxes;
    NmsInput scores;
    NmsInput groups;
    uint images;
    uint image_pitch; // words of `work` for each image
    uint box_count;
    uint corner_stride;
    uint box_format;
    int lowest_score; // the lowest that takes part, as ordered_score() gives it

    // A kept box suppresses another when their IoU, rounded to f32, exceeds the f32 with the bits
    // iou_limit. NO_INDEX there stands for a limit below zero.
    uint iou_limit;
    uint max_kept;
    uint result_pitch;
    uint index_words;

    uint tile;
    uint tile_size;
    uint kept_groups; // that share the list of kept boxes between them

    uint grid_rows; // cpu family
    uint grid_columns;
};

#endif
