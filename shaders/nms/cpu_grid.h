// Boxes filed by group, size and centre, so that those near a box lie in a few runs of slots.
//
// A level holds the boxes whose sizes are within a factor of 16, and its cells suit that size.
// Cells are hashed to buckets a row at a time: so the plane has no edge, an empty cell costs
// nothing, and neighbours in a row stay neighbours.

#define LOWEST_LEVEL 8u
#define TYPICAL_LEVEL 32u
#define HIGHEST_LEVEL 55u
#define NO_LEVEL 0u // for boxes that meet no other

STRUCT(Level)
{
    float2 largest_box;
    uint first_bucket;
    uint buckets; // a power of two
};

STRUCT(Grid)
{
    // By slot, each with a vector of padding.
    global float *x1, *y1, *x2, *y2;
    global uint *group_low, *group_high, *struck, *place_in;
    // The places of the boxes that are filed, in order of score, and their slots.
    global uint *waiting, *slot_of;
    global uint *starts; // of each bucket's slots, and then their end

    const global float4 *boxes;
    const global uint2 *groups;
    uint class_mask; // 0 where classes suppress each other
    float2 typical_box, per_typical_box, per_typical_cell;
    ulong levels_in_use;
    Level levels[HIGHEST_LEVEL + 1];
};

FUNCTION float2 centre_of(float4 box)
{
    return 0.5f * box.lo + 0.5f * box.hi;
}

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define WITHIN(value, low, high) LESSER(GREATER(value, low), high)

// These take a number or a vector alike, and must give a box the same answer as either.
#define RELATIVE_SIZE(grid, width, height) \
    GREATER((width) * (grid)->per_typical_box.x, (height) * (grid)->per_typical_box.y)
#define LEVEL_AT(size_bits) WITHIN(((size_bits) + (3u << 23)) >> 25, LOWEST_LEVEL, HIGHEST_LEVEL)
#define PER_SCALE_BITS(level) ((127u + 4u * (TYPICAL_LEVEL - (level))) << 23)
// To be cut to an integer. It never decreases as the point moves up, whatever overflows.
#define CELL_AT(point, per_scale, per_cell) WITHIN((point) * (per_scale) * (per_cell), -1e9f, 1e9f)
// The multipliers are the fractions of the golden ratio and of two roots, which space rows evenly.
#define ROW_HASH(row) ((row)*0x9e3779b9u)
#define GROUP_HASH(low, high) ((low)*0x6a09e667u + (high)*0xbb67ae85u)

// Within its level.
FUNCTION uint bucket_of(const Level *level, uint row_hash, uint column)
{
    return (mul_hi(row_hash, level->buckets) + column) & (level->buckets - 1);
}

// The mean of the bits of floats is near their geometric mean.
FUNCTION float2 find_typical_box(const global float4 *boxes, uint count)
{
    enum { SAMPLES = 64 };
    ulong width = 0, height = 0, samples = 0;
    for (uint i = 0; i < count; i += divide_up(count, SAMPLES) | 1) {
        if (area_of(boxes[i]) > 0.0f) {
            width += as_uint(boxes[i].z - boxes[i].x);
            height += as_uint(boxes[i].w - boxes[i].y);
            samples++;
        }
    }
    if (samples == 0)
        return 1.0f;
    float2 typical = as_float2(UINT2(width / samples, height / samples));
    return WITHIN(typical, 1e-20f, 1e20f);
}

// `search` is how much of a box's size is usually searched round it.
FUNCTION void open_grid(ENV, Grid *grid, uint image, uint count, float search)
{
    global uint *arrays = &WORK_WORD(image, rest, 0);
    size_t pitch = count + 8;
    grid->x1 = (global float *)arrays;
    grid->y1 = grid->x1 + pitch;
    grid->x2 = grid->y1 + pitch;
    grid->y2 = grid->x2 + pitch;
    grid->group_low = arrays + 4 * pitch;
    grid->group_high = arrays + 5 * pitch;
    grid->struck = arrays + 6 * pitch;
    grid->place_in = arrays + 7 * pitch;
    grid->waiting = arrays + 8 * pitch;
    grid->slot_of = arrays + 9 * pitch;
    grid->starts = arrays + 10 * pitch;
    grid->boxes = (const global float4 *)&WORK_QUAD(image, corners, 0);
    grid->groups = &WORK_PAIR(image, groups, 0);
    grid->class_mask = params.is_agnostic - 1u;
    grid->typical_box = find_typical_box(grid->boxes, count);
    grid->per_typical_box = 1.0f / grid->typical_box;
    // A row of cells is searched as one run, so cells are narrow and rows are few.
    grid->per_typical_cell = grid->per_typical_box / (search * FLOAT2(0.25f, 1.0f));
}

STRUCT(EightBoxes)
{
    float8 x1, y1, x2, y2;
    uint8 group_low, group_high;
};

