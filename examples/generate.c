// Generates text without leaving the device: each token that is drawn picks the next step's
// embedding. The model is a table of bigrams, so an embedding is itself the next logits; a real one
// would run its layers in between. Usage: generate [SELECTOR]
#include "check.h"

#include <string.h>

enum { TOKENS = 500, STEPS = 100 };

static float table[TOKENS][TOKENS], random_numbers[STEPS];
static const float settings[] = {0.8f, 0.9f, 0}; // temperature, top_p and min_p

static float next_random(void)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (float)(state >> 8) / (1 << 24);
}

static tamis_tensor new_tensor(tamis_device *device, tamis_stream *stream, tamis_layout layout,
                               const void *contents)
{
    tamis_tensor tensor;
    CHECK(tamis_tensor_allocate(device, &layout, &tensor));
    if (contents)
        CHECK(tamis_tensor_upload(&tensor, stream, contents));
    return tensor;
}

static tamis_tensor element_of(tamis_tensor list, int index)
{
    list.layout.rank = 0;
    list.offset += (uint64_t)index;
    return list;
}

static tamis_plan *new_plan(tamis_device *device, tamis_op op, const void *desc,
                            const tamis_layout *inputs, size_t input_count)
{
    const tamis_plan_desc wanted = TAMIS_DESC(tamis_plan_desc, op, desc, inputs, input_count, NULL);
    tamis_plan *plan;
    CHECK(tamis_plan_create(device, &wanted, &plan));
    return plan;
}

static void generate(const char *selector, int32_t text[STEPS])
{
    const tamis_device_desc wanted = TAMIS_DESC(tamis_device_desc, .selector = selector);
    tamis_device *device;
    tamis_stream *stream;
    CHECK(tamis_device_open(&wanted, &device));
    CHECK(tamis_stream_create(device, &stream));
    const tamis_layout number = TAMIS_SCALAR_LAYOUT(TAMIS_F32),
                       whole = TAMIS_SCALAR_LAYOUT(TAMIS_I32);
    const tamis_tensor embeddings =
        new_tensor(device, stream, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, TOKENS, TOKENS), table);
    const tamis_tensor logits =
        new_tensor(device, stream, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, TOKENS), table[0]);
    const tamis_tensor uniform =
        new_tensor(device, stream, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, STEPS), random_numbers);
    const tamis_tensor rules =
        new_tensor(device, stream, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 3), settings);
    const tamis_tensor tokens =
        new_tensor(device, stream, (tamis_layout)TAMIS_LAYOUT(TAMIS_I32, STEPS), NULL);
    const tamis_tensor probability = new_tensor(device, stream, number, NULL),
                       count = new_tensor(device, stream, whole, NULL);

    const tamis_sample_desc sample = TAMIS_DESC(tamis_sample_desc, .k = TAMIS_SET(40));
    const tamis_gather_desc gather = TAMIS_DESC(tamis_gather_desc, .axis = 0);
    tamis_plan *draw = new_plan(device, TAMIS_OP_SAMPLE, &sample,
                                (tamis_layout[]){logits.layout, number, rules.layout}, 3);
    tamis_plan *embed =
        new_plan(device, TAMIS_OP_GATHER, &gather, (tamis_layout[]){embeddings.layout, whole}, 2);

    for (int step = 0; step < STEPS; step++) {
        const tamis_tensor token = element_of(tokens, step);
        CHECK(tamis_stream_hold(stream));
        CHECK(tamis_plan_run(draw, stream,
                             (tamis_tensor[]){logits, element_of(uniform, step), rules}, 3,
                             (tamis_tensor[]){token, probability, count}, 3));
        CHECK(tamis_plan_run(embed, stream, (tamis_tensor[]){embeddings, token}, 2, &logits, 1));
        CHECK(tamis_stream_submit(stream));
    }
    CHECK(tamis_tensor_download(&tokens, stream, text));

    const tamis_tensor all[] = {embeddings, logits, uniform, rules, tokens, probability, count};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
        tamis_buffer_destroy(all[i].buffer);
    tamis_plan_destroy(draw);
    tamis_plan_destroy(embed);
    tamis_stream_destroy(stream);
    tamis_device_close(device);
}

int main(int argc, char **argv)
{
    for (int token = 0; token < TOKENS; token++) {
        for (int next = 0; next < TOKENS; next++)
            table[token][next] = 20 * next_random();
    }
    for (int step = 0; step < STEPS; step++)
        random_numbers[step] = next_random();

    int32_t text[STEPS], expected[STEPS];
    generate(argc > 1 ? argv[1] : "vulkan", text);
    generate("host", expected);
    for (int step = 0; step < STEPS; step++)
        printf("%d ", text[step]);
    require(memcmp(text, expected, sizeof text) == 0, "matching the host");
    printf("\n%d tokens, all equal to the host's\n", STEPS);
    return EXIT_SUCCESS;
}
