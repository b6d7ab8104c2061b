// What tamis check, report and tune write, and what they leave alone.
#include "tests/support/shell.h"

#include "cases/case_file.h"
#include "cases/io/text_files.h"
#include "conformance/report/growing_file.h"

#include <stdlib.h>

#define CHECK "tamis check cases.json --device host "
#define TOP1(name, index)                                                                          \
    "{\"name\": \"" name                                                                           \
    "\", \"op\": \"topk\", \"attrs\": {\"k\": 1}, \"inputs\": {\"x\": {\"dtype\": "                \
    "\"f32\", \"shape\": [2], \"data\": [1, 3]}}, \"expect\": {\"indices\": {\"dtype\": \"i32\", " \
    "\"shape\": [1], \"data\": [" index "]}}}"

// The reference would need hours for it.
static const char endless[] =
    "{\"name\": \"endless\", \"op\": \"max_pool\", \"attrs\": {\"kernel\": [1000, 1000]}, "
    "\"inputs\": "
    "{\"x\": {\"dtype\": \"u8\", \"shape\": [1], \"data\": [1], \"view\": {\"shape\": [1, 1, 2000, "
    "2000], \"strides\": [0, 0, 0, 0]}}}}";

static void set_up(void)
{
    enter_scratch_folder();
    write_text("cases.json", "[" TOP1("good", "1") ", " TOP1("bad", "0") "]");
    write_text("old", "precious\n");
}

TestSuite(check_files, .init = set_up, .fini = leave_scratch_folder);

// The command must fail with these words, and change no file.
static void expect_harmless(const char *command, const char *words)
{
    char *line = format_text("list() { find . -type f -exec cksum {} + | sort; }; before=$(list); "
                             "! %s && test \"$(list)\" = \"$before\"",
                             command);
    expect_run(line, 0, words);
    free(line);
}

Test(check_files, no_input_is_replaced)
{
    expect_run("ln cases.json hard && ln -s cases.json soft && echo topk.drawn.0 >list && "
               "echo 'tamis tuning 1' >tuning && " CHECK "--include good --json run.json && "
               "mkdir -p found/host && cp cases.json found/host/bad.json",
               0, "");
    static const char *const commands[] = {
        CHECK "--json cases.json",
        CHECK "--junit hard",
        CHECK "--write-baseline soft",
        CHECK "--deqp-log-filename ./cases.json",
        CHECK "--include good --export cases.json",
        CHECK "--baseline old --json old",
        CHECK "--tuning tuning --junit tuning",
        "tamis check found/host/bad.json --device host --reproduce found --json new.json",
        "tamis check --device host --deqp-caselist-file list --deqp-log-filename list",
        "tamis report run.json --out run.json",
        "tamis tune cases.json --device vulkan --out soft",
    };
    for (int i = 0; i < COUNT_OF(commands); i++)
        expect_harmless(commands[i], "that would replace the input");
}

Test(check_files, a_slip_destroys_nothing)
{
    static const char *const rows[][2] = {
        {"tamis check --device vulcan --json old --junit new", "unknown device"},
        {"tamis check --device vulkan:absent --json old", "no device matches"},
        {"tamis check --device vulkan:absent --junit old --write-baseline new",
         "no device matches"},
        {CHECK "--include none --json old --junit new", "no case is selected"},
        {CHECK "--json old --junit absent/new", "cannot write absent/new"},
        {CHECK "--json old --baseline absent", "cannot read absent"},
        {CHECK "--json old --junit ./old", "are the same file"},
        {CHECK "--json new --junit new", "are the same file"},
        {CHECK "--baseline old --write-baseline old --junit old", "are the same file"},
        {"tamis check --device host --include topk.drawn.0 --write-baseline cases.json",
         "the status is"},
        {"tamis tune cases.json --device vulkan --out old", "must start with"},
    };
    for (int i = 0; i < COUNT_OF(rows); i++)
        expect_harmless(rows[i][0], rows[i][1]);
    expect_run("chmod 444 old", 0, "");
    expect_harmless(CHECK "--json old", "it is read-only");
}

