#include "cli/commands.h"

#include "cases/case_list.h"
#include "cases/io/files.h"
#include "conformance/tuning/tuner.h"
#include "conformance/suite/typical.h"
#include "conformance/tuning/tuning_file.h"

#include <limits.h>
#include <stdlib.h>

static bool save_rules(const Tuner *tuner, const char *out, Failure *failure)
{
    if (tuner->has_failed && (has_contents(out) || json_object_size(tuner->rules) == 0))
        return REJECT(failure, "%s is left as it was, since a case failed", out);
    if (!tuning_file_update(out, tamis_device_get_info(tuner->target.device), tuner->rules,
                            failure))
        return false;
    print_line(stdout, "saved to %s", out);
    return true;
}

int tune_command(int argc, char **argv)
{
    const char *out = NULL;
    const Usage usage = {
        "tune",
        "[CASES.json...]",
        0,
        INT_MAX,
        "Times every variant and group size that fits each case, checks it against the host\n"
        "reference, and writes those that beat the default to a file for --tuning or tuning_file.\n"
        "With no case file, it takes shapes from common networks. It exits 1 if any was wrong.",
        "--device vulkan --out my-gpu.tuning",
        {{"out", "FILE", "the tuning file to write, or to update", &out, 'o'}},
        .takes_device = true,
    };
    const Arguments arguments = parse_arguments(&usage, argc, argv);
    if (!out || !out[0])
        usage_error("tune", "it needs --out");
    CaseList list = open_cases(&arguments);
    Tuner tuner = {.target = open_target(&arguments), .rules = json_object()};
    const tamis_device_info *info = tamis_device_get_info(tuner.target.device);
    if (info->type == TAMIS_DEVICE_HOST)
        usage_error("tune", "the host device has nothing to tune");
    Failure failure;
    if (!reserve_file("--out", out, &failure) || !require_tuning_file(out, &failure))
        exit(report(&failure));
    print_line(stdout, "device %s: %s (%s)", info->id, info->name, info->driver);

    Case c;
    for (int i = 0; arguments.operand_count ? case_list_next(&list, &c) : typical_case(i, &c);
         i++) {
        tune_case(&tuner, &c);
        case_free(&c);
    }
    int status = tuner.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
    if (!save_rules(&tuner, out, &failure))
        status = report(&failure);
    json_decref(tuner.rules);
    target_close(&tuner.target);
    case_list_close(&list);
    return status;
}
