#include "conformance/runner/messages.h"

#include "conformance/runner/process.h"

#include <stdlib.h>
#include <string.h>

bool has_type(const json_t *message, const char *type)
{
    return strcmp(text_in(message, "type"), type) == 0;
}

void send_message(int pipe, const char *type, json_t *message)
{
    json_object_set_new(message, "type", json_string(type));
    char *line = or_exit(json_dumps(message, JSON_COMPACT));
    append_text(&line, "\n");
    process_write(pipe, line);
    free(line);
    json_decref(message);
}

void send_notice(int answers, const char *type, const char *text)
{
    send_message(answers, type, json_pack("{so}", "text", text_as_json(text)));
}

json_t *bytes_as_json(const char *text)
{
    char *encoded = text ? percent_encoded(text) : NULL;
    json_t *string = json_string(encoded);
    free(encoded);
    return string;
}

char *bytes_in(const json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        return NULL;
    char *text = format_text("%s", text_in(object, key));
    percent_decode(text);
    return text;
}
