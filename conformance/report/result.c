#include "conformance/report/result.h"

const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool has_status(const json_t *answer, const char *status)
{
    return strcmp(text_in(answer, "status"), status) == 0;
}

Verdict verdict_of(const json_t *result)
{
    if (has_status(result, "skip") || json_is_true(json_object_get(result, "known")))
        return SKIPPED;
    return has_status(result, "pass") && !json_is_true(json_object_get(result, "unexpected_pass"))
               ? PASSED
               : FAILED;
}

const char *failure_word(const json_t *result)
{
    if (has_status(result, "pass") || has_status(result, "skip"))
        return NULL;
    if (has_status(result, "crash"))
        return "Crash";
    return has_status(result, "hang") ? "Timeout" : "Fail";
}
