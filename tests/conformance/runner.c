// The checker itself, on a driver with known faults.
#include "tests/support/shell.h"

#include <stdlib.h>

#define CHECK "tamis check cases.json --device opencl:portable "

static void set_up(void)
{
    enter_scratch_folder();
    write_text("cases.json",
               "[{\"name\": \"top\", \"op\": \"topk\", \"attrs\": {\"k\": 2}, \"inputs\": {\"x\": "
               "{\"dtype\": \"f32\", \"shape\": [4], \"data\": [1, 3, 2, 3]}}},"
               " {\"name\": \"next\", \"op\": \"gather\", \"inputs\": {\"x\": {\"dtype\": \"i32\", "
               "\"shape\": [1], \"data\": [7]},"
               "  \"indices\": {\"dtype\": \"i32\", \"shape\": [], \"data\": [0]}}}]");
}

TestSuite(conformance, .init = set_up, .fini = leave_scratch_folder);

Test(conformance, each_fault_is_named_and_the_run_goes_on)
{
    static const char *const rows[][2] = {
        {FAULTY("flip") CHECK, "FAIL top: values[0] is 3.0000002, but should be 3"},
        {FAULTY("overrun") CHECK, "FAIL top: values: there is a write past its end, at element 2"},
        {FAULTY("unwritten") CHECK, "FAIL top: values[0] is unwritten"},
        {FAULTY("input") CHECK, "FAIL top: x: this input was changed"},
        {FAULTY("scratch") CHECK, "a byte before the scratch was overwritten"},
        {FAULTY("crash") CHECK, "FAIL top: crash: signal 6"},
        {FAULTY("lost") CHECK, "a kernel failed"},
        {FAULTY("race") CHECK "--repeat 5", "in run 3 of 5"},
    };
    expect_run(FAULTY("none") CHECK, 0, "2 passed, 0 failed, 0 skipped\n");
    for (int i = 0; i < COUNT_OF(rows); i++) {
        expect_run(rows[i][0], 1, rows[i][1]);
        cr_expect(strstr(output, "1 passed, 1 failed, 0 skipped\n"), "%s", output);
    }
}

// The second case is empty, so that no kernel has to be built within the short timeout.
Test(conformance, a_hang_is_named_and_the_run_goes_on)
{
    expect_run("sed -i 's/\\[\\], \"data\": \\[0\\]/[0], \"data\": []/' cases.json && " FAULTY(
                   "hang") CHECK "--timeout 3",
               1, "FAIL top: hang: no answer in 3 s\n1 passed, 1 failed");
}

Test(conformance, a_failure_shrinks_and_its_c_file_tells_a_wrong_kernel_from_a_right_one)
{
    expect_run(FAULTY("ties") "tamis check --device opencl:portable --family gpu --include "
                              "topk.values.f32.ties.largest "
                              "--reproduce \"it's here\" >log; cat log",
               0, "shrunk to x f32 [1, 2]: indices[0, 0] is 1, but should be 0");
    expect_run(FAULTY("ties") "sh -c \"$(grep 'tamis check' log)\"", 1, "0 passed, 1 failed");
    expect_run("sh -c \"$(grep 'tamis check' log)\"", 0, "1 passed, 0 failed");
    expect_run("cc -std=c11 -Wall -Werror it*/*/*.c -lOpenCL -lm && ./a.out", 0, "passed");
    expect_run("ASAN_OPTIONS=detect_leaks=0 " FAULTY("ties") "./a.out", 1,
               "FAIL: element 0 of indices");
}

Test(conformance, a_crash_shrinks_too)
{
    expect_run(FAULTY("crash") CHECK "--reproduce out", 1, "shrunk to x f32 [1]: crash");
    expect_run(FAULTY("crash") "tamis check --device opencl:portable --include topk.drawn.0.sort "
                               "--reproduce out --json a.json; tamis report a.json --out r.html && "
                               "cat r.html",
               0, " --variant sort</code>");
}

Test(conformance, exports_repeat_every_operation_on_vulkan)
{
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        char *command = format_text("tamis check --device vulkan --include %s.drawn.2 --export v.c "
                                    "&& cc v.c -lvulkan -lm && ./a.out",
                                    tamis_op_name(op));
        expect_run(command, 0, "passed");
        free(command);
    }
    // The kernel is made to take its elements for bytes.
    expect_run("tamis check cases.json --include top --device vulkan --export v.c && "
               "sed -i '/const Kernel kernel0/s/{4,/{1,/' v.c && cc v.c -lvulkan -lm && ./a.out",
               1, "FAIL: element 0 of values");
    expect_run("tamis check cases.json --device vulkan --export v.c", 2, "needs one case");
}

Test(conformance, nothing_checked_is_never_a_success)
{
    const char *no_drivers = "export OCL_ICD_VENDORS=/nonexistent VK_ICD_FILENAMES=/nonexistent; ";
    static const char *const rows[][2] = {
        {"tamis check --quick", "auto finds no GPU and no OpenCL driver"},
        {"tamis check --device all", "no driver offers a device"},
        {"tamis check --device vulkan", "FAIL device.open: "},
        {"tamis check --device host --include 'none.*'", "no case is selected"},
        {"tamis check --list --exclude '*'", "no case is selected"},
        {"tamis check cases.json --device host --variant sort", "0 passed, 0 failed, 2 skipped"},
    };
    for (int i = 0; i < COUNT_OF(rows); i++) {
        char *command = format_text("%s%s", no_drivers, rows[i][0]);
        expect_run(command, 1, rows[i][1]);
        free(command);
    }
}

