#ifndef TMS_OPS_SAMPLE_H
#define TMS_OPS_SAMPLE_H

#include "api/ops/common/operation.h"

enum { SAMPLE_LOGITS, SAMPLE_UNIFORM, SAMPLE_SETTINGS, SAMPLE_BIAS };
enum { SAMPLE_INDICES, SAMPLE_PROBABILITIES, SAMPLE_COUNT };

void tms_sample_plan(Planner *planner, const Problem *problem);

// The launches that follow a top-k along `axis`, where it asks for probabilities.
typedef struct {
    int axis;
    bool is_of_kept, nans_lead;
    int valid_count;                  // an input
    int values, count, probabilities; // outputs
} SoftmaxJob;

void tms_plan_softmax(Planner *planner, const Problem *problem, SoftmaxJob job);

extern const Variant tms_sample_variants[];
extern const Operation tms_sample;

#endif
