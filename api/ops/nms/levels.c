// Shares the levels of a head out among launches, each of which has only four bindings.
#include "api/ops/nms/job.h"

NmsInput tms_nms_describe(const NmsOperand *operand)
{
    static const uint kinds[] = {
        [TAMIS_BF16] = NUMBER_BF16, [TAMIS_U8] = NUMBER_UNSIGNED, [TAMIS_I8] = NUMBER_SIGNED};
    return (NmsInput){
        .image_stride = (uint)operand->strides[IMAGE_AXIS],
        .box_stride = (uint)operand->strides[BOX_AXIS],
        .class_stride = (uint)operand->strides[CLASS_AXIS],
        .number_stride = (uint)operand->strides[NUMBER_AXIS],
        .bytes = (uint)bytes_of(operand->dtype),
        .kind = operand->dtype < COUNT_OF(kinds) ? kinds[operand->dtype] : NUMBER_FLOAT,
        .scale = operand->quantization.scale,
        .zero_point = operand->quantization.zero_point,
    };
}

static int64_t boxes_in(const NmsJob *job, int level)
{
    const int64_t *shape = job->inputs[TAMIS_HEAD_LEVEL(level) + 1].shape;
    return shape[ROW_AXIS] * shape[BOX_AXIS];
}

static NmsLevel describe_level(const NmsJob *job, int level, bool are_scores, int64_t first_box)
{
    const NmsOperand *operand = &job->inputs[TAMIS_HEAD_LEVEL(level) + are_scores];
    int64_t lane_stride = operand->strides[are_scores ? CLASS_AXIS : NUMBER_AXIS];
    return (NmsLevel){
        .form = tms_nms_describe(operand),
        .width = tms_divisor(operand->shape[BOX_AXIS]),
        .first_box = (uint)first_box,
        .row_stride = (uint)operand->strides[ROW_AXIS],
        .pack_stride = (uint)(operand->is_packed ? operand->strides[PACK_AXIS] : 4 * lane_stride),
        .cell_size = (uint)(job->strides.count ? job->strides.at[level] : 0),
    };
}

bool tms_nms_take_levels(const NmsBatch *batch, bool are_scores, int room, int *next,
                         NmsParams *params, Launch *launch)
{
    const NmsJob *job = batch->job;
    int64_t box = 0;
    for (int level = 0; level < *next; level++)
        box += boxes_in(job, level);
    params->first_box = (uint)box;
    int taken = 0;
    for (; taken < room && box < job->boxes; box += boxes_in(job, (*next)++)) {
        if (boxes_in(job, *next) == 0)
            continue;
        params->levels[taken] = describe_level(job, *next, are_scores, box);
        launch->bindings[taken++] = batch->inputs[TAMIS_HEAD_LEVEL(*next) + are_scores];
    }
    params->end_box = (uint)box;
    for (int place = taken; place < (int)LEVELS_IN_LAUNCH; place++)
        params->levels[place].first_box = NO_INDEX;
    return taken > 0;
}

Region tms_nms_join_scratch(const NmsBatch *batch, Region list, NmsParams *params)
{
    const Region work = batch->work;
    int64_t begin = min64(work.offset, list.offset),
            end = max64(work.offset + work.size, list.offset + list.size);
    uint starts[sizeof params->at / sizeof(uint)];
    memcpy(starts, &batch->params.at, sizeof starts);
    for (int i = 0; i < COUNT_OF(starts); i++)
        starts[i] += (uint)((work.offset - begin) / 4);
    memcpy(&params->at, starts, sizeof starts);
    params->list_at = (uint)((list.offset - begin) / nms_entry_bytes(batch->job));
    return (Region){SLOT_SCRATCH, begin, end - begin};
}
