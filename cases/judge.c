#include "cases/judge.h"

#include <float.h>

void run_reference(const Case *c, Outcome *outcome)
{
    const tamis_device_desc desc = TAMIS_DESC(tamis_device_desc, .selector = "host");
    Target host;
    if (target_open(&host, &desc, &outcome->failure))
        execute(&host, c, outcome);
    target_close(&host);
}

// One unit in the last place, and room for denormals that flush.
static double last_place(tamis_dtype dtype, double value)
{
    if (dtype == TAMIS_F16)
        return fmax(fabs(value) * 0x1p-10, 0x1p-24);
    if (dtype == TAMIS_F64)
        return fabs(value) * DBL_EPSILON + 2 * DBL_MIN;
    return fabs(value) * (dtype == TAMIS_BF16 ? 0x1p-7 : 0x1p-23) + 2 * (double)FLT_MIN;
}

static double allowed_error(const Leeway *leeway, const tamis_array *want, int64_t i)
{
    if (leeway->magnitudes.outputs[0].data)
        return leeway->per_magnitude * nth_number(&leeway->magnitudes.outputs[0], i) +
               last_place(want->layout.dtype, nth_number(want, i));
    return leeway->absolute + leeway->relative * fabs(nth_number(want, i));
}

static bool element_matches(const tamis_array *got, const tamis_array *want, int64_t i,
                            const Leeway *leeway)
{
    tamis_dtype dtype = want->layout.dtype;
    if (memcmp(nth_element(got, i), nth_element(want, i), tamis_dtype_size(dtype)) == 0)
        return true;
    if (!is_float(dtype))
        return false;
    double a = nth_number(got, i), b = nth_number(want, i);
    if (!leeway->numeric)
        return leeway->any_nan && isnan(a) && isnan(b);
    if (!isfinite(a) || !isfinite(b))
        return compare_numbers(a, b) == 0;
    return fabs(a - b) <= allowed_error(leeway, want, i);
}

static bool is_poison(const tamis_array *array, int64_t i)
{
    unsigned char poison[sizeof(int64_t)];
    memset(poison, POISON, sizeof poison);
    return memcmp(nth_element(array, i), poison, tamis_dtype_size(array->layout.dtype)) == 0;
}

static bool array_matches(const char *name, const tamis_array *got, const tamis_array *want,
                          const Leeway *leeway, Failure *why)
{
    if (!got->data)
        return REJECT(why, "%s is expected, but the attributes do not ask for it", name);
    if (got->layout.dtype != want->layout.dtype ||
        !has_shape(&got->layout, want->layout.rank, want->layout.shape))
        return REJECT(why, "%s is %s, but should be %s", name, layout_text(&got->layout).text,
                      layout_text(&want->layout).text);
    if (memcmp(got->data, want->data, array_bytes(want)) == 0)
        return true;
    int64_t count = element_count(&want->layout), wrong = 0, first = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!element_matches(got, want, i, leeway) && wrong++ == 0)
            first = i;
    }
    return wrong == 0 ||
           REJECT(why, "%s%s is %s, but should be %s (%" PRId64 " of %" PRId64 " differ)", name,
                  position_text(&want->layout, first).text,
                  is_poison(got, first) ? "unwritten" : element_text(got, first).text,
                  element_text(want, first).text, wrong, count);
}

// The caller frees its magnitudes.
static bool find_leeway(const Case *c, Loosen loosen, Leeway *leeway, Failure *why)
{
    const Expectation *expected = &c->expected;
    *leeway = (Leeway){.numeric = expected->has_tolerance,
                       .absolute = expected->absolute,
                       .relative = expected->relative};
    return !loosen || loosen(c, leeway, why);
}

bool find_slack(const Case *c, Loosen loosen, size_t output, tamis_array *slack, Failure *why)
{
    const tamis_array *want = &c->expected.outcome.outputs[output];
    const tamis_layout layout = TAMIS_LAYOUT(TAMIS_F64, element_count(&want->layout));
    Leeway leeway;
    bool found = find_leeway(c, loosen, &leeway, why);
    if (found && (leeway.numeric || leeway.any_nan) && is_float(want->layout.dtype))
        found = array_create(slack, &layout, why);
    for (int64_t i = 0; slack->data && i < layout.shape[0]; i++)
        ((double *)slack->data)[i] = allowed_error(&leeway, want, i);
    outcome_free(&leeway.magnitudes);
    return found;
}

static bool outputs_match(const Case *c, Loosen loosen, const Outcome *outcome, Failure *why)
{
    Leeway leeway;
    bool matches = find_leeway(c, loosen, &leeway, why);
    for (size_t i = 0; i < MAX_CASE_TENSORS && matches; i++) {
        const tamis_array *want = &c->expected.outcome.outputs[i];
        if (want->data)
            matches = array_matches(tamis_op_output_name(c->op, i), &outcome->outputs[i], want,
                                    &leeway, why);
    }
    outcome_free(&leeway.magnitudes);
    return matches;
}

bool expect_of_reference(Case *c, Failure *why)
{
    Outcome *want = &c->expected.outcome;
    if (c->expected.given || want->outputs[0].data)
        return true;
    run_reference(c, want);
    if (want->failure.status == TAMIS_OK || want->failure.status == TAMIS_INDEX)
        return true;
    *why = want->failure;
    return BLAME(why, "the host reference");
}

Verdict judge_outcome(Case *c, Loosen loosen, const Outcome *outcome, Failure *why)
{
    Outcome *want = &c->expected.outcome;
    *why = outcome->failure;
    tamis_status status = outcome->failure.status;
    if (status == TAMIS_UNSUPPORTED)
        return SKIPPED;
    // The reference is never asked about a case that does not run: being invalid too proves
    // nothing.
    bool ran = status == TAMIS_OK || status == TAMIS_INDEX;
    if (ran && !expect_of_reference(c, why))
        return FAILED;
    // A fault of the driver says best for itself what went wrong.
    if (!ran && status != TAMIS_INVALID)
        return FAILED;
    if (status != want->failure.status) {
        set_failure(why, status, "the status is %s, but should be %s%s%s",
                    tamis_status_name(status), tamis_status_name(want->failure.status),
                    status == TAMIS_OK ? "" : ": ", outcome->failure.text);
        return FAILED;
    }
    return !ran || outputs_match(c, loosen, outcome, why) ? PASSED : FAILED;
}
