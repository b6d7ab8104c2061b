// A tensor of floats whose type is known only at run time. Planners include this too.
#ifndef TMS_SHADERS_COMMON_FLOAT_INPUT_H
#define TMS_SHADERS_COMMON_FLOAT_INPUT_H

// The strides are those of its axes, outermost first. One that is absent has no bytes.
STRUCT(FloatInput)
{
    uint stride_x;
    uint stride_y;
    uint stride_z;
    uint stride_w;
    uint bytes;
    uint is_bf16;
    uint unused0;
    uint unused1;
};

// The f32 nearest to an element of the buffer `name`, which params.name describes. It needs
// halves.h and wide.h.
#define FLOAT_AT(name, at)                                                                         \
    as_float(params.name.bytes == 8u ? float_of_wide(PAIR(name, at))                               \
                                     : widen(LOAD(name, params.name.bytes, at), params.name.bytes, \
                                             params.name.is_bf16 != 0u))

#endif
