// Small kernels that show what a driver does where programs most often go wrong.
#include "conformance/runner/probes.h"

#include "api/core/objects.h"
#include "conformance/suite/random.h"
#include "kernels.h"

#include <float.h>
#include <stdlib.h>

enum { WORDS = 8192, PAIRS = WORDS / 4, GROUP_SIZE = 64 };

json_t *limits_as_json(const tamis_device *device)
{
    const Limits *limits = &device->limits;
    return json_pack("{sI, sI, sI, sI, sI, sb, ss}", "group_size", (json_int_t)limits->group_size,
                     "groups_per_axis", (json_int_t)limits->groups_per_axis, "shared_bytes",
                     (json_int_t)limits->shared_bytes, "binding_bytes",
                     (json_int_t)limits->binding_bytes, "loop_budget",
                     (json_int_t)limits->loop_budget, "subgroups", limits->has_subgroups, "family",
                     is_host(device)                      ? "host"
                     : limits->family == TAMIS_FAMILY_CPU ? "cpu"
                                                          : "gpu");
}

typedef struct {
    const Target *target;
    json_t *findings;
    uint32_t given[WORDS], found[WORDS];
} Prober;

// A probe is an operation with one launch, over so many invocations.
typedef struct {
    Operation operation;
    const KernelCode *code;
    int64_t invocations;
} Probe;

static void plan_probe(Planner *planner, const Problem *problem)
{
    const Probe *probe = (const Probe *)problem->operation;
    uint32_t group_size = tms_group_size(planner, GROUP_SIZE);
    const Launch launch = {{probe->code, group_size},
                           divide_up(probe->invocations, group_size),
                           .bindings = {region_at(input_place(0), sizeof(uint32_t[WORDS])),
                                        region_at(output_place(0), sizeof(uint32_t[WORDS]))}};
    tms_add_launch(planner, launch, &(FillParams){0}, sizeof(FillParams));
}

PRINTF_LIKE(4)
static void note(Prober *prober, const char *name, bool is_fault, const char *format, ...)
{
    Failure text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.text, sizeof text.text, format, arguments);
    va_end(arguments);
    json_array_append_new(prober->findings,
                          json_pack("{ss, so, sb}", "name", name, "finding",
                                    text_as_json(text.text), "is_fault", is_fault));
}

static bool run_kernel(Prober *prober, const char *name, const KernelCode *code,
                       int64_t invocations)
{
    const Probe probe = {{.info.name = "probe",
                          .inputs[0].name = "given",
                          .outputs[0].name = "found",
                          .plan = plan_probe},
                         code,
                         invocations};
    const tamis_layout words = {TAMIS_U32, 1, {WORDS}, {1}, TAMIS_LAYOUT_STRIDED};
    const Problem problem = {.operation = &probe.operation, .inputs = {words}, .outputs = {words}};
    const Target *target = prober->target;
    tamis_plan *plan = NULL;
    tamis_tensor given = {0}, found = {0};
    Failure failure;
    bool ran = succeeded(tms_plan_create(target->device, &problem, &(tamis_plan_desc){0}, &plan),
                         &failure) &&
               succeeded(tamis_tensor_allocate(target->device, &words, &given), &failure) &&
               succeeded(tamis_tensor_allocate(target->device, &words, &found), &failure) &&
               succeeded(tamis_tensor_upload(&given, target->stream, prober->given), &failure) &&
               succeeded(tamis_tensor_upload(&found, target->stream, prober->given), &failure) &&
               succeeded(tamis_plan_run(plan, target->stream, &given, 1, &found, 1), &failure) &&
               succeeded(tamis_tensor_download(&found, target->stream, prober->found), &failure);
    if (!ran)
        note(prober, name, true, "it could not run: %s", failure.text);
    tamis_plan_destroy(plan);
    tamis_buffer_destroy(given.buffer);
    tamis_buffer_destroy(found.buffer);
    return ran;
}

// A cap is a fault only if it is below what the planners keep to.
static void probe_loops(Prober *prober)
{
    uint32_t wanted = prober->given[0] = 1 << 20, passes = 0;
    if (!run_kernel(prober, "long_loops", &tms_kernel_probe_loop, 1))
        return;
    for (uint32_t hash = 1; hash != prober->found[0] && passes <= wanted; passes++)
        hash = hash * 1664525 + 1013904223;
    if (passes > wanted)
        note(prober, "long_loops", true, "a loop gives a wrong result");
    else
        note(prober, "long_loops", passes < prober->target->device->limits.loop_budget,
             "a loop of %" PRIu32 " passes %s %" PRIu32, wanted,
             passes < wanted ? "ends silently after" : "makes all", passes);
}

