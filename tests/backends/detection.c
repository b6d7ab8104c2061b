// Detection at full size, and chains of operations that stay on the device.
#include "tests/support/support.h"

// Few objects, so that the output is not full until late and every round has work.
static void make_head(Random *random, Case *c, int64_t boxes, int64_t classes)
{
    tamis_array few = clustered_boxes(random, 200);
    tamis_array all = new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 1, boxes, 4));
    for (int64_t i = 0; i < boxes; i++)
        memcpy(nth_element(&all, 4 * i), nth_element(&few, 4 * random_between(random, 0, 199)), 16);
    array_free(&few);
    case_set_input(c, 0, all);
    case_set_input(c, 1,
                   random_array(random, (tamis_layout)TAMIS_LAYOUT(TAMIS_F16, 1, boxes, classes),
                                VALUES_NORMAL));
}

KERNEL_TEST_ON_EACH_DEVICE(detection, many_rounds)
{
    const tamis_multiclass_nms_desc descs[] = {
        {.iou_threshold = 0.3f, .max_output = TAMIS_SET(300)},
        {.iou_threshold = 0.7f,
         .max_output = TAMIS_SET(1500),
         .max_per_class = TAMIS_SET(130),
         .max_candidates = TAMIS_SET(9000)},
        {.iou_threshold = 0.6f,
         .max_output = TAMIS_SET(300),
         .class_agnostic = 1,
         .max_per_class = TAMIS_SET(12)},
        {.score_threshold = TAMIS_SET(1.5f),
         .max_output = TAMIS_SET(500),
         .soft = TAMIS_SOFT_LINEAR},
    };
    Random random = {5};
    for (uint32_t flags = 0; flags <= (where == ON_OPENCL); flags += TAMIS_DEVICE_GPU_FAMILY) {
        Target target = open_on(where, (tamis_device_desc){.flags = flags});
        for (int i = 0; i < COUNT_OF(descs); i++) {
            Case c = {"rounds", .op = TAMIS_OP_MULTICLASS_NMS, .desc.multiclass = descs[i]};
            c.desc.struct_size = sizeof descs[i];
            make_head(&random, &c, 4000, 10);
            expect_case_passes(&target, &c);
        }
        target_close(&target);
    }
}

typedef struct {
    tamis_plan *plan;
    tamis_tensor inputs[MAX_CASE_TENSORS], outputs[MAX_CASE_TENSORS];
} Step;

static tamis_tensor uploaded(const Target *target, tamis_array array)
{
    tamis_tensor tensor;
    ASSERT_OK(tamis_tensor_allocate(target->device, &array.layout, &tensor));
    ASSERT_OK(tamis_tensor_upload(&tensor, target->stream, array.data));
    return tensor;
}

static Step plan_step(const Target *target, tamis_op op, const void *desc, Step step)
{
    tamis_layout layouts[MAX_CASE_TENSORS];
    for (int i = 0; i < MAX_CASE_TENSORS; i++)
        layouts[i] = step.inputs[i].layout;
    const tamis_plan_desc wanted = TAMIS_DESC(tamis_plan_desc, op, desc, layouts, MAX_CASE_TENSORS);
    ASSERT_OK(tamis_plan_create(target->device, &wanted, &step.plan));
    const tamis_plan_info *info = tamis_plan_get_info(step.plan);
    for (size_t i = 0; i < info->output_count; i++)
        ASSERT_OK(tamis_tensor_allocate(target->device, &info->outputs[i], &step.outputs[i]));
    return step;
}

TEST_ON_EACH_DEVICE(detection, a_chain_follows_counts_and_thresholds_on_the_device)
{
    // Top-k passes boxes 1, 3 and 0. Box 3 has an IoU of 3 / 5 with box 1.
    const float corners[] = {9, 0, 13, 1, 0, 0, 4, 1, 20, 0, 24, 1, 1, 0, 5, 1};
    Target target = open_plain(where);
    const tamis_tensor given[] = {
        uploaded(&target,
                 (tamis_array)TAMIS_ARRAY(((float[]){0.6f, 0.9f, 0.1f, 0.8f}), TAMIS_F32, 4)),
        uploaded(&target, (tamis_array)TAMIS_ARRAY(corners, TAMIS_F32, 4, 4)),
        uploaded(&target, (tamis_array)TAMIS_ARRAY(corners, TAMIS_F32, 2))};
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 4, .threshold = TAMIS_SET(0.5f));
    const tamis_gather_desc gather = TAMIS_DESC(tamis_gather_desc, .wrap_negative = TAMIS_WRAP_OFF,
                                                .out_of_range = TAMIS_OUT_OF_RANGE_FILL);
    const tamis_nms_desc nms = TAMIS_DESC(tamis_nms_desc, .box_format = TAMIS_BOX_CORNERS);
    Step steps[3];
    steps[0] = plan_step(&target, TAMIS_OP_TOPK, &top, (Step){.inputs = {given[0]}});
    steps[1] = plan_step(&target, TAMIS_OP_GATHER, &gather,
                         (Step){.inputs = {given[1], steps[0].outputs[1]}});
    steps[2] =
        plan_step(&target, TAMIS_OP_NMS, &nms,
                  (Step){.inputs = {steps[1].outputs[0],
                                    steps[0].outputs[0], [3] = steps[0].outputs[2], given[2]}});

    const float thresholds[][2] = {{0.5f, -1}, {0.7f, -1}, {0.7f, 0.7f}};
    const int32_t wanted[][4] = {{0, 2, -1, -1}, {0, 1, 2, -1}, {0, 1, -1, -1}};
    for (int frame = 0; frame < COUNT_OF(wanted); frame++) {
        ASSERT_OK(tamis_tensor_upload(&given[2], target.stream, thresholds[frame]));
        for (int i = 0; i < COUNT_OF(steps); i++)
            ASSERT_OK(tamis_plan_run(steps[i].plan, target.stream, steps[i].inputs,
                                     MAX_CASE_TENSORS, steps[i].outputs, MAX_CASE_TENSORS));
        int32_t kept[4];
        ASSERT_OK(tamis_tensor_download(&steps[2].outputs[0], target.stream, kept));
        cr_expect_arr_eq(kept, wanted[frame], sizeof kept, "frame %d", frame);
    }
    for (int i = 0; i < COUNT_OF(steps); i++) {
        tamis_plan_destroy(steps[i].plan);
        tamis_buffer_destroy(given[i].buffer);
        for (int output = 0; output < MAX_CASE_TENSORS; output++)
            tamis_buffer_destroy(steps[i].outputs[output].buffer);
    }
    target_close(&target);
}
