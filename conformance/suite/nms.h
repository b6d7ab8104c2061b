// What the cases of raw heads share with the other cases of NMS.
#ifndef CONFORMANCE_SUITE_NMS_H
#define CONFORMANCE_SUITE_NMS_H

#include "conformance/suite/operations.h"

// `layout` gains the axis of a box's numbers.
tamis_array draw_boxes(Random *random, tamis_layout layout, int32_t format);
tamis_array draw_groups(Random *random, tamis_layout layout);
void draw_attributes(Random *random, tamis_multiclass_nms_desc *desc, int64_t count);
void draw_run_time_inputs(Random *random, Case *c, tamis_multiclass_nms_desc *desc,
                          tamis_layout images, int64_t count);
// Of any type that a head may have, with values of a kind up to `last`.
tamis_array draw_scores(Random *random, tamis_layout layout, Values last,
                        tamis_quantization *quantization);
tamis_optional_int maybe_up_to(Random *random, int64_t most);

void draw_plain_head(Random *random, Case *c);

#endif