static void probe_atomics(Prober *prober)
{
    enum { GROUPS = 16 };
    prober->given[0] = 100;
    if (!run_kernel(prober, "shared_atomics", &tms_kernel_probe_atomics,
                    (int64_t)GROUPS * GROUP_SIZE))
        return;
    int wrong = 0;
    for (size_t group = 0; group < GROUPS; group++)
        wrong += prober->found[2 * group] != prober->found[2 * group + 1];
    note(prober, "shared_atomics", wrong > 0, "%d of %d groups have the right total",
         GROUPS - wrong, GROUPS);
}

static void probe_subgroups(Prober *prober)
{
    prober->given[0] = 1;
    if (!prober->target->device->limits.has_subgroups)
        note(prober, "subgroup_width", false, "no subgroup arithmetic is in use");
    else if (run_kernel(prober, "subgroup_width", &tms_kernel_probe_subgroup_width, 1))
        note(prober, "subgroup_width", false, "%" PRIu32 " reported, %" PRIu32 " live",
             prober->found[0], prober->found[1]);
}

enum { SUM, PRODUCT, QUOTIENT, COMPARISONS };

static float float_at(const uint32_t *words, size_t at)
{
    float value;
    memcpy(&value, &words[at], sizeof value);
    return value;
}

static void probe_rounding(Prober *prober)
{
    Random random = {1};
    for (size_t i = 0; i < 2 * (size_t)PAIRS; i++)
        prober->given[i] = bits_of((float)(1 + random_unit(&random)));
    if (!run_kernel(prober, "rounding", &tms_kernel_probe_floats, PAIRS))
        return;
    int not_nearest = 0, not_towards_zero = 0;
    double worst = 0;
    for (size_t i = 0; i < PAIRS; i++) {
        double a = float_at(prober->given, 2 * i), b = float_at(prober->given, 2 * i + 1),
               exact[] = {a + b, a * b};
        for (size_t what = SUM; what <= PRODUCT; what++) {
            float got = float_at(prober->found, 4 * i + what);
            not_nearest += got != (float)exact[what];
            not_towards_zero += !(got <= exact[what] && nextafterf(got, INFINITY) > exact[what]);
        }
        worst = fmax(worst, fabs(float_at(prober->found, 4 * i + QUOTIENT) - a / b) /
                                ldexp(FLT_EPSILON, ilogb(a / b)));
    }
    note(prober, "rounding", false, "sums and products round %s",
         !not_nearest        ? "to nearest"
         : !not_towards_zero ? "towards zero"
                             : "neither to nearest nor towards zero");
    note(prober, "division", worst > 2.5, "at most %.2f ULP off, in %d quotients", worst, PAIRS);
}

static void probe_special_values(Prober *prober)
{
    const float pairs[][2] = {{1e-40f, 0x1p30f}, {1e-20f, 1e-20f}, {0, 1e-40f},
                              {NAN, 1},          {INFINITY, 0},    {-0.0f, 1}};
    memcpy(prober->given, pairs, sizeof pairs);
    if (!run_kernel(prober, "denormals", &tms_kernel_probe_floats, 1))
        return;
    const uint32_t *found = prober->found;
    note(prober, "denormals", false, "%s as inputs, %s as results, %s in comparisons",
         found[PRODUCT] ? "kept" : "flushed", found[4 + PRODUCT] ? "kept" : "flushed",
         found[8 + COMPARISONS] & 1 ? "kept" : "flushed");
    note(prober, "nan", false, "x != x is %s, NaN + 1 is %g, inf * 0 is %g, -0 * 1 is %g",
         found[12 + COMPARISONS] & 2 ? "true" : "false", fabs((double)float_at(found, 12 + SUM)),
         fabs((double)float_at(found, 16 + PRODUCT)), (double)float_at(found, 20 + PRODUCT));
}

json_t *run_probes(const Target *target)
{
    json_t *findings = json_array();
    if (is_in_process(target->device)) // there is no driver to ask
        return findings;
    Prober *prober = allocate(sizeof *prober);
    prober->target = target;
    prober->findings = findings;
    probe_loops(prober);
    probe_atomics(prober);
    probe_subgroups(prober);
    probe_rounding(prober);
    probe_special_values(prober);
    free(prober);
    return findings;
}
