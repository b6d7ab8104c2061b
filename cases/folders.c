#include "cases/folders.h"

#include "cases/io/files.h"
#include "cases/io/paths.h"
#include "cases/results.h"

#include <stdlib.h>

// A case's folder is the tool's own, so a file with the name of one of its outputs would pass for
// this run's result, whoever saved it.
static bool remove_other_outputs(const char *folder, const Case *c, const Outcome *outcome,
                                 Failure *failure)
{
    bool removed = true;
    for (size_t i = 0; tamis_op_output_name(c->op, i) && removed; i++) {
        char *path = output_path(folder, c->op, i);
        removed = outcome->outputs[i].data || is_input(path) || remove_file(path, failure);
        free(path);
    }
    return removed;
}

static bool save_result(const char *folder, const Case *c, const Outcome *outcome, Failure *failure)
{
    char *error_path = format_text("%s/error.txt", folder);
    bool saved = save_outputs(folder, FOLDER_OF_CASE, c, outcome, failure) &&
                 remove_other_outputs(folder, c, outcome, failure) &&
                 remove_file(error_path, failure);
    free(error_path);
    return saved;
}

static bool save_error(const char *folder, const Case *c, const Failure *error, Failure *failure)
{
    const Outcome nothing = {0};
    char *path = format_text("%s/error.txt", folder), *message = printable(error->text);
    char *text = format_text("%s: %s\n", tamis_status_name(error->status), message);
    bool saved = make_folders(folder, failure) &&
                 write_whole_file(path, text, strlen(text), "", 0, failure) &&
                 save_outputs(folder, FOLDER_OF_CASE, c, &nothing, failure) &&
                 remove_other_outputs(folder, c, &nothing, failure);
    free(text);
    free(message);
    free(path);
    return saved;
}

// Which outputs a case gives shows only once its inputs are read. That is put off until one of
// those that it might give is not free.
static bool claim_case(const CaseFile *file, size_t index, const char *folder, Failure *failure)
{
    char *path = format_text("%s/error.txt", folder);
    bool claimed = claim_output("--out", path, failure), are_all_free = true;
    free(path);
    tamis_op op = case_file_op(file, index);
    for (size_t i = 0; claimed && tamis_op_output_name(op, i); i++) {
        path = output_path(folder, op, i);
        are_all_free = claim_output("--out", path, failure) && are_all_free;
        free(path);
    }
    if (are_all_free)
        return claimed;
    Case c;
    case_file_read(file, index, &c);
    claimed = claim_outputs(folder, &c, failure);
    case_free(&c);
    return claimed;
}

bool claim_cases(const CaseList *list, const char *out, Failure *failure)
{
    bool claimed = true;
    for (const CaseFile *file = list->files; file < list->files + list->file_count; file++) {
        for (size_t i = 0; i < file->count && claimed; i++) {
            const char *name = case_file_name(file, i);
            if (!name)
                continue;
            char *folder = format_text("%s/%s", out, name);
            claimed = claim_case(file, i, folder, failure);
            free(folder);
        }
    }
    return claimed;
}

bool run_into_folder(const Target *target, const Case *c, const char *out, json_t *taken,
                     Failure *failure)
{
    *failure = c->malformed;
    if (!c->name[0])
        return false;
    if (json_object_get(taken, c->name))
        return REJECT(failure, "an earlier case has this name, and its results are kept");
    json_object_set_new(taken, c->name, json_true());

    Outcome outcome;
    execute(target, c, &outcome);
    char *folder = format_text("%s/%s", out, c->name);
    *failure = outcome.failure;
    bool done = failure->status == TAMIS_OK && save_result(folder, c, &outcome, failure);
    Failure unsaved;
    if (!done && !save_error(folder, c, failure, &unsaved))
        set_failure(failure, failure->status, "%s; and %s", failure->text, unsaved.text);
    free(folder);
    outcome_free(&outcome);
    return done;
}
