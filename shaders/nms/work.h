// What every NMS kernel shares: the arrays of an image in `work`, and reading the inputs.
#include "common/params.h"
#include "nms/params.h"

#define Params NmsParams
#include "bindings.h"

#include "common/arithmetic.h"
#include "common/floats.h"
#include "common/halves.h"

// Element i of one of the arrays in params.at.
#define WORK_WORD(image, array, i) WORD(work, (image)*params.image_pitch + params.at.array + (i))
#define WORK_PAIR(image, array, i) \
    PAIR(work, ((image)*params.image_pitch + params.at.array) / 2u + (i))
#define WORK_QUAD(image, array, i) \
    QUAD(work, ((image)*params.image_pitch + params.at.array) / 4u + (i))

// The bits of an element of `buffer`, as an f32. `input` describes the buffer.
#define NUMBER(buffer, input, at) decode_number(params.input, LOAD(buffer, params.input.bytes, at))

FUNCTION uint decode_number(NmsInput form, uint element)
{
    if (form.kind < NUMBER_UNSIGNED)
        return widen(element, form.bytes, form.kind == NUMBER_BF16);
    int whole = to_int(element) - (form.kind == NUMBER_SIGNED && element >= 128u ? 256 : 0);
    EXACT float value = to_float(whole - form.zero_point) * form.scale;
    return as_uint(value);
}

FUNCTION uint offset_in(NmsInput form, uint image, uint box, uint class_number)
{
    return image * form.image_stride + box * form.box_stride + class_number * form.class_stride;
}

FUNCTION uint taking_part(ENV, uint image)
{
    return min(WORK_WORD(image, header, PASSING), params.most_candidates);
}

FUNCTION bool reaches(uint bits, int lowest)
{
    return !is_nan(bits) && ordered(bits) >= lowest;
}
