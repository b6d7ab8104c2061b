// From a head's raw numbers to a candidate's box, with the kernel's own find_distances().

FUNCTION Anchor find_anchor(ENV, uint image, uint box, Cell cell)
{
    Anchor anchor = read_anchor(env, image, box);
    real size = to_float(params.levels[cell.level].cell_size);
    if (size != 0.0f) {
        anchor.is_given = true;
        anchor.across = REAL2(times(plus(to_float(cell.column), 0.5f), size), size);
        anchor.down = REAL2(times(plus(to_float(cell.row), 0.5f), size), size);
    }
    return anchor;
}

FUNCTION real4 ends_at_distances(real4 distances, Anchor anchor)
{
    return REAL4(minus(anchor.across.x, times(distances.x, anchor.across.y)),
                 minus(anchor.down.x, times(distances.y, anchor.down.y)),
                 plus(anchor.across.x, times(distances.z, anchor.across.y)),
                 plus(anchor.down.x, times(distances.w, anchor.down.y)));
}

// As a centre and a size. An angle that is out of range leaves the centre unturned.
FUNCTION real4 turned_at_distances(real4 distances, Anchor anchor, real angle)
{
    real zero = 0.0f;
    real2 turn = cosine_and_sine(is_at_most(angle, LARGEST_ANGLE) ? flushed(angle) : zero);
    real right = APART(distances.z), bottom = APART(distances.w);
    real across = times(times(minus(right, distances.x), 0.5f), anchor.across.y);
    real down = times(times(minus(bottom, distances.y), 0.5f), anchor.down.y);
    return REAL4(plus(anchor.across.x, minus(times(across, turn.x), times(down, turn.y))),
                 plus(anchor.down.x, plus(times(across, turn.y), times(down, turn.x))),
                 times(plus(distances.x, right), anchor.across.y),
                 times(plus(distances.y, bottom), anchor.down.y));
}

// How much wider than a box its bounds must be, for them to meet wherever the ProbIoU passes the
// limit. That needs a Bhattacharyya coefficient c above t (2 - t), and so centres within
// sqrt(-4 ln(c) / 3) times the two boxes' reach. Each step here errs on the wide side.
FUNCTION float widening_for_gaussians(ENV, uint image)
{
    float limit = limit_as_float(WORK_WORD(image, header, IOU_LIMIT));
    EXACT float least = fmax(limit * (2.0f - limit) * 0.999f - 4e-6f, 1e-6f);
    EXACT float octaves = to_float(as_uint(1.0f) - as_uint(least)) * 1.1920929e-7f;
    EXACT float widening = fmax(0.51f * (1.0f + 0.925f * octaves), 1.0f);
    return widening;
}

// Within these, no step of gaussian_areas() overflows or is flushed to any effect.
FUNCTION bool suits_gaussians(real4 box)
{
    return all_at_most(box, POWER_OF_TWO(30)) && all_at_most(box.zwzw, POWER_OF_TWO(24)) &&
           is_at_most(POWER_OF_TWO(-20), box.z) && is_at_most(POWER_OF_TWO(-20), box.w);
}

// Returns its sides.
FUNCTION real2 write_turned(ENV, uint image, uint place, uint box, Cell cell, real4 given,
                            Anchor anchor)
{
    real angle;
    if (params.side.bytes != 0u)
        angle = as_real(INPUT_BITS(third, side, offset_in(params.side, image, box, 0u)));
    else
        angle = read_numbers(env, cell, UINT4(4u, 4u, 4u, 4u), 0u).x;
    bool is_usable = all_finite(given) && anchor.is_finite;
    if (params.has_distances != 0u)
        given = turned_at_distances(flushed4(given), anchor, angle);
    bool is_gaussian = params.is_gaussian != 0u;
    write_rotated(env, image, place, given, angle,
                  is_usable && (!is_gaussian || suits_gaussians(given)),
                  is_gaussian ? widening_for_gaussians(env, image) : 1.0f);
    return REAL2(flushed(fabs(given.z)), flushed(fabs(given.w)));
}

FUNCTION bool write_box(ENV, uint image, uint place, uint box, uint class_number)
{
    Cell cell = find_cell(env, image, box);
    cell.at += class_number * params.levels[cell.level].form.class_stride;
    real4 given = params.side_bins != 0u ? find_distances(env, cell) : read_sides(env, cell, 0u);
    Anchor anchor = find_anchor(env, image, box, find_cell(env, image, box));
    real2 sides;
    if (params.box_format == BOX_ROTATED) {
        sides = write_turned(env, image, place, box, cell, given, anchor);
    } else {
        real4 ends = params.has_distances != 0u ? ends_at_distances(flushed4(given), anchor)
                                                : find_ends(env, given, anchor);
        real4 corners =
            write_upright(env, image, place, ends, all_finite(given) && anchor.is_finite);
        sides = REAL2(minus(APART(corners.z), corners.x), minus(APART(corners.w), corners.y));
    }
    if (!is_less(sides.x, SETTING(min_size)) && !is_less(sides.y, SETTING(min_size)))
        return true;
    SET_QUAD(WORK_QUAD(image, corners, place), UINT4(0u, 0u, 0u, 0u));
    return false;
}

#include "nms/lay_out.h"
