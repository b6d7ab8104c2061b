#include "conformance/runner/selection.h"

#include "cases/io/glob.h"
#include "cases/io/text_files.h"
#include "conformance/report/deqp.h"
#include "conformance/suite/suite.h"

#include <stdlib.h>

enum { QUICK_SHARE = 11 };

typedef struct {
    const Filter *filter;
    Selection *selection;
    size_t matched;
} Picker;

static bool matches_any(const char *globs, const char *name)
{
    bool matches = false;
    for (; *globs && !matches; globs += *globs == ',') {
        char *glob = format_text("%.*s", (int)strcspn(globs, ","), globs);
        matches = matches_glob(glob, name);
        globs += strlen(glob);
        free(glob);
    }
    return matches;
}

static void add_entry(Selection *selection, const char *name, const CaseFile *file, size_t index)
{
    selection->entries =
        resize(selection->entries, (selection->count + 1) * sizeof *selection->entries);
    selection->entries[selection->count++] = (Entry){format_text("%s", name), file, index};
}

// No filter keeps the runner from its answer.
static bool add_if_info(Selection *selection, const char *name)
{
    if (!is_info_case(name))
        return false;
    add_entry(selection, name, NULL, 0);
    selection->info_count++;
    return true;
}

static void add_info_cases(Selection *selection, const char *globs)
{
    for (; *globs; globs += *globs == ',') {
        char *name = format_text("%.*s", (int)strcspn(globs, ","), globs);
        add_if_info(selection, name);
        globs += strlen(name);
        free(name);
    }
}

static void offer(Picker *picker, const char *name, const CaseFile *file, size_t index)
{
    const Filter *filter = picker->filter;
    if ((filter->is_quick && suite_hash(name, 0) % QUICK_SHARE != 0) ||
        (filter->include && !matches_any(filter->include, name)) ||
        (filter->deqp_cases && !matches_any(filter->deqp_cases, name)) ||
        (filter->exclude && matches_any(filter->exclude, name)) ||
        picker->matched++ % filter->shards != filter->shard)
        return;
    add_entry(picker->selection, name, file, index);
}

static void offer_built_in(void *user, const char *name)
{
    Picker *picker = user;
    if (!picker->filter->lacks_f64 || !suite_needs_f64(name))
        offer(picker, name, NULL, 0);
}

static bool offer_line(void *user, char *line, Failure *failure)
{
    (void)failure;
    Picker *picker = user;
    const char *name = content_of(line);
    if (name && !add_if_info(picker->selection, name))
        offer(picker, name, NULL, 0);
    return true;
}

bool select_cases(const CaseList *files, const Filter *filter, Selection *selection,
                  Failure *failure)
{
    *selection = (Selection){0};
    Picker picker = {filter, selection};
    if (filter->deqp_cases)
        add_info_cases(selection, filter->deqp_cases);
    if (filter->names_path)
        return read_lines(filter->names_path, offer_line, &picker, failure);
    if (files->file_count == 0)
        suite_visit(offer_built_in, &picker);
    for (const CaseFile *file = files->files; file < files->files + files->file_count; file++) {
        for (size_t i = 0; i < file->count; i++) {
            const char *name = case_file_name(file, i);
            char *place = format_text("case %zu of %s", i + 1, file->path);
            offer(&picker, name ? name : place, file, i);
            free(place);
        }
    }
    return true;
}

void selection_free(Selection *selection)
{
    for (size_t i = 0; i < selection->count; i++)
        free(selection->entries[i].name);
    free(selection->entries);
}

bool load_entry(const Entry *entry, uint64_t seed, Case *c, Failure *failure)
{
    if (!entry->file)
        return suite_named(entry->name, seed, c) ||
               REJECT(failure, "there is no such built-in case");
    case_file_read(entry->file, entry->index, c);
    return case_file_read_expectation(entry->file, entry->index, c, failure);
}
