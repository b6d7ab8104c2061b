#include "cases/results.h"

#include "cases/npy.h"
#include "cases/io/paths.h"

#include <stdlib.h>

char *output_path(const char *folder, tamis_op op, size_t output)
{
    return format_text("%s/%s.npy", folder, tamis_op_output_name(op, output));
}

bool claim_outputs(const char *folder, const Case *c, Failure *failure)
{
    tamis_layout outputs[MAX_CASE_TENSORS] = {{0}};
    if (!case_infer(c, outputs))
        return true;
    bool claimed = true;
    for (size_t i = 0; tamis_op_output_name(c->op, i) && claimed; i++) {
        char *path = output_path(folder, c->op, i);
        claimed = outputs[i].dtype == TAMIS_NONE || claim_output("--out", path, failure);
        free(path);
    }
    return claimed;
}

// What is selected or gathered from padded indices is indices still.
static bool holds_indices(const Case *c, size_t output)
{
    int32_t role = tamis_op_output(c->op, output)->role;
    return role == TAMIS_ROLE_INDICES || (role == TAMIS_ROLE_ELEMENTS && c->inputs[0].is_padded);
}

static bool is_padded(const Case *c, const Outcome *outcome, size_t output)
{
    const tamis_array *array = &outcome->outputs[output];
    int64_t count = holds_indices(c, output) ? element_count(&array->layout) : 0;
    for (int64_t i = 0; i < count; i++) {
        if (nth_number(array, i) == -1)
            return true;
    }
    return false;
}

static bool has_output(const Case *c, const Outcome *outcome, const char *name)
{
    for (size_t i = 0; tamis_op_output_name(c->op, i); i++) {
        if (outcome->outputs[i].data && strcmp(tamis_op_output_name(c->op, i), name) == 0)
            return true;
    }
    return false;
}

// Calls `act` with each file that an earlier run of any operation left, and this one will not
// write.
static bool visit_stale(const char *folder, const Case *c, const Outcome *outcome,
                        bool (*act)(const char *path, Failure *failure), Failure *failure)
{
    bool done = true;
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        for (size_t i = 0; tamis_op_output_name(op, i) && done; i++) {
            char *path = output_path(folder, op, i);
            if (!has_output(c, outcome, tamis_op_output_name(op, i)) && npy_is_output(path) &&
                !is_input(path))
                done = act(path, failure);
            free(path);
        }
    }
    return done;
}

// Whether an earlier run's outputs there share a name with this operation's.
static bool meets_earlier_run(const char *folder, tamis_op op)
{
    bool meets = false;
    for (size_t i = 0; tamis_op_output_name(op, i) && !meets; i++) {
        char *path = output_path(folder, op, i);
        meets = npy_is_output(path);
        free(path);
    }
    return meets;
}

// A lone output has no fellows that could go stale, and is not one itself.
static bool has_several_outputs(const Outcome *outcome)
{
    int count = 0;
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++)
        count += outcome->outputs[i].data != NULL;
    return count > 1;
}

bool save_outputs(const char *folder, FolderKind kind, const Case *c, const Outcome *outcome,
                  Failure *failure)
{
    FileSet files = {0};
    bool clears = kind == FOLDER_OF_CASE || meets_earlier_run(folder, c->op);
    bool is_marked = kind == FOLDER_OF_CASE || has_several_outputs(outcome);
    bool saved = make_folders(folder, failure) &&
                 (!clears || visit_stale(folder, c, outcome, require_writable, failure));
    for (size_t i = 0; i < MAX_CASE_TENSORS && saved; i++) {
        if (!outcome->outputs[i].data)
            continue;
        char *path = output_path(folder, c->op, i);
        const NpyMarks marks = {.is_padded = is_padded(c, outcome, i), .is_output = is_marked};
        saved = npy_add(&files, path, &outcome->outputs[i], marks, failure);
        free(path);
    }
    saved = saved && file_set_commit(&files, failure) &&
            (!clears || visit_stale(folder, c, outcome, remove_file, failure));
    file_set_free(&files);
    return saved;
}

bool save_first_output(const char *path, const Case *c, const Outcome *outcome, Failure *failure)
{
    FileSet files = {0};
    const NpyMarks marks = {.is_padded = is_padded(c, outcome, 0)};
    bool saved = npy_add(&files, path, &outcome->outputs[0], marks, failure) &&
                 file_set_commit(&files, failure);
    file_set_free(&files);
    return saved;
}
