#include "conformance/tuning/tuning_file.h"

#include "cases/execute.h"
#include "cases/io/files.h"
#include "cases/io/text_files.h"

#include <stdlib.h>

typedef struct {
    const tamis_device_info *device;
    json_t *rules;
    char *heading; // of the device's sections
    Draft *out;
    bool is_in_own_section;
    int own_sections_left; // the new rules end the last, since among equals the last rule wins
} Update;

bool require_tuning_file(const char *path, Failure *failure)
{
    if (!has_contents(path))
        return true;
    const tamis_device_desc desc =
        TAMIS_DESC(tamis_device_desc, .selector = "host", .tuning_file = path);
    Target host;
    bool loads = target_open(&host, &desc, failure);
    target_close(&host);
    return loads || BLAME(failure, "--out would update this file");
}

// The library ignores spaces in a device's name.
static bool is_own_heading(const Update *update, const char *line)
{
    for (const char *own = update->heading;; own++, line++) {
        own += strspn(own, " \t");
        line += strspn(line, " \t");
        if (*own != *line || !*own)
            return *own == *line;
    }
}

static bool ends_section(const char *line)
{
    static const char *const words[] = {"device", "vendor", "generic", "tamis"};
    size_t length = strcspn(line, " \t");
    for (int i = 0; i < COUNT_OF(words); i++) {
        if (strlen(words[i]) == length && strncmp(line, words[i], length) == 0)
            return true;
    }
    return false;
}

static bool count_own_section(void *user, char *line, Failure *failure)
{
    (void)failure;
    Update *update = user;
    update->own_sections_left += content_of(line) && is_own_heading(update, content_of(line));
    return true;
}

static void leave_section(Update *update)
{
    json_t *rules = update->rules;
    if (!update->is_in_own_section || --update->own_sections_left > 0)
        return;
    for (void *at = json_object_iter(rules); at; at = json_object_iter_next(rules, at)) {
        const char *choice = json_string_value(json_object_iter_value(at));
        if (choice)
            draft_print(update->out, "%s %s\n", json_object_iter_key(at), choice);
    }
}

static bool copy_line(void *user, char *line, Failure *failure)
{
    (void)failure;
    Update *update = user;
    const char *content = content_of(line);
    if (content && ends_section(content)) {
        leave_section(update);
        update->is_in_own_section = is_own_heading(update, content);
    }
    char *shapes = content ? format_text("%.*s", (int)strcspn(content, " \t"), content) : NULL;
    if (!update->is_in_own_section || !shapes || !json_object_get(update->rules, shapes))
        draft_print(update->out, "%s\n", line);
    free(shapes);
    return true;
}

static char *revise(const char *path, void *user, Failure *failure)
{
    Update *update = user;
    Draft draft = {0};
    update->out = &draft;
    bool is_read = true, is_new_device = true;
    if (has_contents(path)) {
        is_read = read_lines(path, count_own_section, update, failure);
        is_new_device = update->own_sections_left == 0;
        is_read = is_read && read_lines(path, copy_line, update, failure);
    } else {
        draft_add(update->out, "tamis tuning 1\n");
    }
    if (is_new_device) {
        char *driver = printable(update->device->driver);
        draft_print(update->out, "# %.120s\n%s\n", driver, update->heading);
        free(driver);
        update->is_in_own_section = true;
    }
    leave_section(update);
    char *text = draft_end(&draft);
    if (is_read)
        return text;
    free(text);
    return NULL;
}

bool tuning_file_update(const char *path, const tamis_device_info *device, json_t *rules,
                        Failure *failure)
{
    Update update = {.device = device, .rules = rules};
    update.heading = format_text("device %s %.*s", device->backend,
                                 (int)strcspn(device->name, "\r\n"), device->name);
    bool written = update_file(path, revise, &update, failure);
    free(update.heading);
    return written;
}
