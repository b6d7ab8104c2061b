#include "cli/commands.h"

#include "cases/folders.h"
#include "cases/io/files.h"

#include <limits.h>
#include <stdlib.h>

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
    CaseList list = open_cases(&arguments);
    Target target = open_target(&arguments);
    Failure failure;
    int status = claim_cases(&list, out, &failure) && make_folders(out, &failure)
                     ? EXIT_SUCCESS
                     : report(&failure);

    json_t *taken = json_object();
    size_t written = 0, failed = 0;
    for (Case c; status == EXIT_SUCCESS && case_list_next(&list, &c); case_free(&c)) {
        if (run_into_folder(&target, &c, out, taken, &failure)) {
            written++;
        } else {
            failed++;
            case_list_print(&list, &c, stderr, "tamis:", failure.text);
        }
    }
    if (status == EXIT_SUCCESS)
        print_line(stdout, "%zu written to %s, %zu failed", written, out, failed);
    json_decref(taken);
    target_close(&target);
    case_list_close(&list);
    return failed > 0 ? EXIT_FAILURE : status;
}
