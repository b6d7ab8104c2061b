#include "cli/suite/suite.h"

#include "cli/suite/random.h"

#include <stdio.h>

void suite_case(tamis_op op, int number, uint64_t seed, Case *c)
{
    memset(c, 0, sizeof *c);
    c->op = op;
    c->desc.struct_size = op_syntax_named(tamis_op_name(op))->desc_size;
    snprintf(c->name, sizeof c->name, "%s.drawn.%d", tamis_op_name(op), number);
    Random random = {seed};
    for (const char *letter = c->name; *letter; letter++)
        random.state = random_bits(&random) ^ (unsigned char)*letter;

    if (op == TAMIS_OP_MAX_POOL || op == TAMIS_OP_AVG_POOL)
        draw_pool(&random, c);
    else if (op == TAMIS_OP_TOPK)
        draw_topk(&random, c);
    else if (op == TAMIS_OP_NMS)
        draw_nms(&random, c);
    else if (op == TAMIS_OP_MULTICLASS_NMS)
        draw_multiclass_nms(&random, c);
    else if (op == TAMIS_OP_LOCAL_PEAKS)
        draw_local_peaks(&random, c);
    else
        draw_gather(&random, c);
    for (int i = 0; i < MAX_CASE_TENSORS; i++)
        maybe_make_view(&random, &c->inputs[i]);
}
