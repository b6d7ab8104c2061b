// Times from tamis bench, through a report, to the page.
#include "tests/support/shell.h"

#include <stdlib.h>

TestSuite(timings, .init = enter_scratch_folder, .fini = leave_scratch_folder);

#define CASE                                                         \
    "{\"name\": \"best\", \"op\": \"topk\", \"attrs\": {\"k\": 1}, " \
    "\"inputs\": {\"x\": {\"dtype\": \"f32\", \"shape\": [2], \"data\": [1, 2]}}}"

TEST_ON_EACH_DRIVER(timings, the_device_is_timed_within_the_wall_time)
{
    write_text("case.json", CASE);
    setenv("DEVICE", selector_for(where), 1);
    expect_run("tamis bench case.json --device $DEVICE --seconds 0.02 --device-time "
               "--report times.json",
               0, "device ms");
    json_t *report = json_load_file("times.json", 0, NULL);
    double wall_ms = 0, device_ms = 0;
    cr_expect_eq(json_unpack(report, "{s[{sf, sf}]}", "timings", "wall_ms", &wall_ms, "device_ms",
                             &device_ms),
                 0);
    cr_expect(device_ms > 0 && device_ms <= wall_ms, "%g of %g ms", device_ms, wall_ms);
    json_decref(report);
}

Test(timings, one_page_and_one_file_hold_checks_times_and_notes)
{
    write_text("case.json", CASE);
    write_text("notes", "a <b> note\n");
    write_text(
        "times.json",
        "{\"format\": \"tamis-report\", \"version\": 1, \"runs\": [], \"timings\": ["
        "{\"name\": \"w\", \"runner\": \"ours\", \"wall_ms\": 2, \"device_ms\": 1.5},"
        "{\"name\": \"w\", \"runner\": \"slow\", \"wall_ms\": 9, \"is_peer\": true},"
        "{\"name\": \"w\", \"runner\": \"fast\", \"wall_ms\": 5, \"is_peer\": true},"
        "{\"name\": \"w\", \"runner\": \"<wrong>\", \"message\": \"no\", \"is_peer\": true}]}");
    expect_run("tamis check case.json --device host --json run.json && "
               "tamis report run.json times.json --notes notes --out first.html --json all.json && "
               "tamis report all.json --out page.html && cat page.html",
               0, "<td>2 (1.5) <b>2.50x</b>");
    cr_expect(strstr(output, "a &#60;b&#62; note") && strstr(output, "&#60;wrong&#62;") &&
              strstr(output, "<td class=failed>no") && strstr(output, "<td class=passed>1 passed"));
}

Test(timings, no_report_replaces_a_case_file)
{
    write_text("case.json", CASE);
    write_text("notes", "a note\n");
    expect_run("tamis bench --device host --report case.json", 1, "which is a case file");
    expect_run("tamis report --notes notes --out page.html --json case.json", 1,
               "which is a case file");
    expect_run("tamis report --notes notes --out notes", 1, "would replace the input");
}
