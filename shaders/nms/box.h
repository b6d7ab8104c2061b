// A candidate's box, and how much two of them overlap.
#include "nms/aligned.h"
#include "nms/rotated.h"

#include "nms/gaussian.h"

// A kernel that is built ahead defines this by a parameter, and so needs no more forms.
#ifndef IS_GAUSSIAN
#define IS_GAUSSIAN (SPEC_GAUSSIAN != 0u)
#endif

FUNCTION real2 turned_areas(ENV, real4 a, real2 a_turn, real4 b, real2 b_turn)
{
    if (IS_GAUSSIAN)
        return gaussian_areas(a, a_turn, b, b_turn);
    return rotated_areas(a, a_turn, b, b_turn);
}

STRUCT(Box)
{
    float4 corners;
    uint group_low;
    uint group_high;
    uint place;
};

FUNCTION Box no_box()
{
    Box box;
    box.corners = FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);
    box.group_low = 0u;
    box.group_high = 0u;
    box.place = 0u;
    return box;
}

FUNCTION Box read_box(ENV, uint image, uint place)
{
    Box box;
    box.corners = as_float4(WORK_QUAD(image, corners, place));
    uint2 group = UINT2(0u, 0u);
    if (SPEC_GROUPED != 0u)
        group = WORK_PAIR(image, groups, place);
    box.group_low = group.x;
    box.group_high = group.y;
    box.place = place;
    return box;
}

// In multiclass NMS the low word of a group is the class.
FUNCTION bool are_comparable(ENV, Box a, Box b)
{
    uint differing =
        (a.group_high ^ b.group_high) | ((a.group_low ^ b.group_low) & (params.is_agnostic - 1u));
    return differing == 0u;
}

// Each has areas_in_bounds(), for boxes whose corners meet, and iou_exceeds(). Rounding makes the
// order of two boxes matter.
#ifdef IN_F64
#include "nms/iou_f64.h"
#else
#include "nms/iou_f32.h"
#endif

// See aligned_areas().
FUNCTION real2 shared_areas(ENV, uint image, Box kept, Box later)
{
    if (HAS_BOUNDS && aligned_areas(kept.corners, later.corners).x == 0.0f)
        return REAL2(0.0f, 0.0f);
    return areas_in_bounds(env, image, kept, later);
}
