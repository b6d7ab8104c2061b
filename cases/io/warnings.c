#include "cases/io/warnings.h"

#include "cases/io/text.h"

#include <stdlib.h>
#include <string.h>

static json_t *shown;
static bool has_unwritten_file;

void show_warning(const char *message)
{
    if (!shown)
        shown = json_object();
    if (json_object_get(shown, message))
        return;
    json_object_set_new_nocheck(shown, message, json_true());
    has_unwritten_file = has_unwritten_file || strstr(message, "could not be written");
    fflush(stdout);
    print_line(stderr, "tamis: %s", message);
}

void log_warning(void *user, int32_t level, const char *message)
{
    (void)user;
    if (level == TAMIS_LOG_WARNING)
        show_warning(message);
}

bool has_warned_of_unwritten_file(void)
{
    return has_unwritten_file;
}

int report(const Failure *failure)
{
    fflush(stdout);
    print_line(stderr, "tamis: %s", failure->text);
    return EXIT_FAILURE;
}
