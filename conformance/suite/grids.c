#include "conformance/suite/grids.h"

// In the order of tamis_dtype, and of Values.
#define TYPES "f32 f16 bf16 f64 i8 u8 i32 u32 i64 "
#define KINDS "normal ties special rising falling periodic bits "
#define WINDOWS "w22 w32 w31 w51 "

// Either side of the sizes of vectors, words, groups and tiles.
#define SMALL_SIZES "n1 n3 n4 n5 n7 n8 n9 n31 n32 n33 n63 n64 n65 n127 n128 n129 n255 n256 n257 "
#define TILE_SIZES "n511 n512 n513 n1023 n1024 n1025 n2047 n2048 n2049 n4095 n4096 n4097 "

static tamis_dtype type_of(Word word)
{
    return (tamis_dtype)word.position + 1;
}

static void add_input(Random *random, Case *c, int input, tamis_layout layout, Values values)
{
    case_set_input(c, input, random_array(random, layout, values));
}

static Values any_values(Random *random, Values last)
{
    return (Values)random_between(random, 0, last);
}

static void topk_values(Random *random, const Word *words, Case *c)
{
    c->desc.topk.k = 37;
    c->desc.topk.smallest = words[2].position == 1;
    c->desc.topk.order = words[2].position == 2;
    add_input(random, c, 0, (tamis_layout)TAMIS_LAYOUT(type_of(words[0]), 3, 601),
              (Values)words[1].position);
}

static void topk_sizes(Random *random, const Word *words, Case *c)
{
    int64_t size = words[0].number;
    c->desc.topk.k = words[1].number < size ? words[1].number : size;
    Values values = any_values(random, VALUES_KINDS - 1);
    add_input(random, c, 0, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, size > 4097 ? 1 : 5, size),
              values);
}

static void topk_columns(Random *random, const Word *words, Case *c)
{
    c->desc.topk.k = words[1].number;
    c->desc.topk.axis = (tamis_optional_int)TAMIS_SET(1);
    add_input(random, c, 0, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 2, 19, words[0].number),
              VALUES_SPECIAL);
}

static void add_image(Random *random, Case *c, bool channels_last, int64_t channels, int64_t height,
                      int64_t width)
{
    const tamis_layout layouts[] = {TAMIS_LAYOUT(TAMIS_F32, 1, channels, height, width),
                                    TAMIS_LAYOUT(TAMIS_F32, 1, height, width, channels)};
    c->desc.pool.layout = channels_last;
    c->desc.pool.indices = c->op == TAMIS_OP_MAX_POOL && random_one_in(random, 2);
    Values values = any_values(random, VALUES_SPECIAL);
    add_input(random, c, 0, layouts[channels_last], values);
}

// The size is the width, or the channels if those are last.
static void pool_sizes(Random *random, const Word *words, Case *c)
{
    static const struct {
        int64_t taps, stride;
    } windows[] = {{2, 2}, {3, 2}, {3, 1}, {5, 1}}; // as in WINDOWS
    int64_t size = words[0].number, taps = windows[words[1].position].taps,
            stride = windows[words[1].position].stride;
    c->desc.pool.kernel = (tamis_list)TAMIS_LIST(taps, taps);
    c->desc.pool.strides = (tamis_list)TAMIS_LIST(stride, stride);
    c->desc.pool.padding = TAMIS_PADDING_SAME_LOWER;
    bool channels_last = words[2].position;
    add_image(random, c, channels_last, channels_last ? size : 3, 19, channels_last ? 6 : size);
}

static void pool_global(Random *random, const Word *words, Case *c)
{
    c->desc.pool.output_size = (tamis_list)TAMIS_LIST(1, 1);
    add_image(random, c, words[1].position, 11, 1, words[0].number);
}

static void pool_wide(Random *random, const Word *words, Case *c)
{
    int64_t taps = words[0].number;
    c->desc.pool.kernel = (tamis_list)TAMIS_LIST(taps, taps);
    c->desc.pool.padding = TAMIS_PADDING_SAME_UPPER;
    add_image(random, c, words[1].position, 2, 45, 70);
}

static void nms_sizes(Random *random, const Word *words, Case *c)
{
    c->desc.nms.iou_threshold = 0.5f;
    case_set_input(c, 0, clustered_boxes(random, words[0].number));
    Values values = any_values(random, VALUES_SPECIAL);
    add_input(random, c, 1, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, words[0].number), values);
}

// Enough for several rounds on any GPU, with each way of filing the kept boxes.
static void nms_rounds(Random *random, const Word *words, Case *c)
{
    enum { BOXES = 10000, ROTATED = 3 };
    const float thresholds[] = {0.9f, 0.5f, 0.1f, [ROTATED] = 0.5f};
    bool is_rotated = words[0].position == ROTATED;
    c->desc.nms.iou_threshold = thresholds[words[0].position];
    c->desc.nms.box_format = is_rotated ? TAMIS_BOX_ROTATED : TAMIS_BOX_CENTER;
    int64_t numbers = is_rotated ? 5 : 4;
    tamis_array boxes = new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, BOXES, numbers));
    float *all = boxes.data;
    const double most[] = {2000, 2000, 100, 100, 3};
    for (int64_t i = 0; i < BOXES * numbers; i++) {
        double unit = random_unit(random);
        all[i] = (float)(i < 500 * numbers ? most[i % numbers] * unit
                                           : all[i % (500 * numbers)] + 2 * unit);
    }
    case_set_input(c, 0, boxes);
    add_input(random, c, 1, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, BOXES), VALUES_NORMAL);
}

