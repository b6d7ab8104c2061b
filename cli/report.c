#include "cli/commands.h"

#include "cases/io/files.h"
#include "cases/io/paths.h"
#include "cases/io/text_files.h"
#include "conformance/report/report.h"

#include <limits.h>
#include <stdlib.h>

static bool add_note(void *notes, char *line, Failure *failure)
{
    (void)failure;
    json_array_append_new(notes, text_as_json(line));
    return true;
}

static bool holds_anything(const json_t *whole)
{
    return json_array_size(json_object_get(whole, "runs")) > 0 ||
           json_array_size(json_object_get(whole, "timings")) > 0 ||
           json_array_size(json_object_get(whole, "notes")) > 0;
}

int report_command(int argc, char **argv)
{
    const char *out = NULL, *json = NULL, *notes = NULL;
    const Usage usage = {
        "report",
        "RUN.json...",
        0,
        INT_MAX,
        "Merges reports of tamis check --json and tamis bench --report, from any machines, into\n"
        "one HTML page. The shards of a check share a column. Two checks of one device get a\n"
        "list of what changed.",
        "intel.json mali.json --out report.html",
        {{"out", "FILE", "the page to write", &out, 'o'},
         {"json", "FILE", "write them as one report too", &json},
         {"notes", "FILE", "lines of text to put at the top", &notes}},
    };
    const Arguments arguments = parse_arguments(&usage, argc, argv);
    if (arguments.operand_count == 0 && !notes)
        usage_error("report", "it needs %s", usage.operands);
    if (!out || !out[0])
        usage_error("report", "it needs --out");
    json_t *whole = report_create();
    Failure failure;
    protect_input(notes);
    bool done = !notes || read_lines(notes, add_note, json_object_get(whole, "notes"), &failure);
    for (int i = 0; i < arguments.operand_count && done; i++) {
        protect_input(arguments.operands[i]);
        done = report_read(arguments.operands[i], whole, &failure);
    }
    done = done && (holds_anything(whole) || REJECT(&failure, "the reports hold no run")) &&
           reserve_file("--out", out, &failure) && reserve_report("--json", json, &failure) &&
           write_printed(out, print_html, whole, &failure) &&
           (!json || write_printed(json, print_report, whole, &failure));
    if (done)
        print_line(stdout, "saved to %s", out);
    json_decref(whole);
    return done ? EXIT_SUCCESS : report(&failure);
}
