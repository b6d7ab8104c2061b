// The table and rules of max unpooling.
#include "api/ops/unpool/unpool.h"

#include "api/ops/common/table.h"

typedef tamis_max_unpool_desc Desc;

static tamis_status infer(Problem *problem)
{
    const Desc *desc = &problem->desc.unpool;
    const tamis_layout *x = &problem->inputs[UNPOOL_X];
    if (x->rank < 3 || x->rank > 5)
        return INVALID("x has shape %s, but must have a batch axis, a channel axis and 1 to 3 "
                       "spatial axes",
                       SHAPE_TEXT(x));
    TRY(tms_require_shape("indices", &problem->inputs[UNPOOL_INDICES], "x", x->rank, x->shape));
    TRY(tms_require_sizes("output_size", &desc->output_size, x->rank - 2, 1));
    problem->outputs[0] = *x;
    for (int i = 0; i < x->rank - 2; i++)
        problem->outputs[0].shape[(desc->layout == TAMIS_CHANNELS_LAST ? 1 : 2) + i] =
            desc->output_size.at[i];
    return TAMIS_OK;
}

// No size decides a kernel.
static FreeSize size_of_axis(const Problem *problem, int input, int axis)
{
    (void)problem;
    (void)input;
    return axis == 0 ? MAIN_SIZE : FIXED_SIZE;
}

static const int64_t telling_sizes[] = {1, 0};

static const char *const index_modes[] = {NULL, "plane", "image", "tensor"};

// clang-format off
static const tamis_attribute_info attributes[] = {
    ATTRIBUTE(Desc, output_size, LIST, .example = "224,224",
              .flags = TAMIS_ATTRIBUTE_PER_SPATIAL_AXIS | TAMIS_ATTRIBUTE_REQUIRED,
              .help = "the size of y on each spatial axis"),
    LAYOUT_ATTRIBUTE(Desc),
    ATTRIBUTE(Desc, index_mode, CHOICE, CHOICES(index_modes), .default_text = "plane",
              .help = "what of y an index is a position within"),
    {0}};

const Operation tms_max_unpool = {
    OPERATION(TAMIS_OP_MAX_UNPOOL, "max_unpool", Desc, index_mode,
              "maxima put back where they were found"),
    .attributes = attributes,
    .inputs = {TENSOR("x", ALL_TYPES, .help = "batch, channels and 1 to 3 spatial axes"),
               TENSOR("indices", INDEX_TYPES, .role = TAMIS_ROLE_INDICES,
                      .help = "as max_pool gives them")},
    .outputs = {TENSOR("y", ALL_TYPES, .role = TAMIS_ROLE_ELEMENTS,
                       .help = "zero where no index leads")},
    .infer = infer, .plan = tms_unpool_plan, .variants = tms_unpool_variants,
    .size_of_axis = size_of_axis, .telling_sizes = telling_sizes};
// clang-format on