Test(conformance, names_are_unique_and_shards_share_them_out)
{
    expect_run("tamis check --list >all && test $(sort -u all | wc -l) = $(wc -l <all) && test "
               "$(wc -l <all) -ge 5000",
               0, "");
    expect_run("for i in 1 2 3; do tamis check --list --shard $i/3; done | sort >shards && sort "
               "all | cmp - shards",
               0, "");
    expect_run("tamis check --list --include 'nms.chain.n33.*' --include '*.drawn.7' --exclude "
               "'*pool*,*g.*,gather*' | tr '\\n' ' '",
               0, "topk.drawn.7 nms.drawn.7 multiclass_nms.drawn.7 local_peaks.drawn.7 ");
    expect_run("tamis check --shard 0/3", 2, "I from 1 to N");
    expect_run("tamis check --variant srot", 2, "no operation has the variant");
    expect_run("tamis check --repeat 0", 2, "--repeat is \"0\"");
    expect_run("tamis check --device host --soak 1 --include 'gather.drawn.?' | grep -E "
               "'^[0-9]{3,} passed, 0 failed'",
               0, "");
}

Test(conformance, a_baseline_excuses_only_what_it_names)
{
    expect_run(FAULTY("flip") CHECK "--write-baseline known; cat known", 0, "top,Fail\n");
    expect_run(FAULTY("flip") CHECK "--baseline known", 0, "1 passed, 0 failed, 1 skipped");
    expect_run(FAULTY("crash") CHECK "--baseline known", 1, "FAIL top: crash");
    expect_run(CHECK "--baseline known", 1, "FAIL top: it passes, but the baseline");
    write_text("known", "\xef\xbb\xbf# a note\r\n top \r\n");
    expect_run(FAULTY("flip") CHECK "--baseline known", 0, "KNOWN top");
    write_text("known", "top, Fail # a note\n");
    expect_run(FAULTY("flip") CHECK "--baseline known", 0, "KNOWN top");
    write_text("known", "top,Maybe\n");
    expect_run(CHECK "--baseline known", 1, "known:1: the status is \"Maybe\"");
}

Test(conformance, reports_keep_a_device_name_as_text)
{
    setenv("TAMIS_FAULT_NAME", "<script>\"A&B\"\xff</script>", 1);
    expect_run(
        FAULTY("crash") CHECK "--json a.json --junit a.xml; cat a.xml", 0,
        "name=\"&#60;script&#62;&#34;A&#38;B&#34;?&#60;/script&#62;\" tests=\"2\" failures=\"1\"");
    expect_run("tamis check cases.json --device all --json b.json", 0, "device vulkan:");
    expect_run("tamis report a.json b.json --out r.html && ! grep '<script' r.html && cat r.html",
               0, "crash</span> top</summary>");
    cr_expect(strstr(output, "&#60;script&#62;") && strstr(output, "long_loops"));
    expect_run("tamis report cases.json --out r.html", 1, "is not a report");
    expect_run("sed 's/\"version\": 1/\"version\": 99/' a.json >c.json && tamis report c.json "
               "--out r.html",
               1, "has version 99");
}

// The file is in version 1. It must open in every later release.
Test(conformance, a_stored_report_opens)
{
    write_text("old.json", "{\"format\": \"tamis-report\", \"version\": 1, \"runs\": [{\"tamis\": "
                           "\"0.1.0\", \"device\": {\"id\": \"vulkan:0\", "
                           "\"name\": \"Old GPU\"}, \"seed\": \"0\", \"results\": [{\"name\": "
                           "\"nms.drawn.1\", \"status\": \"hang\"}]}]}");
    expect_run("tamis report old.json --out r.html && cat r.html", 0, "hang</span> nms.drawn.1");
    cr_expect(strstr(output, "cut short"));
}

Test(conformance, a_link_is_written_through)
{
    expect_run("ln -s real.xml link.xml && tamis check cases.json --device host --junit link.xml "
               "&& test -L link.xml && cat real.xml",
               0, "tests=\"2\"");
}

Test(conformance, a_report_is_whole_even_if_the_check_is_killed)
{
    expect_run("tamis check --device host --soak 100 --json a.json & until grep -qs status a.json; "
               "do sleep 0.1; done; kill $!; wait; "
               "tamis report a.json --out r.html && grep 'cut short' r.html",
               0, "");
}

Test(conformance, the_loop_probe_finds_the_cap_of_llvmpipe)
{
    expect_run("tamis check cases.json --probes --device vulkan:llvmpipe", 0,
               "ends silently after 65535");
    cr_expect(strstr(output, "round to nearest") && strstr(output, "16 of 16 groups") &&
                  strstr(output, " live"),
              "%s", output);
    expect_run(CHECK "--probes", 0, "makes all 1048576");
}

Test(conformance, a_check_runs_with_standard_streams_closed)
{
    expect_run("tamis check --device host --include max_pool.drawn.0 <&- 2>&-", 0, "1 passed");
    expect_run("tamis check --device host --include max_pool.drawn.0 >&-", 1,
               "cannot write the output");
}
