// Both kinds of NMS as one job. Its launches list the candidates that pass, sort them, lay them out
// in that order, suppress, and write the outputs. Only suppression has variants.
#ifndef TMS_OPS_NMS_JOB_H
#define TMS_OPS_NMS_JOB_H

#include "api/ops/nms/nms.h"
#include "api/ops/common/tiling.h"
#include "shaders/nms/params.h"

// A level's boxes are in rows. A pack is four classes, or four of a box's numbers.
enum { IMAGE_AXIS, ROW_AXIS, BOX_AXIS, PACK_AXIS, CLASS_AXIS, NUMBER_AXIS, NMS_AXES };

// An axis that the input lacks has a size of 1. An absent input has no type.
typedef struct {
    Place place;
    tamis_dtype dtype;
    int64_t shape[NMS_AXES], strides[NMS_AXES];
    tamis_quantization quantization;
    bool is_packed;
} NmsOperand;

typedef struct {
    NmsOperand inputs[NMS_INPUTS];
    int64_t images, boxes, classes;
    int64_t most_passing; // the score threshold, in one image
    int64_t max_output;
    double iou_threshold;
    tamis_list strides;
    bool is_multiclass;
    bool has_raw_scores, has_raw_boxes; // only nms_sieve and nms_decode can read them
    NmsPrecision precision;
    KernelKey kernel; // its constants
    NmsParams params;
} NmsJob;

// Whether suppression sees only upright bounds in f32, and tests the boxes themselves where those
// meet.
static inline bool has_bounds(const NmsJob *job)
{
    return job->kernel.constants[SPEC_ROTATED] || job->precision == IN_F64;
}

static inline int64_t score_words(const NmsJob *job)
{
    return job->precision == IN_F32 ? 1 : 2;
}

static inline int64_t number_words(const NmsJob *job)
{
    return job->precision == IN_F64 ? 2 : 1;
}

// Of a candidate in the list that is sorted.
static inline int64_t nms_entry_bytes(const NmsJob *job)
{
    return 8 * score_words(job);
}

#define NMS_KERNEL(job, name) \
    ((job)->precision == IN_F64 ? &tms_kernel_nms_##name##_f64 : &tms_kernel_nms_##name)

// What a variant adds to the launches of a job.
typedef struct {
    int64_t rounds;
    int64_t rest_words; // of the work area that are its own
    // Adds the rounds, given a launch with a group for each image and the work area bound. With
    // params.writes_outputs, the first three outputs are bound too, for the last launch to write.
    void (*plan)(Planner *planner, const NmsJob *job, NmsParams params, Launch launch);
    bool has_bins, counts_classes, can_write_outputs;
} Suppression;

// The images that are taken together, and all that is bound for them.
typedef struct {
    const NmsJob *job;
    NmsParams params;
    int64_t first_image;
    Region inputs[NMS_INPUTS], list, work;
} NmsBatch;

static inline bool has_class_cap(const NmsJob *job)
{
    return job->params.max_per_class != STRUCK;
}

static inline int64_t steps_per_pair(const NmsJob *job)
{
    bool is_rotated = job->kernel.constants[SPEC_ROTATED];
    if (job->precision == IN_F64)
        return is_rotated ? 48 : 8;
    return is_rotated ? 24 : 1;
}

static inline bool is_given(const NmsJob *job, int input)
{
    return job->inputs[input].dtype != TAMIS_NONE;
}

NmsInput tms_nms_describe(const NmsOperand *operand);

// Lists the candidates that pass, and unless none can be kept, lays them out in order.
void tms_plan_nms_candidates(Planner *planner, NmsBatch batch);

// The boxes or the scores of the levels that have any, from `*next` on, for one launch. It binds up
// to `room` of them, and is false if none is left.
bool tms_nms_take_levels(const NmsBatch *batch, bool are_scores, int room, int *next,
                         NmsParams *params, Launch *launch);

// Binds the work area and a list as one, for a kernel that needs its other bindings for levels.
Region tms_nms_join_scratch(const NmsBatch *batch, Region list, NmsParams *params);

// Gives the laid-out candidates of multiclass NMS their groups.
void tms_plan_nms_groups(Planner *planner, const NmsBatch *batch);

// Writes the outputs that the last round has not.
void tms_plan_nms_outputs(Planner *planner, const NmsBatch *batch, bool has_first_three);

// The variants of the gpu family that work in rounds.
Fit tms_fit_nms_capped(const Planner *planner, const void *data);
void tms_plan_nms_capped(Planner *planner, const void *job);
Fit tms_fit_nms_tiles(const Planner *planner, const void *data);
void tms_plan_nms_tiles(Planner *planner, const void *job);

// The elements from the first of an image to its last.
int64_t tms_nms_image_span(const NmsOperand *operand);

// Whether one image's work area fits a binding.
bool tms_nms_work_fits(const Planner *planner, const NmsJob *job, const Suppression *suppression);
void tms_plan_nms_job(Planner *planner, const NmsJob *job, const Suppression *suppression);

#endif
