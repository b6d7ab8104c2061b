#include "cases/io/draft.h"

#include <stdlib.h>
#include <string.h>

void draft_add_bytes(Draft *draft, const char *bytes, size_t count)
{
    if (!draft->text || draft->size + count > draft->room) {
        draft->room = 2 * (draft->size + count);
        draft->text = resize(draft->text, draft->room + 1);
    }
    memcpy(draft->text + draft->size, bytes, count);
    draft->size += count;
    draft->text[draft->size] = '\0';
}

void draft_add(Draft *draft, const char *text)
{
    draft_add_bytes(draft, text, strlen(text));
}

void draft_print(Draft *draft, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    append_formatted(&text, format, arguments);
    va_end(arguments);
    draft_add(draft, text);
    free(text);
}

char *draft_end(Draft *draft)
{
    draft_add(draft, "");
    return draft->text;
}
