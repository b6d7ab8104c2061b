// The four operations on every device, with a table of agreement and times.
#include "cli/commands.h"

#include "conformance/suite/operations.h"
#include "cases/convert.h"
#include "conformance/suite/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { POOL, TOPK, NMS, GATHER, JOBS };
enum { BUILT_IN_BOXES = 6000, BEST = 100 };

static const char *const titles[JOBS] = {"max_pool", "topk", "nms", "gather"};

static tamis_array copy_of(const tamis_array *array)
{
    tamis_array copy = new_array(array->layout);
    memcpy(copy.data, array->data, array_bytes(array));
    return copy;
}

// Takes `built_in` if there is no path.
static bool load(const char *path, tamis_array built_in, Case *c, int input, Failure *failure)
{
    if (path) {
        array_free(&built_in);
        return case_load_input(c, input, path, failure);
    }
    case_set_input(c, input, built_in);
    return true;
}

static bool make_pool(Random *random, const char *path, Case *c, Failure *failure)
{
    enum { MOST_COLOURS = 4 };
    const tamis_layout built_in = TAMIS_LAYOUT(TAMIS_F32, 1, 32, 112, 112);
    if (!load(path, random_array(random, built_in, VALUES_NORMAL), c, 0, failure))
        return false;
    tamis_layout *x = &c->inputs[0].view;
    if (x->rank < 2 || x->rank > 4)
        return REJECT(failure,
                      "%s is %s, but must be [H, W], [H, W, C], [C, H, W] or a batch of those",
                      path, layout_text(x).text);
    bool has_colours_last = x->rank > 2 && x->shape[x->rank - 1] <= MOST_COLOURS;
    for (; x->rank < 4; x->rank++) {
        memmove(x->shape + 1, x->shape, (size_t)x->rank * sizeof x->shape[0]);
        x->shape[0] = 1;
    }
    c->op = TAMIS_OP_MAX_POOL;
    c->desc.pool = (tamis_pool_desc)TAMIS_DESC(
        tamis_pool_desc, .layout = has_colours_last ? TAMIS_CHANNELS_LAST : TAMIS_CHANNELS_FIRST,
        .kernel = TAMIS_LIST(3, 3), .strides = TAMIS_LIST(2, 2), .pads_begin = TAMIS_LIST(1, 1),
        .pads_end = TAMIS_LIST(1, 1));
    return true;
}

static bool make_detection(Random *random, const char *boxes_path, const char *scores_path,
                           Case *jobs, Failure *failure)
{
    const tamis_layout built_in = TAMIS_LAYOUT(TAMIS_F32, BUILT_IN_BOXES);
    Case *nms = &jobs[NMS];
    if (!load(boxes_path, clustered_boxes(random, BUILT_IN_BOXES), nms, 0, failure) ||
        !load(scores_path, random_array(random, built_in, VALUES_NORMAL), nms, 1, failure))
        return false;
    const tamis_array *boxes = &nms->inputs[0].data, *scores = &nms->inputs[1].data;
    nms->op = TAMIS_OP_NMS;
    nms->desc.nms = (tamis_nms_desc)TAMIS_DESC(tamis_nms_desc, .iou_threshold = 0.5f);
    tamis_layout outputs[MAX_CASE_TENSORS];
    if (!convert_inputs(nms, failure))
        return false;
    if (!case_infer(nms, outputs))
        return REJECT(failure, "%s", tamis_last_error());

    int64_t count = scores->layout.shape[scores->layout.rank - 1], k = count < BEST ? count : BEST;
    jobs[TOPK].op = TAMIS_OP_TOPK;
    jobs[TOPK].desc.topk = (tamis_topk_desc)TAMIS_DESC(tamis_topk_desc, .k = k);
    case_set_input(&jobs[TOPK], 0, copy_of(scores));

    tamis_array indices = new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_I64, count));
    random_permutation(random, indices.data, (int)count);
    jobs[GATHER].op = TAMIS_OP_GATHER;
    jobs[GATHER].desc.gather = (tamis_gather_desc)TAMIS_DESC(tamis_gather_desc, .axis = -2);
    case_set_input(&jobs[GATHER], 0, copy_of(boxes));
    case_set_input(&jobs[GATHER], 1, indices);
    return true;
}