Test(check_files, a_baseline_keeps_what_was_not_run)
{
    write_text("known", "# why\nother,Crash # a note\ngood\n\nbad,Timeout # flaky\n");
    expect_run(CHECK "--include bad --write-baseline known; cat known", 0,
               "# why\nother,Crash # a note\ngood\n\nbad,Fail # flaky\n");
    expect_run(CHECK "--variant sort --write-baseline known; cat known", 0, "good\n\nbad,Fail");
    expect_run(CHECK "--baseline known --write-baseline known; cat known", 0,
               "# why\nother,Crash # a note\n\nbad,Fail # flaky\n");
    expect_run(
        "for i in $(seq 12); do echo no.$i >list$i; tamis check --device host --write-baseline "
        "known --deqp-caselist-file list$i >/dev/null & done; wait; grep -c '^no' known",
        0, "12\n");
}

Test(check_files, any_name_survives_a_baseline)
{
    write_text("a, b #c\n%41.json", "[7, " TOP1("good", "1") "]");
    expect_run("tamis check a,* --device host --write-baseline known; tamis check a,* --device "
               "host --baseline known",
               0, "1 passed, 0 failed, 1 skipped");
}

Test(check_files, a_tuning_file_keeps_other_devices)
{
    write_text("cases.json", TOP1("good", "1"));
    write_text("t", "tamis tuning 1\n# mine\ndevice vulkan Another GPU\ntopk/* sort 64\n");
    expect_run("tamis tune cases.json --device vulkan --out t && grep -c '^device' t && cat t", 0,
               "2\ntamis tuning 1\n# mine\ndevice vulkan Another GPU\ntopk/* sort 64\n");
    write_text("cases.json", "{\"name\": \"a\", \"op\": \"sort\"}");
    expect_harmless("tamis tune cases.json --device vulkan --out t", "t is left as it was");
}

Test(check_files, tuning_a_class_again_replaces_only_its_rule)
{
    write_text("cases.json", TOP1("good", "1"));
    const tamis_device_desc desc = TAMIS_DESC(tamis_device_desc, .selector = "vulkan");
    Target target;
    CaseFile file;
    Failure failure;
    cr_assert(target_open(&target, &desc, &failure) &&
              case_file_open(&file, "cases.json", &failure));
    Case c;
    case_file_read(&file, 0, &c);
    Timing timing;
    cr_assert(measure_first(&target, &c, &timing, &failure));
    char *text = format_text(
        "tamis tuning 1\ngeneric\n%s shared 32\ndevice vulkan %s\n%s stale 32\nmax_pool/* * 64\n",
        timing.shape_class.text, tamis_device_get_info(target.device)->name,
        timing.shape_class.text);
    write_text("t", text);
    expect_run("tamis tune cases.json --device vulkan --out t && ! grep stale t && cat t", 0,
               " shared 32\n");
    cr_expect(strstr(output, "\nmax_pool/* * 64\n"), "%s", output);
    free(text);
    case_free(&c);
    case_file_close(&file);
    target_close(&target);
}

Test(check_files, a_file_that_cannot_be_written_fails_the_command)
{
    expect_run(CHECK "--include good --junit /dev/full", 1, "cannot write /dev/full");
    expect_run(CHECK "--include good --json /dev/full", 1, "cannot write /dev/full");
    expect_run(CHECK "--include good --deqp-log-filename /dev/full", 1, "cannot write /dev/full");
    expect_run("tamis check cases.json --include good --device vulkan --cache old/a", 1,
               "could not be written");
    expect_run("tamis run cases.json --out out --device vulkan --cache old/a", 1,
               "could not be written");
}

Test(check_files, a_case_file_is_not_taken_for_a_report)
{
    expect_harmless("tamis check --device host --json cases.json", "which is a case file");
    expect_harmless("tamis check --device host --junit cases.json", "which is a case file");
}

Test(check_files, a_private_report_stays_private)
{
    expect_run("chmod 600 old; " CHECK "--json old; stat -c %a old; ls -A", 0,
               "600\ncases.json\nold\n");
}

