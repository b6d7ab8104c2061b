// Results, as text for people.
#include "cli/commands.h"

#include <stdio.h>
#include <stdlib.h>

enum { SHOWN_ROWS = 10, SHOWN_COLUMNS = 10, SHOWN_BOXES = 20 };

void print_json(json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(document);
}

// A line for each row of the last axis, cut short where there are many.
static void print_array(const char *name, const tamis_array *array)
{
    const tamis_layout *layout = &array->layout;
    printf("%s: %s\n", name, layout_text(layout).text);
    int64_t columns = layout->rank ? layout->shape[layout->rank - 1] : 1;
    int64_t rows = columns ? element_count(layout) / columns : 0;
    tamis_layout outer = *layout;
    outer.rank--;
    for (int64_t row = 0; row < rows && row < SHOWN_ROWS; row++) {
        printf("  %s", outer.rank > 0 ? position_text(&outer, row).text : "");
        for (int64_t column = 0; column < columns && column < SHOWN_COLUMNS; column++)
            printf(" %s", element_text(array, row * columns + column).text);
        if (columns > SHOWN_COLUMNS)
            printf(" ... (%" PRId64 " more)", columns - SHOWN_COLUMNS);
        putchar('\n');
    }
    if (rows > SHOWN_ROWS)
        printf("  ... (%" PRId64 " more rows)\n", rows - SHOWN_ROWS);
}

// The outputs of both kinds of NMS.
enum { INDICES, COUNT, SCORES, CLASSES, BOXES, TRUNCATED };

// Plain NMS gives no boxes and may give no scores. Those come from its inputs, which are dense.
static void print_kept_box(const Case *c, const tamis_array *outputs, int64_t at, int64_t first_box)
{
    int64_t index = (int64_t)nth_number(&outputs[INDICES], at);
    const tamis_array *boxes = outputs[BOXES].data ? &outputs[BOXES] : &c->inputs[0].data;
    int64_t numbers = boxes->layout.shape[boxes->layout.rank - 1];
    printf("  %8" PRId64, index);
    if (outputs[CLASSES].data)
        printf(" %6.0f", nth_number(&outputs[CLASSES], at));
    printf(" %10.6g  ", outputs[SCORES].data ? nth_number(&outputs[SCORES], at)
                                             : nth_number(&c->inputs[1].data, first_box + index));
    for (int64_t i = 0; i < numbers; i++)
        printf(" %-10.6g",
               nth_number(boxes, numbers * (outputs[BOXES].data ? at : first_box + index) + i));
    putchar('\n');
}

static int64_t count_boxes(const Case *c, int box_axis)
{
    int64_t levels = c->op == TAMIS_OP_MULTICLASS_NMS ? c->desc.multiclass.strides.count : 0,
            cells = 0;
    for (int level = 0; level < levels; level++) {
        const int64_t *shape = c->inputs[TAMIS_HEAD_LEVEL(level)].view.shape;
        cells += shape[1] * shape[2];
    }
    return levels > 0 ? cells : c->inputs[1].view.shape[box_axis];
}

void print_kept_boxes(const Case *c, const Outcome *outcome, int64_t cap)
{
    const tamis_array *outputs = outcome->outputs;
    int box_axis = outputs[COUNT].layout.rank;
    int64_t box_count = count_boxes(c, box_axis), pitch = outputs[INDICES].layout.shape[box_axis];
    for (int64_t image = 0; image < element_count(&outputs[COUNT].layout); image++) {
        int64_t found = (int64_t)nth_number(&outputs[COUNT], image),
                kept = found < cap ? found : cap;
        bool is_truncated = outputs[TRUNCATED].data && nth_number(&outputs[TRUNCATED], image) != 0;
        if (box_axis > 0)
            printf("image %" PRId64 ": ", image);
        printf("kept %" PRId64 " of %" PRId64 " boxes", kept, box_count);
        if (is_truncated)
            printf(", with the candidates cut short by --max-candidates");
        if (found > cap)
            printf("; --max-output %" PRId64 " cut the rest", cap);
        putchar('\n');
        if (kept > 0)
            printf("  %8s%s %10s   box\n", "index", outputs[CLASSES].data ? "  class" : "",
                   "score");
        for (int64_t rank = 0; rank < kept && rank < SHOWN_BOXES; rank++)
            print_kept_box(c, outputs, image * pitch + rank, image * box_count);
        if (kept > SHOWN_BOXES)
            printf("  ... (%" PRId64 " more)\n", kept - SHOWN_BOXES);
    }
}

void print_outputs(const Case *c, const Outcome *outcome)
{
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        if (outcome->outputs[i].data)
            print_array(tamis_op_output_name(c->op, i), &outcome->outputs[i]);
    }
}
