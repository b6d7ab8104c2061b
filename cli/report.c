#include "cli/commands.h"

#include "cli/cases/paths.h"
#include "cli/conformance/report.h"

#include <limits.h>
#include <stdlib.h>

int report_command(int argc, char **argv)
{
    const char *out = NULL;
    const Usage usage = {
        "report",
        "RUN.json...",
        1,
        INT_MAX,
        "Merges reports of tamis check --json, from any machines, into one HTML page. The\n"
        "shards of a check share a column. Two checks of one device get a list of what changed.",
        "intel.json mali.json --out report.html",
        {{"out", "FILE", "the page to write", &out, 'o'}},
    };
    const Arguments arguments = parse_arguments(&usage, argc, argv);
    if (!out || !out[0])
        usage_error("report", "it needs --out");
    json_t *runs = json_array();
    Failure failure;
    bool done = true;
    for (int i = 0; i < arguments.operand_count && done; i++) {
        protect_input(arguments.operands[i]);
        done = report_read(arguments.operands[i], runs, &failure);
    }
    done = done && (json_array_size(runs) > 0 || REJECT(&failure, "the reports hold no run")) &&
           write_printed(out, print_html, runs, &failure);
    if (done)
        print_line(stdout, "saved to %s", out);
    json_decref(runs);
    return done ? EXIT_SUCCESS : report(&failure);
}