Test(check_files, a_reproducer_s_command_works_with_any_folder)
{
    expect_run(
        FAULTY(
            "flip") "tamis check --device opencl:portable --include topk.values.f32.ties.largest "
                    "--reproduce \"$(printf 'a\\nb\\377')\" >log; ls a*/*/*.c && sh -c \"$(grep "
                    "'tamis check' log)\"",
        0, "1 passed, 0 failed");
}

// cat ends only when every process that holds the pipe has gone.
#define KILLED(command, ready)     \
    "{ " command " & until " ready \
    " || ! kill -0 $!; do sleep 0.02; done; sleep 0.1; kill -9 $!; } | timeout 20 cat"

Test(check_files, a_killed_check_leaves_its_results_and_no_process)
{
    write_text("endless.json", endless);
    expect_run(KILLED(CHECK "endless.json --json r.json", "grep -qs '\"bad\"' r.json"), 0, "");
    expect_run("tamis report r.json --out r.html && ls -A && cat r.html", 0, "1 passed, <a");
    cr_expect(strstr(output, "cut short") && !strstr(output, ".tamis."), "%s", output);
    expect_run(
        KILLED(
            FAULTY(
                "hang") "TAMIS_FAULT_SIGN=hanging tamis check cases.json --device opencl:portable",
            "test -e hanging"),
        0, "");
}

Test(check_files, the_reference_and_making_a_case_have_a_clock)
{
    write_text("endless.json", endless);
    expect_run("timeout 30 tamis check endless.json --device vulkan --export e.c --timeout 2", 1,
               "hang: no answer in 2 s");
    write_text("pipe.json",
               "{\"name\": \"a\", \"op\": \"gather\", \"inputs\": {\"x\": {\"file\": \"pipe\"}}}");
    expect_run(
        "mkfifo pipe; timeout 30 tamis check pipe.json --device host --timeout 1 --reproduce found",
        1, "hang: no answer in 1 s, from making the case");
}

// A write that a kill could cut is one that changes two pages in place.
Test(check_files, a_growing_file_is_whole_at_every_moment_and_seldom_replaced)
{
    enum { PAGE = 4096, ENTRIES = 300, MOST_BYTES = 1 << 19 };
    static char before[MOST_BYTES], after[MOST_BYTES];
    GrowingFile file = {.path = "grown"};
    growing_file_stage(&file, 0, "[0");
    growing_file_publish(&file, "]");
    Failure failure;
    int replacements = 0;
    for (int i = 0; i < ENTRIES; i++) {
        char *entry = format_text(",\"%*s\"", i == 100 ? 2 * PAGE : i, "");
        FILE *old = fopen("grown", "r");
        size_t size = fread(before, 1, sizeof before, old);
        growing_file_append(&file, entry, "]");
        rewind(old);
        cr_assert_eq(fread(after, 1, sizeof after, old), size);
        int pages = 0;
        for (size_t at = 0; at < size; at += PAGE)
            pages += memcmp(before + at, after + at, PAGE) != 0;
        cr_assert_leq(pages, 1);
        replacements += pages == 0;
        json_t *whole = read_json("grown", &failure);
        cr_assert_eq(json_array_size(whole), (size_t)i + 2);
        json_decref(whole);
        fclose(old);
        free(entry);
    }
    cr_expect_leq(replacements, 6);
    cr_expect(growing_file_close(&file, "]", &failure));
}

Test(check_files, two_runs_get_two_columns_and_their_changes)
{
    expect_run(CHECK "--shard 1/2 --json a1.json; " CHECK "--shard 2/2 --json a2.json", 1, "");
    write_text("cases.json", "[" TOP1("good", "1") ", " TOP1("bad", "1") "]");
    expect_run(CHECK "--json b.json; " CHECK "--json c.json --label '<fixed>'; "
                     "tamis report a1.json a2.json b.json c.json --out r.html && cat r.html",
               0, "What changed from a1.json and 1 more to b.json");
    cr_expect(strstr(output, "<td>bad<td class=failed>fail<td class=passed>pass") &&
                  !strstr(output, "<td>good") && strstr(output, "from b.json to &#60;fixed&#62;"),
              "%s", output);
}