// Prints one row of the table, and under it what went wrong.
static bool run_row(const tamis_device_info *info, tamis_device_desc desc, Case *jobs)
{
    Target target;
    Failure why[JOBS] = {{0}};
    desc.selector = info->id;
    if (!target_open(&target, &desc, why)) {
        print_line(stdout, "%-10scannot be opened: %s", info->id, why->text);
        return false;
    }
    bool agrees[JOBS], all_agree = true;
    printf("%-10s", info->id);
    for (int i = 0; i < JOBS; i++) {
        Timing timing;
        agrees[i] = check_case(&target, &jobs[i], &why[i]) == PASSED &&
                    measure(&target, &jobs[i], 0.2, &timing, &why[i]);
        if (agrees[i])
            printf("%-4s %8.3f ms  ", info->type == TAMIS_DEVICE_HOST ? "ref" : "same",
                   timing.median_ms);
        else
            printf("%-18s", why[i].status == TAMIS_UNSUPPORTED ? "unsupported" : "FAILED");
        fflush(stdout);
        all_agree = all_agree && (agrees[i] || why[i].status == TAMIS_UNSUPPORTED);
    }
    print_line(stdout, "%s", info->name);
    for (int i = 0; i < JOBS; i++) {
        if (!agrees[i])
            print_line(stdout, "  %s: %s", titles[i], why[i].text);
    }
    target_close(&target);
    return all_agree;
}

static int print_table(const Arguments *arguments, Case *jobs)
{
    Target only = arguments->device.selector ? open_target(arguments) : (Target){0};
    tamis_device_list *list;
    Failure failure;
    if (!succeeded(tamis_device_list_create(&list), &failure)) {
        target_close(&only);
        return report(&failure);
    }
    printf("max_pool  3x3/2 of %s\n", layout_text(&jobs[POOL].inputs[0].view).text);
    printf("topk      best %" PRId64 " of the scores, %s\n", jobs[TOPK].desc.topk.k,
           layout_text(&jobs[TOPK].inputs[0].view).text);
    printf("nms       IoU 0.5 on the boxes, %s\n", layout_text(&jobs[NMS].inputs[0].view).text);
    printf("gather    the boxes in a shuffled order\n\n%-10s", "device");
    for (int i = 0; i < JOBS; i++)
        printf("%-18s", titles[i]);
    printf("name\n");

    bool all_agree = true;
    const tamis_device_info *info, *chosen = tamis_device_get_info(only.device);
    for (size_t i = 0; (info = tamis_device_list_get(list, i)); i++) {
        if (!chosen || info->type == TAMIS_DEVICE_HOST || strcmp(chosen->id, info->id) == 0)
            all_agree = run_row(info, arguments->device, jobs) && all_agree;
    }
    for (size_t i = 0; tamis_device_list_note(list, i); i++)
        print_line(stdout, "%s", tamis_device_list_note(list, i));
    printf("\n\"same\" means equal to the host reference. Times run from submit to completion.\n");
    tamis_device_list_destroy(list);
    target_close(&only);
    return all_agree ? EXIT_SUCCESS : EXIT_FAILURE;
}

int demo_command(int argc, char **argv)
{
    const Usage usage = {
        "demo",
        "[BOXES.npy SCORES.npy [IMAGE.npy]]",
        0,
        3,
        "Runs pooling, top-k, NMS and gather on every device, compares each result with the host\n"
        "reference, and prints the times. BOXES is [N, 4] corners, SCORES is [N], and IMAGE is\n"
        "[H, W], [H, W, 3] or [N, C, H, W]. Built-in input stands in for those not given.",
        "boxes.npy scores.npy",
        .takes_device = true,
    };
    const Arguments arguments = parse_arguments(&usage, argc, argv);
    if (arguments.operand_count == 1)
        usage_error("demo", "boxes need their scores too");
    const char *paths[3] = {NULL};
    for (int i = 0; i < arguments.operand_count; i++)
        paths[i] = arguments.operands[i];

    Case *jobs = allocate(JOBS * sizeof *jobs);
    Random random = {1};
    Failure failure;
    int status = make_detection(&random, paths[0], paths[1], jobs, &failure) &&
                         make_pool(&random, paths[2], &jobs[POOL], &failure)
                     ? print_table(&arguments, jobs)
                     : report(&failure);
    for (int i = 0; i < JOBS; i++)
        case_free(&jobs[i]);
    free(jobs);
    return status;
}