// Each box suppresses only the next, so that the fate of the last depends on all the others.
static void nms_chain(Random *random, const Word *words, Case *c)
{
    int64_t count = words[0].number;
    c->desc.nms.iou_threshold = 0.5f;
    tamis_array boxes = new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, count, 4));
    for (int64_t i = 0; i < count; i++)
        memcpy(nth_element(&boxes, 4 * i), (float[]){(float)i, 0, (float)i + 4, 1},
               4 * sizeof(float));
    case_set_input(c, 0, boxes);
    add_input(random, c, 1, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, count),
              words[1].position ? VALUES_FALLING : VALUES_RISING);
}

// Pairs of boxes, each in an image of its own, whose IoU is within a few floats of the threshold.
static void nms_threshold(Random *random, const Word *words, Case *c)
{
    enum { PAIRS = 500 };
    const float thresholds[] = {0.5f, 0.45f, 0.7f, 1.0f / 3, 1, 1e-3f, 1e-30f};
    float threshold = c->desc.nms.iou_threshold = thresholds[words[0].position];
    c->desc.nms.iou_inclusive = words[1].position;
    tamis_array boxes = new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, PAIRS, 2, 4));
    for (int64_t pair = 0; pair < PAIRS; pair++) {
        float *box = nth_element(&boxes, 8 * pair);
        box[2] = (float)(1 + 1e4 * random_unit(random));
        box[3] = box[7] = (float)(1 + 1e4 * random_unit(random));
        box[6] = box[2] * threshold;
        for (int64_t steps = random_between(random, -2, 2); steps != 0; steps -= steps > 0 ? 1 : -1)
            box[6] = nextafterf(box[6], steps > 0 ? INFINITY : 0);
    }
    case_set_input(c, 0, boxes);
    case_set_input(c, 1, new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, PAIRS, 2)));
}

static void gather_rows(Random *random, const Word *words, Case *c)
{
    add_input(random, c, 0, (tamis_layout)TAMIS_LAYOUT(type_of(words[0]), 23, words[1].number),
              VALUES_ANY_BITS);
    case_set_input(c, 1, random_counts(random, (tamis_layout)TAMIS_LAYOUT(TAMIS_I32, 41), 20));
}

#define POOL_GRIDS(op)                                                           \
    {op, "sizes", NULL, {SMALL_SIZES, WINDOWS, "first last "}, pool_sizes},      \
        {op, "wide", NULL, {"w13 w31 w33 w64 ", "first last "}, pool_wide},      \
    {                                                                            \
        op, "global", NULL, {SMALL_SIZES TILE_SIZES, "first last "}, pool_global \
    }

const Grid suite_grids[] = {
    POOL_GRIDS(TAMIS_OP_MAX_POOL),
    POOL_GRIDS(TAMIS_OP_AVG_POOL),
    {TAMIS_OP_AVG_POOL, "product", "clblast_gemv ", {"n49 n1024 ", "first "}, pool_global},
    {TAMIS_OP_TOPK, "values", NULL, {TYPES, KINDS, "largest smallest total "}, topk_values},
    {TAMIS_OP_TOPK,
     "few",
     "cpu_select lanes subgroups select ",
     {SMALL_SIZES "n2047 n2048 ", "k1 k8 "},
     topk_sizes},
    {TAMIS_OP_TOPK,
     "many",
     "cpu_short select filter sort ",
     {TILE_SIZES "n8191 n8192 n8193 n16385 n65537 ", "k31 k128 k257 k513 k2049 "},
     topk_sizes},
    {TAMIS_OP_TOPK, "columns", NULL, {SMALL_SIZES "n511 n512 n513 ", "k1 k3 k9 "}, topk_columns},
    {TAMIS_OP_TOPK, "abreast", "columns ", {SMALL_SIZES, "k1 k2 "}, topk_columns},
    {TAMIS_OP_NMS, "rounds", NULL, {"high half low rotated "}, nms_rounds},
    {TAMIS_OP_NMS, "sizes", "cpu_sweep capped tiles ", {SMALL_SIZES TILE_SIZES}, nms_sizes},
    {TAMIS_OP_NMS,
     "chain",
     "cpu_sweep capped tiles ",
     {"n33 n257 n1025 n2049 n4500 ", "rising falling "},
     nms_chain},
    {TAMIS_OP_NMS,
     "threshold",
     "cpu_sweep capped tiles ",
     {"half p45 p70 third one small tiny ", "exclusive inclusive "},
     nms_threshold},
    {TAMIS_OP_GATHER, "rows", NULL, {TYPES, SMALL_SIZES}, gather_rows},
    {0},
};
