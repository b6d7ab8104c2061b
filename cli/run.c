#include "cli/commands.h"

#include "cli/case_list.h"
#include "cli/cases/files.h"

#include <limits.h>
#include <stdlib.h>

// What an earlier run left would pass for this one's result.
static void remove_results(const char *folder, tamis_op op)
{
    for (size_t i = 0; i == 0 || tamis_op_output_name(op, i - 1); i++) {
        char *path = i == 0 ? format_text("%s/error.txt", folder)
                            : format_text("%s/%s.npy", folder, tamis_op_output_name(op, i - 1));
        remove(path);
        free(path);
    }
}

static bool save_error(const char *folder, const Failure *error, Failure *failure)
{
    char *path = format_text("%s/error.txt", folder);
    char *text = format_text("%s: %s\n", tamis_status_name(error->status), error->text);
    bool saved =
        make_folders(folder, failure) && write_whole_file(path, text, strlen(text), "", 0, failure);
    free(text);
    free(path);
    return saved;
}

// `taken` holds the names that have been written.
static bool run_case(const Target *target, const Case *c, const char *out, json_t *taken,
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
    remove_results(folder, c->op);
    *failure = outcome.failure;
    bool done = failure->status == TAMIS_OK && save_outputs(folder, c->op, &outcome, failure);
    if (!done) {
        const Failure error = *failure;
        remove_results(folder, c->op);
        save_error(folder, &error, failure);
    }
    free(folder);
    outcome_free(&outcome);
    return done;
}

int run_command(int argc, char **argv)
{
    const char *out = NULL;
    const Usage usage = {
        "run",
        "CASES.json... --out DIR",
        1,
        INT_MAX,
        "Runs each case and writes DIR/NAME/OUTPUT.npy, or DIR/NAME/error.txt if it fails.\n"
        "It goes on after a failed case, and then exits 1.",
        "cases.json --out results --device vulkan",
        {{"out", "DIR", "the folder to write to", &out, 'o'}},
        .takes_device = true,
    };
    const Arguments arguments = parse_arguments(&usage, argc, argv);
    if (!out || !out[0])
        usage_error("run", "it needs --out DIR");
    CaseList list = case_list_open(&arguments);
    Target target = open_target(&arguments);
    Failure failure;
    int status = make_folders(out, &failure) ? EXIT_SUCCESS : report(&failure);

    json_t *taken = json_object();
    size_t written = 0, failed = 0;
    for (Case c; status == EXIT_SUCCESS && case_list_next(&list, &c); case_free(&c)) {
        if (run_case(&target, &c, out, taken, &failure)) {
            written++;
        } else {
            failed++;
            case_list_print(&list, &c, stderr, "tamis:", failure.text);
        }
    }
    if (status == EXIT_SUCCESS)
        printf("%zu written to %s, %zu failed\n", written, out, failed);
    json_decref(taken);
    target_close(&target);
    case_list_close(&list);
    return failed > 0 ? EXIT_FAILURE : status;
}
