#include "conformance/suite/operations.h"

static const SuiteRow rows[] = {
    {TAMIS_OP_MAX_POOL, draw_pool, {280, 96}, .loosen = loosen_maximum},
    {TAMIS_OP_AVG_POOL, draw_pool, {280, 0, 64}, .loosen = loosen_average},
    {TAMIS_OP_LOCAL_PEAKS, draw_local_peaks, {280, 32}},
    {TAMIS_OP_TOPK, draw_topk, {280, 96, [TYPES_HEADS] = 128}, .follow_cut = follow_cut_with_k},
    {TAMIS_OP_NMS, draw_nms, {280, 32, 96}},
    {TAMIS_OP_MULTICLASS_NMS,
     draw_multiclass_nms,
     {280, 32, 128, 400, 96},
     .loosen = loosen_detections},
    {TAMIS_OP_GATHER, draw_gather, {280, 16}},
    {TAMIS_OP_GATHER_ELEMENTS, draw_gather, {280, 16}},
    {TAMIS_OP_GATHER_ND, draw_gather, {280, 16}},
    {TAMIS_OP_GATHER_SLICES, draw_gather, {280, 16}},
    {TAMIS_OP_ROI_ALIGN, draw_roi_align, {160, 16}, .loosen = loosen_bins},
    {TAMIS_OP_MAX_UNPOOL, draw_max_unpool, {160, 16}},
    {TAMIS_OP_INSTANCE_MASKS, draw_instance_masks, {96, 16}},
    {TAMIS_OP_SAMPLE, draw_sample, {400, 48}},
    {0},
};

const SuiteRow *suite_row(tamis_op op)
{
    const SuiteRow *row = rows;
    while (row->op && row->op != op)
        row++;
    return row;
}

Verdict judge(Case *c, const Outcome *outcome, Failure *why)
{
    return judge_outcome(c, suite_row(c->op)->loosen, outcome, why);
}

Verdict check_case(const Target *target, Case *c, Failure *why)
{
    Outcome outcome;
    execute(target, c, &outcome);
    Verdict verdict = judge(c, &outcome, why);
    outcome_free(&outcome);
    return verdict;
}
