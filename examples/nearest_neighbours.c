// Nearest-neighbour search on one OpenCL queue, with no copy between the steps: CLBlast's GEMM
// scores every item against every query, then tamis takes the best and gathers their labels.
#include "opencl_context.h"

#include <clblast_c.h>
#include <math.h>

enum { ITEMS = 20000, QUERIES = 8, FEATURES = 64, NEAREST = 5 };

typedef struct {
    cl_mem memory;
    tamis_tensor tensor;
} Shared;

// A buffer of ours that tamis sees too.
static Shared share(const Engine *engine, tamis_layout layout, void *contents)
{
    uint64_t bytes;
    CHECK(tamis_layout_bytes(&layout, &bytes));
    Shared shared = {clCreateBuffer(engine->context, contents ? CL_MEM_COPY_HOST_PTR : 0,
                                    (size_t)bytes, contents, NULL),
                     {layout}};
    CHECK(tamis_opencl_buffer_wrap(engine->device, shared.memory, &shared.tensor.buffer));
    clReleaseMemObject(shared.memory); // it lives as long as the tamis buffer
    return shared;
}

static void run(const Engine *engine, tamis_op op, const void *desc, const tamis_tensor *inputs,
                size_t input_count, const tamis_tensor *outputs, size_t output_count)
{
    const tamis_layout layouts[] = {inputs[0].layout, inputs[input_count - 1].layout};
    const tamis_plan_desc wanted =
        TAMIS_DESC(tamis_plan_desc, op, desc, layouts, input_count, NULL);
    tamis_plan *plan;
    CHECK(tamis_plan_create(engine->device, &wanted, &plan));
    CHECK(tamis_plan_run(plan, engine->stream, inputs, input_count, outputs, output_count));
    tamis_plan_destroy(plan);
}

static float items[ITEMS][FEATURES], queries[QUERIES][FEATURES], no_scores[QUERIES][ITEMS];
static int32_t labels[ITEMS];

static int original_of(int query)
{
    return 2000 * query + 7;
}

// Items are random points with equal norms, so the largest product is the nearest. Each query is an
// item with a little noise.
static void make_data(void)
{
    uint32_t state = 1;
    for (int item = 0; item < ITEMS; item++) {
        labels[item] = 100000 + item;
        for (int i = 0; i < FEATURES; i++) {
            state = state * 1664525 + 1013904223;
            items[item][i] = state >> 31 ? 0.125f : -0.125f;
        }
    }
    for (int query = 0; query < QUERIES; query++) {
        for (int i = 0; i < FEATURES; i++)
            queries[query][i] =
                items[original_of(query)][i] + 0.05f * sinf((float)(i * (query + 1)));
    }
}

int main(void)
{
    make_data();
    Engine engine = create_engine();
    const Shared a =
        share(&engine, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, QUERIES, FEATURES), queries);
    const Shared b = share(&engine, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, ITEMS, FEATURES), items);
    const Shared scores =
        share(&engine, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, QUERIES, ITEMS), no_scores);
    const Shared all_labels = share(&engine, (tamis_layout)TAMIS_LAYOUT(TAMIS_I32, ITEMS), labels);
    const Shared values =
        share(&engine, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, QUERIES, NEAREST), NULL);
    const Shared indices =
        share(&engine, (tamis_layout)TAMIS_LAYOUT(TAMIS_I32, QUERIES, NEAREST), NULL);
    const Shared found = share(&engine, indices.tensor.layout, NULL);

    CHECK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeYes, QUERIES,
                       ITEMS, FEATURES, 1, a.memory, 0, FEATURES, b.memory, 0, FEATURES, 0,
                       scores.memory, 0, ITEMS, &engine.queue, NULL));
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = NEAREST);
    run(&engine, TAMIS_OP_TOPK, &top, &scores.tensor, 1,
        (tamis_tensor[]){values.tensor, indices.tensor}, 2);
    const tamis_gather_desc gather = TAMIS_DESC(tamis_gather_desc, .axis = 0);
    run(&engine, TAMIS_OP_GATHER, &gather, (tamis_tensor[]){all_labels.tensor, indices.tensor}, 2,
        &found.tensor, 1);

    int32_t nearest[QUERIES][NEAREST];
    CHECK(tamis_tensor_download(&found.tensor, engine.stream, nearest));
    for (int query = 0; query < QUERIES; query++) {
        printf("query %d, made from item %d, is nearest to", query, labels[original_of(query)]);
        for (int rank = 0; rank < NEAREST; rank++)
            printf(" %d", nearest[query][rank]);
        putchar('\n');
        require(nearest[query][0] == labels[original_of(query)], "finding the original");
    }

    const Shared all[] = {a, b, scores, all_labels, values, indices, found};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
        tamis_buffer_destroy(all[i].tensor.buffer);
    CLBlastClearCache();
    destroy_engine(&engine);
    return EXIT_SUCCESS;
}
