// iou_f32.h for f64. The limit is the lowest IoU that suppresses.

#define READ_IOU_LIMIT(image) WIDE_HEADER(image, WIDE_LOWEST_IOU)

FUNCTION bool iou_exceeds(double2 areas, Rank lowest)
{
    return areas.x != 0.0f && reaches(as_bits(exact_quotient(areas.x, areas.y)), lowest);
}

FUNCTION double2 two_numbers(uint4 words)
{
    return DOUBLE2(F64(words.y, words.x), F64(words.w, words.z));
}

FUNCTION double4 read_shown(ENV, uint image, uint place)
{
    double2 first = two_numbers(WORK_QUAD(image, shown, 2u * place));
    double2 second = two_numbers(WORK_QUAD(image, shown, 2u * place + 1u));
    return DOUBLE4(flushed(first.x), flushed(first.y), flushed(second.x), flushed(second.y));
}

// As aligned_areas(). prepare.cl's bounds keep every step finite.
FUNCTION double2 upright_areas(double4 a, double4 b)
{
    EXACT double width = fmin(a.z, b.z) - fmax(a.x, b.x);
    EXACT double height = fmin(a.w, b.w) - fmax(a.y, b.y);
    EXACT double intersection = width * height;
    EXACT double joint = ((a.z - a.x) * (a.w - a.y) + (b.z - b.x) * (b.w - b.y)) - intersection;
    double least = POWER_OF_TWO(-1022);
    bool meet = width > least && height > least && intersection > least;
    return DOUBLE2(meet ? intersection : to_double(0), joint);
}

FUNCTION double2 areas_in_bounds(ENV, uint image, Box kept, Box later)
{
    double4 a = read_shown(env, image, kept.place);
    double4 b = read_shown(env, image, later.place);
    if (SPEC_ROTATED == 0u)
        return upright_areas(a, b);
    return turned_areas(env, a, two_numbers(WORK_QUAD(image, turns, 2u * kept.place)), b,
                        two_numbers(WORK_QUAD(image, turns, 2u * later.place)));
}

FUNCTION float4 core_of(float4 box, Rank lowest)
{
    return box;
}

FUNCTION float rough_area(ENV, uint image, Box box)
{
    double4 shown = read_shown(env, image, box.place);
    EXACT double width = SPEC_ROTATED != 0u ? fabs(shown.z) : shown.z - shown.x;
    EXACT double height = SPEC_ROTATED != 0u ? fabs(shown.w) : shown.w - shown.y;
    EXACT double area = fmin(width, POWER_OF_TWO(60)) * fmin(height, POWER_OF_TWO(60));
    return to_float(area);
}
