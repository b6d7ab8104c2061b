// All that the suite knows of each operation. Nothing else in conformance/ or cases/ tests for one.
#ifndef CONFORMANCE_SUITE_OPERATIONS_H
#define CONFORMANCE_SUITE_OPERATIONS_H

#include "cases/judge.h"
#include "conformance/suite/random.h"

typedef struct {
    tamis_op op;
    void (*draw)(Random *random, Case *c);
    int drawn[TYPES_KINDS]; // how many cases it has with each kind of types
    Loosen loosen;          // NULL if every bit must match
    // NULL, or keeps a case valid once an axis of `old_size` has been cut to `size`.
    void (*follow_cut)(Case *c, int64_t old_size, int64_t size);
} SuiteRow;

// All zero for what is no operation.
const SuiteRow *suite_row(tamis_op op);

// judge_outcome() by the operation's rule.
Verdict judge(Case *c, const Outcome *outcome, Failure *why);
// Runs the case and judges the outcome.
Verdict check_case(const Target *target, Case *c, Failure *why);

// What the rows are made of.
void draw_pool(Random *random, Case *c);
void draw_local_peaks(Random *random, Case *c);
bool loosen_maximum(const Case *c, Leeway *leeway, Failure *why);
bool loosen_average(const Case *c, Leeway *leeway, Failure *why);
void draw_topk(Random *random, Case *c);
void follow_cut_with_k(Case *c, int64_t old_size, int64_t size);
void draw_sample(Random *random, Case *c);
void draw_nms(Random *random, Case *c);
void draw_multiclass_nms(Random *random, Case *c);
bool loosen_detections(const Case *c, Leeway *leeway, Failure *why);
void draw_gather(Random *random, Case *c);
void draw_roi_align(Random *random, Case *c);
bool loosen_bins(const Case *c, Leeway *leeway, Failure *why);
void draw_max_unpool(Random *random, Case *c);
void draw_instance_masks(Random *random, Case *c);
// [images, 6], as multiclass NMS takes it. Now and then a number is of no use.
tamis_array draw_letterboxes(Random *random, int64_t images);

#endif
