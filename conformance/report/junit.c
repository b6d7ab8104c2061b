// Runs as JUnit XML.
#include "conformance/report/report.h"

static void print_attribute(Draft *out, const char *name, const char *value)
{
    draft_print(out, " %s=\"", name);
    print_escaped(out, value);
    draft_add(out, "\"");
}

static void print_test_case(Draft *out, const json_t *run, const json_t *result)
{
    draft_add(out, "    <testcase");
    print_attribute(out, "classname", text_in(json_object_get(run, "device"), "id"));
    print_attribute(out, "name", text_in(result, "name"));
    draft_print(out, " time=\"%.6f\">", json_number_value(json_object_get(result, "ms")) / 1e3);
    if (verdict_of(result) != PASSED) {
        draft_add(out, verdict_of(result) == FAILED ? "<failure" : "<skipped");
        print_attribute(out, "message", text_in(result, "message"));
        draft_add(out, "/>");
    }
    draft_add(out, "</testcase>\n");
}

void print_junit(Draft *out, const json_t *runs)
{
    draft_add(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for (size_t number = 0; number < json_array_size(runs); number++) {
        const json_t *run = json_array_get(runs, number),
                     *results = json_object_get(run, "results");
        size_t counts[SKIPPED + 1] = {0};
        for (size_t i = 0; i < json_array_size(results); i++)
            counts[verdict_of(json_array_get(results, i))]++;
        draft_add(out, "  <testsuite");
        print_attribute(out, "name", text_in(json_object_get(run, "device"), "name"));
        draft_print(out, " tests=\"%zu\" failures=\"%zu\" skipped=\"%zu\">\n",
                    json_array_size(results), counts[FAILED], counts[SKIPPED]);
        for (size_t i = 0; i < json_array_size(results); i++)
            print_test_case(out, run, json_array_get(results, i));
        draft_add(out, "  </testsuite>\n");
    }
    draft_add(out, "</testsuites>\n");
}
