// What every NMS kernel shares: the arrays of an image in `work`, and reading the inputs.
#include "common/params.h"
#include "nms/params.h"

#define Params NmsParams
#include "bindings.h"

#include "common/arithmetic.h"
#include "common/halves.h"
#include "common/wide.h"
#ifndef IN_F64
#include "common/floats.h"
#endif

// Element i of one of the arrays in params.at.
#define WORK_WORD(image, array, i) WORD(work, (image)*params.image_pitch + params.at.array + (i))
#define WORK_PAIR(image, array, i) \
    PAIR(work, ((image)*params.image_pitch + params.at.array) / 2u + (i))
#define WORK_QUAD(image, array, i) \
    QUAD(work, ((image)*params.image_pitch + params.at.array) / 4u + (i))

// The bits of an element of `buffer`, as an f32. `input` describes the buffer.
#define NUMBER(buffer, input, at) decode_number(params.input, LOAD(buffer, params.input.bytes, at))

// The same as an f64.
#define WIDE_NUMBER(buffer, input, at) \
    (params.input.bytes == 8u ? PAIR(buffer, at) : wide_of_float(NUMBER(buffer, input, at)))
#define WIDE_HEADER(image, word) WORK_PAIR(image, header, (word) / 2u)

// Numbers in the kernel's own precision: of an input, of the description, and in `work`.
#ifdef IN_F64
#define INPUT_REAL(buffer, input, at) as_real(WIDE_NUMBER(buffer, input, at))
#define SETTING(name) as_real(UINT2(params.name, params.name##_high))
#define BITS_OF_WIDE(words) (words)
#define BITS_OF_FLOAT wide_of_float
#define BITS_AT PAIR
#define WORK_BITS WORK_PAIR
#define SET_BITS SET_PAIR
#define LOWEST_PASSING(image) WIDE_HEADER(image, WIDE_LOWEST_SCORE)
#define HAS_BOUNDS true
#else
#define INPUT_REAL(buffer, input, at) as_real(NUMBER(buffer, input, at))
#define SETTING(name) as_real(params.name)
#define BITS_OF_WIDE float_of_wide
#define BITS_OF_FLOAT(bits) (bits)
#define BITS_AT WORD
#define WORK_BITS WORK_WORD
#define SET_BITS(place, value) place = (value)
#define LOWEST_PASSING(image) to_int(WORK_WORD(image, header, LOWEST_SCORE))
// Whether `corners` are only upright bounds in f32, so that boxes must be tested where those meet.
#define HAS_BOUNDS (SPEC_ROTATED != 0u)
#endif

// Of an input that may be f64 even where the kernel is not.
#define INPUT_BITS(buffer, input, at)                          \
    (params.input.bytes == 8u ? BITS_OF_WIDE(PAIR(buffer, at)) \
                              : BITS_OF_FLOAT(NUMBER(buffer, input, at)))

FUNCTION uint dequantized(NmsInput form, uint element)
{
    uint sign = form.kind == NUMBER_SIGNED ? 128u : 0u;
    int whole = to_int(element ^ sign) - to_int(sign);
    EXACT float value = to_float(whole - form.zero_point) * form.scale;
    return as_uint(value);
}

FUNCTION uint decode_number(NmsInput form, uint element)
{
    if (form.kind < NUMBER_UNSIGNED)
        return widen(element, form.bytes, form.kind == NUMBER_BF16);
    return dequantized(form, element);
}

FUNCTION uint offset_in(NmsInput form, uint image, uint box, uint class_number)
{
    return image * form.image_stride + box * form.box_stride + class_number * form.class_stride;
}

FUNCTION uint taking_part(ENV, uint image)
{
    return min(WORK_WORD(image, header, PASSING), params.most_candidates);
}

FUNCTION bool reaches(Bits bits, Rank lowest)
{
    return !is_nan(bits) && !is_below(ordered(bits), lowest);
}

// As an index output, of one word or two.
#define WRITE_INDEX(name, at, index) \
    if (params.index_words == 1u)    \
        WORD(name, at) = (index);    \
    else                             \
        SET_PAIR(PAIR(name, at), UINT2(index, spread_sign(index)))
