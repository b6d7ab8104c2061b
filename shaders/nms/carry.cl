// Takes the detections' mask coefficients or keypoints to an output, and maps keypoints and boxes
// to the photograph. An invocation owns one number. Boxes are in the output already.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, work) READ(1, source) READ(2, letterbox) WRITE(3, y)
#include "nms/work.h"

#include "nms/clip.h"
#include "nms/output.h"

FUNCTION real read_letterbox(ENV, uint image, uint number)
{
    return flushed(as_real(INPUT_BITS(letterbox, letterbox,
                                      image * params.letterbox.image_stride +
                                          number * params.letterbox.number_stride)));
}

// `number` is within its point, or its box.
FUNCTION real mapped(ENV, uint image, real value, uint number)
{
    bool is_box = params.carries == CARRY_BOXES;
    bool is_rotated = is_box && params.box_format == BOX_ROTATED;
    if (params.carries == CARRY_NUMBERS || params.letterbox.bytes == 0u ||
        number >= (is_box ? 4u : 2u))
        return value;
    if (is_rotated && number >= 2u)
        return times(flushed(value), read_letterbox(env, image, 0u));
    uint axis = number % 2u;
    real moved = plus(times(flushed(value), read_letterbox(env, image, axis)),
                      read_letterbox(env, image, 2u + axis));
    return is_rotated ? moved : clip_end(moved, read_letterbox(env, image, 4u + axis));
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    uint detection = divide(item, params.numbers);
    Output slot = find_output(env, detection);
    if (slot.row == params.images)
        return;
    uint number = item - detection * params.numbers.value;
    uint point = divide(number, params.in_point);
    uint within = number - point * params.in_point.value;
    uint at = slot.at * params.numbers.value + number;
    Bits bits = BITS_OF_FLOAT(0u);
    if (slot.place != NO_INDEX) {
        uint from =
            offset_in(params.side, slot.image, WORK_WORD(slot.image, indices, slot.place), point) +
            within * params.side.number_stride;
        bits = params.carries == CARRY_BOXES ? BITS_AT(y, at) : INPUT_BITS(source, side, from);
        bits = with_one_nan(as_bits(mapped(env, slot.image, as_real(bits), within)));
    }
    SET_BITS(BITS_AT(y, at), bits);
}

#include "main.h"
