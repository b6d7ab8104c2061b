#include "conformance/report/deqp.h"

#include "cases/io/files.h"
#include "cases/io/paths.h"
#include "conformance/report/report.h"

#include <stdlib.h>

static bool asks_for(const char *name, const char *topic)
{
    const char *dot = strchr(name, '.');
    return dot && strncmp(dot, ".info.", 6) == 0 && strcmp(dot + 6, topic) == 0;
}

bool is_info_case(const char *name)
{
    return asks_for(name, "renderer") || asks_for(name, "version") || asks_for(name, "extensions");
}

json_t *answer_info_case(const char *name, const json_t *described)
{
    const json_t *device = json_object_get(described, "device");
    if (asks_for(name, "extensions")) // tamis needs none
        return json_pack("{ss}", "status", "pass");
    if (!has_status(described, "pass"))
        return json_pack("{ss, so}", "status", "pass", "text",
                         json_sprintf("no device: %s", text_in(described, "message")));
    return json_pack("{ss, ss}", "status", "pass", "text",
                     text_in(device, asks_for(name, "renderer") ? "name" : "driver"));
}

const char *deqp_status(const json_t *result)
{
    if (verdict_of(result) != FAILED)
        return verdict_of(result) == PASSED ? "Pass" : "NotSupported";
    return failure_word(result) ? failure_word(result) : "Fail";
}

const char *deqp_detail(const json_t *result)
{
    return text_in(result, verdict_of(result) == PASSED ? "variant" : "message");
}

static void print_text(Draft *out, const char *title, const char *text)
{
    if (!text[0])
        return;
    draft_print(out, "<Text>%s", title);
    print_escaped(out, text);
    draft_add(out, "</Text>\n");
}

char *deqp_log_entry(const json_t *result)
{
    const json_t *reproducer = json_object_get(result, "reproducer");
    Draft draft = {0};
    Draft *out = &draft;
    draft_add(out, "\n#beginTestCaseResult ");
    print_escaped(out, text_in(result, "name"));
    draft_add(out, "\n<TestCaseResult CasePath=\"");
    print_escaped(out, text_in(result, "name"));
    draft_add(out, "\">\n");
    print_text(out, "", text_in(result, "text"));
    print_text(out, "Seed: ", text_in(result, "seed"));
    print_text(out, "Reproducer: ", text_in(reproducer, "command"));
    print_text(out, "Its case file: ", text_in(reproducer, "case"));
    print_text(out, "Without tamis: ", text_in(reproducer, "c_file"));
    print_text(out, "No reproducer: ", text_in(reproducer, "error"));
    draft_print(out, "<Result StatusCode=\"%s\">", deqp_status(result));
    print_escaped(out, deqp_detail(result));
    draft_add(out, "</Result></TestCaseResult>\n#endTestCaseResult\n");
    return draft_end(&draft);
}

char *path_beside_log(const char *log, const char *path)
{
    if (!path)
        return NULL;
    bool moves = log && !is_stream(log) && path[0] && !is_absolute(path);
    return format_text("%.*s%s", moves ? (int)(file_name_of(log) - log) : 0, moves ? log : "",
                       path);
}

char *path_for_group(const char *log, const char *path)
{
    char *placed = path_beside_log(log, path);
    if (!placed || !log || is_stream(log) || is_stream(placed))
        return placed;
    const char *group = file_name_of(log), *dot = strrchr(group, '.'), *name = file_name_of(placed);
    char *named = format_text("%.*s%.*s.%s", (int)(name - placed), placed,
                              dot ? (int)(dot - group) : (int)strlen(group), group, name);
    free(placed);
    return named;
}
