// Results, as files and as text for people.
#include "cli/commands.h"

#include "cli/cases/files.h"
#include "cli/cases/npy.h"

#include <stdio.h>
#include <stdlib.h>

enum { SHOWN_ROWS = 10, SHOWN_COLUMNS = 10, SHOWN_BOXES = 20 };

void print_json(json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(document);
}

bool save_outputs(const char *folder, tamis_op op, const Outcome *outcome, Failure *failure)
{
    bool saved = make_folders(folder, failure);
    for (size_t i = 0; i < MAX_CASE_TENSORS && saved; i++) {
        if (!outcome->outputs[i].data)
            continue;
        char *path = format_text("%s/%s.npy", folder, tamis_op_output_name(op, i));
        saved = npy_write(path, &outcome->outputs[i], failure);
        free(path);
    }
    return saved;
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

// The inputs are dense.
static void print_kept_boxes(const Case *c, const Outcome *outcome)
{
    const tamis_array *boxes = &c->inputs[0].data, *scores = &c->inputs[1].data;
    const tamis_array *indices = &outcome->outputs[0], *counts = &outcome->outputs[1];
    int box_axis = counts->layout.rank;
    int64_t box_count = scores->layout.shape[box_axis], pitch = indices->layout.shape[box_axis];
    for (int64_t image = 0; image < element_count(&counts->layout); image++) {
        int64_t kept = (int64_t)nth_number(counts, image);
        if (box_axis > 0)
            printf("image %" PRId64 ": ", image);
        printf("kept %" PRId64 " of %" PRId64 " boxes\n", kept, box_count);
        if (kept > 0)
            printf("  %8s %10s   box\n", "index", "score");
        for (int64_t rank = 0; rank < kept && rank < SHOWN_BOXES; rank++) {
            int64_t index = (int64_t)nth_number(indices, image * pitch + rank);
            int64_t at = image * box_count + index;
            printf("  %8" PRId64 " %10.6g  ", index, nth_number(scores, at));
            for (int i = 0; i < 4; i++)
                printf(" %-10.6g", nth_number(boxes, 4 * at + i));
            putchar('\n');
        }
        if (kept > SHOWN_BOXES)
            printf("  ... (%" PRId64 " more)\n", kept - SHOWN_BOXES);
    }
}

void print_outputs(const Case *c, const Outcome *outcome)
{
    if (c->op == TAMIS_OP_NMS) {
        print_kept_boxes(c, outcome);
        return;
    }
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        if (outcome->outputs[i].data)
            print_array(tamis_op_output_name(c->op, i), &outcome->outputs[i]);
    }
}
