// A tensor [B, C, H, W], whichever of the two layouts it has.
#ifndef TMS_OPS_COMMON_IMAGES_H
#define TMS_OPS_COMMON_IMAGES_H

#include "api/ops/common/planner.h"

#include "shaders/common/float_input.h"

typedef struct {
    int64_t size, stride;
} ImageAxis;

typedef struct {
    ImageAxis batch, channel, row, column;
} Images;

static inline Images images_of(const tamis_layout *layout, int32_t channel_layout)
{
    int channel = channel_layout == TAMIS_CHANNELS_LAST ? 3 : 1;
    int row = channel_layout == TAMIS_CHANNELS_LAST ? 1 : 2;
    return (Images){{layout->shape[0], layout->strides[0]},
                    {layout->shape[channel], layout->strides[channel]},
                    {layout->shape[row], layout->strides[row]},
                    {layout->shape[row + 1], layout->strides[row + 1]}};
}

// The elements from the first along an axis to the last.
static inline int64_t reach_of(ImageAxis axis)
{
    return max64(axis.size - 1, 0) * axis.stride;
}

static inline FloatInput float_input(tamis_dtype dtype, int64_t x, int64_t y, int64_t z, int64_t w)
{
    return (FloatInput){
        (uint)x, (uint)y, (uint)z, (uint)w, (uint)bytes_of(dtype), dtype == TAMIS_BF16};
}

// With its strides in the order of Images.
static inline FloatInput images_input(tamis_dtype dtype, const Images *images)
{
    return float_input(dtype, images->batch.stride, images->channel.stride, images->row.stride,
                       images->column.stride);
}

#endif
