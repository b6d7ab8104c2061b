// A candidate's box, and how much two of them overlap.
#include "nms/aligned.h"
#include "nms/rotated.h"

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
    box.group_low = SPEC_GROUPED != 0u ? WORK_WORD(image, groups, 2u * place) : 0u;
    box.group_high = SPEC_GROUPED != 0u ? WORK_WORD(image, groups, 2u * place + 1u) : 0u;
    box.place = place;
    return box;
}

FUNCTION bool same_group(Box a, Box b)
{
    return a.group_low == b.group_low && a.group_high == b.group_high;
}

FUNCTION float2 read_turn(ENV, uint image, uint place)
{
    return FLOAT2(as_float(WORK_WORD(image, turns, 4u * place)),
                  as_float(WORK_WORD(image, turns, 4u * place + 1u)));
}

// Rounding makes their order matter.
FUNCTION float2 rotated_areas_at(ENV, uint image, uint kept, uint later)
{
    return rotated_areas(as_float4(WORK_QUAD(image, shown, kept)), read_turn(env, image, kept),
                         as_float4(WORK_QUAD(image, shown, later)), read_turn(env, image, later));
}

// See aligned_areas().
FUNCTION float2 shared_areas(ENV, uint image, Box kept, Box later)
{
    float2 areas = aligned_areas(kept.corners, later.corners);
    if (SPEC_ROTATED == 0u || areas.x == 0.0f)
        return areas;
    return rotated_areas_at(env, image, kept.place, later.place);
}