FUNCTION EightBoxes gather_boxes(const Grid *grid, const global uint *places)
{
    const global float4 *boxes = grid->boxes;
    float8 a = (float8)(boxes[places[0]], boxes[places[4]]);
    float8 b = (float8)(boxes[places[1]], boxes[places[5]]);
    float8 c = (float8)(boxes[places[2]], boxes[places[6]]);
    float8 d = (float8)(boxes[places[3]], boxes[places[7]]);
#define NUMBERS(low, high) \
    (float8)(a.s##low, b.s##low, c.s##low, d.s##low, a.s##high, b.s##high, c.s##high, d.s##high)
    EightBoxes eight = {NUMBERS(0, 4), NUMBERS(1, 5), NUMBERS(2, 6), NUMBERS(3, 7)};
    if (SPEC_GROUPED) {
        const global uint2 *groups = grid->groups;
        uint8 low =
            (uint8)(groups[places[0]], groups[places[1]], groups[places[2]], groups[places[3]]);
        uint8 high =
            (uint8)(groups[places[4]], groups[places[5]], groups[places[6]], groups[places[7]]);
        eight.group_low = (uint8)(low.even, high.even) & grid->class_mask;
        eight.group_high = (uint8)(low.odd, high.odd);
    }
    return eight;
}

// Of each box that is waiting, in arrays that the slots do not need yet.
STRUCT(Addresses)
{
    global uint *levels, *row_hashes, *columns;
};

// Returns the greatest width and height.
FUNCTION float2 find_addresses(const Grid *grid, uint count, Addresses found)
{
    float8 widest = 0.0f, tallest = 0.0f;
    store8(grid->waiting + count, (uint8)grid->waiting[0]);
    for (size_t i = 0; i < count; i += 8) {
        const EightBoxes boxes = gather_boxes(grid, grid->waiting + i);
        float8 width = boxes.x2 - boxes.x1, height = boxes.y2 - boxes.y1;
        widest = GREATER(width, widest);
        tallest = GREATER(height, tallest);
        uint8 levels = LEVEL_AT(as_uint8(RELATIVE_SIZE(grid, width, height)));
        float8 per_scale = as_float8(PER_SCALE_BITS(levels));
        float8 x = CELL_AT(0.5f * boxes.x1 + 0.5f * boxes.x2, per_scale, grid->per_typical_cell.x);
        float8 y = CELL_AT(0.5f * boxes.y1 + 0.5f * boxes.y2, per_scale, grid->per_typical_cell.y);
        uint8 hashes = ROW_HASH(as_uint8(convert_int8(y)));
        if (SPEC_GROUPED)
            hashes += GROUP_HASH(boxes.group_low, boxes.group_high);
        store8(found.levels + i, width * height > 0.0f ? levels : NO_LEVEL);
        store8(found.row_hashes + i, hashes);
        store8(found.columns + i, as_uint8(convert_int8(x)));
    }
    float2 largest = 0.0f;
    for (uint i = 0; i < 8; i++)
        largest = fmax(largest, FLOAT2(((float *)&widest)[i], ((float *)&tallest)[i]));
    return largest;
}

// Returns the buckets of all levels, at most one for each box.
FUNCTION uint open_levels(Grid *grid, const global uint *levels, uint count, float2 largest)
{
    ulong in_use = 0;
    for (size_t i = 0; i < count; i++)
        in_use |= 1ul << levels[i];
    grid->levels_in_use = in_use;
    uint buckets = 0;
    for (; in_use != 0; in_use &= in_use - 1) {
        uint number = lowest_lane(in_use), boxes = 0;
        for (size_t i = 0; i < count; i++)
            boxes += levels[i] == number;
        float2 bound =
            4.001f * grid->typical_box / as_float(PER_SCALE_BITS(max(number, LOWEST_LEVEL)));
        grid->levels[number] = (Level){number < HIGHEST_LEVEL ? fmin(bound, largest) : largest,
                                       buckets, 0x80000000u >> clz(boxes)};
        buckets += grid->levels[number].buckets;
    }
    return buckets;
}

FUNCTION void fill_slots(const Grid *grid, uint count)
{
    store8(grid->place_in + count, (uint8)0);
    for (size_t slot = 0; slot < count; slot += 8) {
        const EightBoxes boxes = gather_boxes(grid, grid->place_in + slot);
        store8(grid->x1 + slot, as_uint8(boxes.x1));
        store8(grid->y1 + slot, as_uint8(boxes.y1));
        store8(grid->x2 + slot, as_uint8(boxes.x2));
        store8(grid->y2 + slot, as_uint8(boxes.y2));
        store8(grid->struck + slot, (uint8)0);
        if (SPEC_GROUPED) {
            store8(grid->group_low + slot, boxes.group_low);
            store8(grid->group_high + slot, boxes.group_high);
        }
    }
    for (global float *array = grid->x1; array <= (global float *)grid->struck;
         array += grid->y1 - grid->x1)
        store8(array + count, (uint8)0);
}

// A counting sort by bucket, of the first `count` that are waiting. No loop both works an address
// out and stores there, as on some processors every later load would wait for that.
FUNCTION void file_boxes(Grid *grid, uint count)
{
    global uint *starts = grid->starts, *slot_of = grid->slot_of;
    const Addresses found = {(global uint *)grid->x1, (global uint *)grid->y1,
                             (global uint *)grid->x2};
    const uint buckets = open_levels(grid, found.levels, count, find_addresses(grid, count, found));
    for (size_t bucket = 0; bucket <= buckets; bucket += 8)
        store8(starts + bucket, (uint8)0);
    for (size_t i = 0; i < count; i++) {
        const Level *level = &grid->levels[found.levels[i]];
        slot_of[i] = level->first_bucket + bucket_of(level, found.row_hashes[i], found.columns[i]);
    }
    for (size_t i = 0; i < count; i++)
        starts[slot_of[i]]++;
    for (uint bucket = 0, sum = 0; bucket <= buckets; bucket++)
        starts[bucket] = sum += starts[bucket];
    for (size_t i = 0; i < count; i++)
        slot_of[i] = --starts[slot_of[i]];
    global uint *place_in = grid->place_in;
    const global uint *waiting = grid->waiting;
    for (size_t i = 0; i < count; i++)
        place_in[slot_of[i]] = waiting[i];
    fill_slots(grid, count);
}
