// Decodes each candidate's box to corners, for lay_out.h.
//
// Built ahead: SPEC_ROTATED=0,1 SPEC_WIDE=0,1
#include "prelude.h"

// `extra` holds the groups or the anchors: no operation has both.
#define BUFFERS(READ, WRITE) READ(0, boxes) READ(1, extra) READ(2, list) WRITE(3, work)
#include "nms/work.h"

#include "nms/corners.h"

FUNCTION bool write_box(ENV, uint image, uint place, uint box, uint class_number)
{
    uint at = offset_in(params.boxes, image, box, class_number);
    real4 given = FOUR_NUMBERS(boxes, boxes, at);
    if (SPEC_ROTATED != 0u) {
        write_rotated(env, image, place, given,
                      INPUT_REAL(boxes, boxes, at + 4u * params.boxes.number_stride), true, 1.0f);
    } else {
        Anchor anchor = read_anchor(env, image, box);
        write_upright(env, image, place, find_ends(env, given, anchor),
                      all_finite(given) && anchor.is_finite);
    }
    return true;
}

#include "nms/lay_out.h"

#include "main.h"
