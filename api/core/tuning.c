// Reads tuning files, whose format docs/tuning.md gives.
#include "api/core/tuning.h"

#include "api/base/error.h"
#include "api/base/numbers.h"
#include "api/base/text_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, MAX_FILE_BYTES = 16 << 20, MAX_RULES = 4096, LEAST_GROUP_SIZE = 32 };
enum { FOR_DEVICE, FOR_VENDOR, FOR_ALL, FOR_ANOTHER, NO_SECTION, NO_VERSION };

// Mali runs few of its kernels in groups of 256, and each that it refuses is a wasted build.
static const char *const built_in[] = {"tamis tuning 1", "vendor arm", "* * 128"};

typedef struct {
    Tuning *tuning;
    const tamis_device_info *device;
    int section;
} Reader;

// What follows `word` and some space, or NULL.
static const char *after(const char *line, const char *word)
{
    size_t length = strlen(word);
    size_t space = strncmp(line, word, length) == 0 ? strspn(line + length, " \t") : 0;
    return space > 0 ? line + length + space : NULL;
}

static bool is_same_but_for_spaces(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " \t");
        b += strspn(b, " \t");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static tamis_status read_version(Reader *reader, const char *text)
{
    char *end;
    long version = strtol(text, &end, 10);
    if (*end || version < 1)
        return INVALID("the version must be a number from 1");
    if (version > VERSION)
        return UNSUPPORTED("the version is %ld, but tamis %s reads up to %d", version,
                           tamis_version(), VERSION);
    reader->section = NO_SECTION;
    return TAMIS_OK;
}

static tamis_status read_rule(Reader *reader, const char *line)
{
    _Static_assert(MAX_SHAPE_CLASS == 96 && MAX_VARIANT_NAME == 32, "the widths in the format");
    TuningRule rule = {.rank = reader->section};
    char size[8], surplus[2], *end;
    if (sscanf(line, "%95s %31s %7s %1s", rule.shapes, rule.variant, size, surplus) != 3)
        return INVALID("a rule must be a class of shapes, a variant and a group size");
    long group_size = strtol(size, &end, 10);
    if (strcmp(size, "*") != 0 && (*end || group_size < LEAST_GROUP_SIZE))
        return INVALID("the group size is %s, but must be * or at least %d", size,
                       LEAST_GROUP_SIZE);
    if (reader->section == NO_SECTION)
        return INVALID("a rule must follow a line with device, vendor or generic");
    if (reader->section == FOR_ANOTHER)
        return TAMIS_OK;
    rule.max_group_size = (uint32_t)group_size;
    rule.shapes[strcspn(rule.shapes, "*")] = rule.variant[strcspn(rule.variant, "*")] = '\0';

    Tuning *tuning = reader->tuning;
    if (tuning->count == MAX_RULES)
        return INVALID("there are more than %d rules for this device", MAX_RULES);
    TuningRule *longer = realloc(tuning->rules, ((size_t)tuning->count + 1) * sizeof *longer);
    if (!longer)
        return OUT_OF_MEMORY();
    tuning->rules = longer;
    longer[tuning->count++] = rule;
    return TAMIS_OK;
}

static tamis_status read_line(Reader *reader, const char *line)
{
    const char *title = after(line, "tamis"), *version = title ? after(title, "tuning") : NULL;
    const char *device = after(line, "device"), *vendor = after(line, "vendor");
    if (!line[0] || line[0] == '#')
        return TAMIS_OK;
    if (version)
        return read_version(reader, version);
    if (reader->section == NO_VERSION)
        return INVALID("a tuning file must start with \"tamis tuning %d\"", VERSION);
    if (device) {
        const char *name = after(device, reader->device->backend);
        reader->section =
            name && is_same_but_for_spaces(name, reader->device->name) ? FOR_DEVICE : FOR_ANOTHER;
    } else if (vendor) {
        reader->section = strcmp(vendor, reader->device->vendor) == 0 ? FOR_VENDOR : FOR_ANOTHER;
    } else if (strcmp(line, "generic") == 0) {
        reader->section = FOR_ALL;
    } else {
        return read_rule(reader, line);
    }
    return TAMIS_OK;
}

static tamis_status read_lines(Reader *reader, char *text, const char *path)
{
    const char *line;
    for (long number = 1; (line = tms_text_next_line(&text)); number++) {
        tamis_status status = read_line(reader, line + strspn(line, " \t"));
        if (status != TAMIS_OK)
            return FAIL(status, "%s:%ld: %s", path, number, tamis_last_error());
    }
    return reader->section == NO_VERSION ? INVALID("%s is empty, so it is not a tuning file", path)
                                         : TAMIS_OK;
}

tamis_status tms_tuning_load(Tuning *tuning, const char *path, const tamis_device_info *device)
{
    Reader reader = {tuning, device, NO_VERSION};
    for (int i = 0; i < COUNT_OF(built_in); i++)
        TRY(read_line(&reader, built_in[i]));
    if (!path)
        return TAMIS_OK;
    char *text;
    TRY(tms_text_read(path, MAX_FILE_BYTES, &text));
    reader.section = NO_VERSION;
    tamis_status status = read_lines(&reader, text, path);
    free(text);
    return status;
}

void tms_tuning_free(Tuning *tuning)
{
    free(tuning->rules);
}

const TuningRule *tms_tuning_find(const Tuning *tuning, const char *shape_class)
{
    const TuningRule *best = NULL;
    for (int i = 0; i < tuning->count; i++) {
        const TuningRule *rule = &tuning->rules[i];
        if (strncmp(shape_class, rule->shapes, strlen(rule->shapes)) == 0 &&
            (!best || rule->rank <= best->rank))
            best = rule;
    }
    return best;
}
