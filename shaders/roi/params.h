#ifndef TMS_SHADERS_ROI_PARAMS_H
#define TMS_SHADERS_ROI_PARAMS_H

CONSTANT(0, SPEC_ELEMENT_BYTES)
CONSTANT(1, SPEC_ADJACENT) // channels are neighbours in x, and come in fours

#define MOST_ROI_SAMPLES 256u // on each axis of a bin
#define CPU_ROI_CHANNELS 16u  // in a block, which is a cache line of f32

STRUCT(RoiParams)
{
    WalkAxis walk[4]; // over items: the channel, the row, the column and the box
    FloatInput x;
    FloatInput y;
    FloatInput boxes;
    uint walk_rank;
    uint items;
    uint index_stride;
    uint index_words;
    uint all_images;
    uint first_image; // of those that are bound
    uint images;
    uint box_count;
    uint channels;
    uint height;
    uint width;
    uint rows; // of bins
    uint columns;
    float scale;
    uint is_aligned;
    uint ratio;

    uint first_row; // of a bin's samples within x, that this launch adds up
    uint end_row;

    uint packs; // cpu family: see cpu_blocks.cl
    uint parts;
    uint work_items;
};

#endif
