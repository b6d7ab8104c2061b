// A head does not say how large the network's input was, but the number of its boxes mostly does.
#include "cases/heads/head.h"

enum { COARSEST_STRIDE = 32, LARGEST_SIDE = 8192, USUAL_SIDE = 640 };
// In a cell of the coarsest level, over the three levels.
enum { CELLS = 1 + 4 + 16, ANCHORS_OF_YOLOV5 = 3 };

// As exports for phones have them.
static bool has_unit_coordinates(const Case *c)
{
    const Input *boxes = &c->inputs[TAMIS_HEAD_BOXES];
    const tamis_quantization quantization = c->desc.multiclass.boxes_quantization;
    const tamis_array view = {boxes->view, nth_element(&boxes->data, boxes->offset)};
    Point at = {{0}};
    bool is_small = !is_empty(&view.layout);
    for (bool more = is_small; more; more = is_small && next_point(&at, &view.layout)) {
        double number = load_number(view.layout.dtype, element_at(&view, &at));
        is_small = !((is_float(view.layout.dtype)
                          ? number
                          : (number - quantization.zero_point) * quantization.scale) > 4);
    }
    return is_small;
}

bool find_input_size(const HeadKind *kind, const Case *c, const double photo[2], double size[2])
{
    const int64_t *shape = c->inputs[TAMIS_HEAD_BOXES].view.shape;
    if (kind->is_in_levels) {
        for (int axis = 0; axis < 2; axis++)
            size[axis] = (double)(shape[2 - axis] * c->desc.multiclass.strides.at[0]);
        return true;
    }
    size[0] = size[1] = has_unit_coordinates(c) ? 1 : USUAL_SIDE;
    if (size[0] == 1 || kind->is_final)
        return true;
    // A square, or else the least rectangle round the photograph.
    for (int is_fitted = 0; is_fitted < 2; is_fitted++) {
        for (int side = COARSEST_STRIDE; side <= LARGEST_SIDE; side += COARSEST_STRIDE) {
            double cells = CELLS * (kind->has_objectness ? ANCHORS_OF_YOLOV5 : 1);
            for (int axis = 0; axis < 2; axis++) {
                double share = is_fitted ? photo[axis] / fmax(photo[0], photo[1]) : 1;
                size[axis] = COARSEST_STRIDE * ceil(round(side * share) / COARSEST_STRIDE);
                cells *= size[axis] / COARSEST_STRIDE;
            }
            if (cells == (double)shape[1])
                return true;
        }
    }
    return false;
}
