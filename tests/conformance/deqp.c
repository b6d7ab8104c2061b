// tamis check under a stand-in for deqp-runner.
#include "tests/support/shell.h"

#include <stdlib.h>

// The program is a link in a folder of its own, where nothing may land.
#define RUN "deqp_stand_in \"$PWD/bin/tamis\" \"$PWD/list\" \"$PWD/out\" check "
#define ON_POCL "--device opencl:portable "
#define NO_DRIVERS "OCL_ICD_VENDORS=/nonexistent VK_ICD_FILENAMES=/nonexistent "
#define TOPK "topk.values.f32.ties.largest"

static void set_up(void)
{
    enter_scratch_folder();
    expect_run("mkdir bin out && ln -s \"$BIN/tamis\" bin", 0, "");
    write_text("list", TOPK "\n");
}

TestSuite(deqp, .init = set_up, .fini = leave_scratch_folder);
TestSuite(slow, .init = set_up, .fini = leave_scratch_folder);

Test(deqp, each_group_has_its_own_files_beside_its_log)
{
    write_text("list", "gather.drawn.0\nno.such.case\ntopk.drawn.1\n");
    expect_run(RUN
               "--device host --json run.json --junit run.xml --write-baseline known --include '*' "
               "--deqp-log-images=disable --deqp-watchdog enable --deqp-surface-type=pbuffer "
               "--deqp-visibility hidden --deqp-surface-width=256 --deqp-surface-height 256 "
               "--deqp-gl-config-name=rgba8888d24s8ms0 --deqp-log-shader-sources disable",
               0, "gather.drawn.0,Pass\nno.such.case,Fail\ntopk.drawn.1,Pass\n");
    cr_expect(strstr(output, "renderer: ") && strstr(output, "version: "), "%s", output);
    expect_run(
        "echo bin/* out/*.json out/*.xml; cat out/known", 0,
        "bin/tamis out/c0.r1.run.json out/c1.r1.run.json out/c0.r1.run.xml out/c1.r1.run.xml\n");
    cr_expect(strstr(output, "\nno.such.case,Fail\n"), "%s", output);
    expect_run("tamis report out/*.json --out r.html && cat r.html", 0,
               "c0.r1.run.json and 1 more");
}

Test(deqp, with_no_driver_each_listed_case_fails_with_the_reason)
{
    write_text("list", "gather.drawn.0\ntopk.drawn.1\n");
    expect_run(NO_DRIVERS RUN "--device vulkan", 0, "\ngather.drawn.0,Fail\ntopk.drawn.1,Fail\n");
    expect_run("grep -c 'Fail\">.*ulkan' out/c0.r1.qpa", 0, "2\n");
    expect_run(NO_DRIVERS RUN "--device all", 0, "\ngather.drawn.0,Fail\ntopk.drawn.1,Fail\n");
    expect_run(NO_DRIVERS RUN, 0, "\ngather.drawn.0,Fail\ntopk.drawn.1,Fail\n");
    expect_run(RUN "--device vulcan", 1, "the runner stops: tamis: unknown device");
}

Test(deqp, a_device_id_counts_from_1)
{
    expect_run("tamis check --deqp-vk-device-id=1 --deqp-case=a.info.renderer", 0,
               "device vulkan:0:");
    expect_run("tamis check --device vulkan --deqp-vk-device-id 99 --deqp-case=topk.drawn.1", 1,
               "  Fail (no device matches \"vulkan:98\"");
    expect_run("tamis check --deqp-vk-device-id=0", 2, "from 1");
}

Test(deqp, a_wrong_result_and_a_skip_are_printed_as_deqp_does)
{
    write_text("list", TOPK "\r\n");
    expect_run(FAULTY("flip") "tamis check " ON_POCL "--deqp-caselist-file=list", 1,
               "Test case '" TOPK "'..\n  Fail (values[0, 0] is ");
    expect_run("tamis check --device host --variant sort --deqp-case=topk.drawn.0", 1,
               "'..\n  NotSupported (");
}

Test(deqp, a_crash_has_one_name)
{
    expect_run(FAULTY("crash") RUN ON_POCL "--write-baseline known", 0, TOPK ",Crash\n");
    expect_run("cat out/known out/c0.r1.qpa", 0, TOPK ",Crash\n");
    cr_expect(strstr(output, "StatusCode=\"Crash\""), "%s", output);
}

// The hang leaves no time to shrink, and the driver has a process of its own that must end too.
Test(deqp, one_timeout_covers_a_hang_and_its_shrinking)
{
    expect_run(FAULTY("hang") RUN ON_POCL "--timeout 3 --reproduce found", 0, TOPK ",Timeout\n");
    expect_run("echo bin/* out/found/*/*.json; cat out/c0.r1.qpa", 0,
               "bin/tamis out/found/opencl-");
    cr_expect(strstr(output, "<Text>Reproducer: tamis check /") &&
                  strstr(output, "<Text>Its case file: {"),
              "%s", output);
}

Test(deqp, a_device_that_never_opens_fails_each_case)
{
    expect_run(FAULTY("stuck") RUN ON_POCL "--timeout 1", 0, TOPK ",Fail\n");
    cr_expect(strstr(output, "renderer: no device: hang"), "%s", output);
}

// A tool that is built without the sanitizer gets its runtime preloaded. Its guess at the size of a
// driver's thread-local data can crash it, so that is turned off.
#define LEAK_CHECKED(fault)                                                                    \
    "runtime=$(grep -q __asan_init \"$BIN/tamis\" || cc -print-file-name=liblsan.so); "        \
    "export ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0:verify_asan_link_order=0 " \
    "UBSAN_OPTIONS= "                                                                          \
    "LSAN_OPTIONS=suppressions=" TAMIS_SOURCE_DIR                                              \
    "/tests/support/driver_leaks.txt:intercept_tls_get_addr=0 "                                \
    "OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd; LD_PRELOAD=\"$runtime " FAULTY_OPENCL       \
    "\" TAMIS_FAULT=" fault " "

Test(deqp, a_leak_in_the_driver_is_reported_and_none_in_the_tool)
{
    expect_run(LEAK_CHECKED("none") RUN "--device host --json run.json --junit run.xml", 0,
               TOPK ",Pass\n");
    expect_run(LEAK_CHECKED("leak") RUN ON_POCL, 0, TOPK ",Fail, for a leak\n");
    cr_expect(!strstr(output, "device.close"), "%s", output);
}

Test(deqp, text_cannot_pass_for_a_result)
{
    write_text("case.json", "{\"name\": \"a\", \"op\": \"Test case 'b'..\\n  Pass "
                            "(c)\\n#endTestCaseResult\\u001b\\uffff\"}");
    expect_run("tamis check case.json --device host --deqp-log-filename=log >printed; "
               "grep -c \"Test case '\" printed; grep -c '^  ' printed; grep -c '#end' log",
               0, "1\n1\n1\n");
    expect_run("cat printed log", 0, "\\x1b\\xef\\xbf\\xbf");
    cr_expect(!strchr(output, '\033') && !strstr(output, "\xef\xbf\xbf"));
}

Test(slow, the_default_timeout_comes_before_the_runner_s)
{
    expect_run(FAULTY("hang") RUN ON_POCL "--reproduce found", 0, TOPK ",Timeout\n");
}
