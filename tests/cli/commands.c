// The tool and the examples, run as a user runs them.
#include "tests/support/shell.h"

#include "cases/npy.h"

#include <stdlib.h>
#include <unistd.h>

TestSuite(commands, .init = enter_scratch_folder, .fini = leave_scratch_folder);

// JSON, with ' for ".
static void write_json(const char *path, const char *text)
{
    char *json = format_text("%s", text);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    write_text(path, json);
    free(json);
}

static void save(const char *path, tamis_array array)
{
    Failure failure;
    cr_assert(npy_write(path, &array, &failure), "%s", failure.text);
}

static void save_detections(void)
{
    const double boxes[] = {0, 0, 4, 1, 1, 0, 5, 1, 2, 0, 6, 1};
    save("boxes.npy", (tamis_array)TAMIS_ARRAY(boxes, TAMIS_F64, 3, 4));
    save("scores.npy", (tamis_array)TAMIS_ARRAY(((float[]){0.75f, 0.5f, 0.25f}), TAMIS_F32, 3));
}

#define X "'inputs': {'x': {'dtype': 'f32', 'shape': [4], 'data': [1.5, 'nan', -0.0, 1.5]}}"
#define TOP2(name, rest) "{'name': '" name "', 'op': 'topk', 'attrs': {'k': 2}, " X rest "}"
#define INDICES(data) ", 'expect': {'indices': {'dtype': 'i32', 'shape': [2], 'data': " data "}}"
#define VALUES(data) ", 'expect': {'values': {'dtype': 'f32', 'shape': [2], 'data': " data "}}"

static void expect_check(const char *json, int status, const char *words)
{
    write_json("cases.json", json);
    expect_run("tamis check cases.json --device host", status, words);
}

Test(commands, check_passes_only_what_is_right)
{
    expect_check(TOP2("a", INDICES("[1, 0]")), 0, "1 passed, 0 failed, 0 skipped\n");
    expect_check("\xef\xbb\xbf[\r\n" TOP2("a", "") "\r\n]", 0, "1 passed");
    expect_check(TOP2("a", INDICES("[1, 3]")), 1, "FAIL a: indices[1] is 0, but should be 3");
    expect_check(TOP2("a", VALUES("['-nan', 1.5]")), 1, "values[0] is nan, but should be -nan");
    expect_check(TOP2("a", VALUES("['nan', 1.6]") ", 'tolerance': {'abs': 0.11, 'rel': 0}"), 0,
                 "1 passed");
    expect_check(TOP2("a", VALUES("['nan', 1.6]") ", 'tolerance': {'abs': 0, 'rel': 0.05}"), 1,
                 "1 failed");
    expect_check(TOP2("a", ", 'expect_error': 'invalid'"), 1,
                 "the status is ok, but should be invalid");
    expect_check(TOP2("a", ", 'expect': {'y': {}}"), 1, "there is no output \"y\"");
    expect_check(TOP2("a", ", 'expect': {}"), 1, "at least one output");
    expect_check(TOP2("a", ", 'expected': {}"), 1, "must be expect or expect_error");
    expect_check("[]", 1, "0 passed, 0 failed, 0 skipped");
    expect_check("{'name': 'a', 'op': 'topk', 'attrs': {'k': 9}, " X "}", 1, "k is 9");
}

Test(commands, a_malformed_case_is_named)
{
    static const char *const rows[][2] = {
        {"{'name': 'a',\n 'op': }", "cases.json:2:8: not valid JSON"},
        {"[7]", "case 1 of cases.json: a case must be an object"},
        {"{'name': 'a', 'op': 'sort'}", "there is no op \"sort\""},
        {"{'name': 'a', 'op': 'topk', " X "}", "k is missing"},
        {"{'name': 'a', 'op': 'topk', 'attrs': {'k': 1, 'lagrest': true}}",
         "no attribute \"lagrest\""},
        {"{'name': 'a', 'op': 'topk', 'attrs': {'k': 1.5}}", "k is 1.5, but must be an integer"},
        {"{'name': 'a', 'op': 'topk', 'attrs': {'k': 1, 'largest': 1}}", "must be true or false"},
        {"{'name': 'a', 'op': 'topk', 'attrs': {'k': 1, 'order': 'up'}}", "one of: numeric total"},
        {"{'name': 'a', 'op': 'max_pool', 'attrs': {'strides': []}}", "for each spatial axis"},
        {"{'name': 'a', 'op': 'gather', 'inputs': {'z': {}}}", "there is no input \"z\""},
        {"{'name': 'a', 'op': 'gather', 'inputs': {'x': {'file': 'x.npy'}}}",
         "x: cannot read x.npy"},
        {"{'name': 'a', 'op': 'gather', 'inputs': {'x': {'dtype': 'u8', 'shape': [2], 'data': "
         "[1]}}}",
         "data has 1 elements"},
        {"{'name': 'a', 'op': 'gather', 'inputs': {'x': {'dtype': 'u8', 'shape': [], 'data': "
         "[256]}}}",
         "not a value of type u8"},
        {"{'name': 'a', 'op': 'gather', 'inputs': {'x': {'dtype': 'u8', 'shape': [2], 'data': [1, "
         "2], "
         "'view': {'offset': 1, 'shape': [2], 'strides': [1]}}}}",
         "outside the 2 of its data"},
    };
    for (int i = 0; i < COUNT_OF(rows); i++)
        expect_check(rows[i][0], 1, rows[i][1]);
}

Test(commands, run_writes_outputs_or_an_error_and_goes_on)
{
    write_json("cases.json", "[{'name': 'bad', 'op': 'topk', 'attrs': {'k': 9}, " X "}, " TOP2(
                                 "../up", "") ", " TOP2("good", "") ", " TOP2("good", "") "]");
    expect_run("tamis run cases.json --out deep/out --device host", 1,
               "1 written to deep/out, 3 failed");
    expect_run("cat deep/out/bad/error.txt", 0, "invalid: topk: k is 9");
    cr_expect_neq(access("deep/up", F_OK), 0);
    tamis_array indices;
    Failure failure;
    cr_assert(npy_read("deep/out/good/indices.npy", &indices, &failure), "%s", failure.text);
    EXPECT_ELEMENTS(indices.data, int32_t, 1, 0);
    array_free(&indices);

    write_json("cases.json", TOP2("bad", ""));
    expect_run("tamis run cases.json --out deep/out --device host && ls deep/out/bad", 0,
               "failed\nindices.npy\nvalues.npy\n");
}

static json_t *first_row_printed(const char *command)
{
    expect_run(command, 0, "[");
    json_t *rows = json_loads(output, 0, NULL), *row = json_incref(json_array_get(rows, 0));
    json_decref(rows);
    return row;
}

Test(commands, devices_and_bench_print_json)
{
    const char *text[5];
    json_t *row = first_row_printed("tamis devices --json");
    cr_assert_eq(json_unpack(row, "{ss, ss, ss, ss, ss !}", "id", &text[0], "backend", &text[1],
                             "name", &text[2], "driver", &text[3], "type", &text[4]),
                 0);
    cr_expect_str_eq(text[4], "host");
    json_decref(row);

    write_json("cases.json", TOP2("a", ""));
    double median;
    int launches, scratch;
    row = first_row_printed("tamis bench cases.json --json --device vulkan");
    cr_assert_eq(json_unpack(row, "{ss, sF, si, si, ss !}", "name", &text[0], "median_ms", &median,
                             "launches", &launches, "scratch_bytes", &scratch, "variant", &text[1]),
                 0);
    cr_expect(median > 0 && launches == 1);
    json_decref(row);
}

Test(commands, direct_forms_print_save_and_verify)
{
    save_detections();
    expect_run("tamis nms boxes.npy scores.npy --iou 0.5 --verify", 0, "kept 2 of 3 boxes");
    cr_expect(strstr(output, "the host reference agrees"), "%s", output);
    expect_run("tamis topk scores.npy -k 2 --no-largest --out low", 0,
               "values: f32 [2]\n   0.25 0.5\n");
    expect_run("tamis gather boxes.npy low/indices.npy -o y.npy && test -s y.npy", 0,
               "[0] 2 0 6 1\n  [1] 1 0 5 1\n");
    save("x.npy", (tamis_array)TAMIS_ARRAY(((uint8_t[]){1, 9, 2, 3}), TAMIS_U8, 1, 1, 2, 2));
    expect_run("tamis max-pool x.npy --kernel 2 --device host", 0, "[0, 0, 0] 9\n");
    expect_run("tamis demo boxes.npy scores.npy x.npy --device vulkan", 0, "same");
}

Test(commands, mistakes_are_named_with_the_right_exit_status)
{
    save_detections();
    expect_run("tamis", 2, "Usage: tamis COMMAND");
    expect_run("tamis sift", 2, "no command \"sift\"");
    expect_run("tamis check --fast", 2, "--fast");
    expect_run("tamis check --family dsp", 2, "must be gpu");
    expect_run("tamis check --device cuda", 2, "unknown device \"cuda\"");
    expect_run("tamis check --device vulkan:nothing", 1, "no device matches");
    expect_run("tamis run cases.json", 2, "needs --out");
    expect_run("tamis bench cases.json", 1, "cannot read cases.json: No such file");
    expect_run("tamis nms boxes.npy --iou 0.5", 2, "needs BOXES.npy SCORES.npy");
    expect_run("tamis topk scores.npy", 2, "needs --k");
    expect_run("tamis topk scores.npy -k many", 2, "must be an integer");
    expect_run("tamis topk absent.npy -k 1", 1, "cannot read absent.npy");
    expect_run("tamis topk scores.npy -k 4", 1, "k is 4, but axis 0 of x has 3 elements");
    expect_run("tamis nms scores.npy scores.npy --iou 0.5", 1,
               "boxes has shape [3], but must be [N, 4]");
    expect_run("tamis topk scores.npy -k 1 --device host --out scores.npy/y.npy", 1,
               "cannot write");
}

static void expect_help(const char *name)
{
    char *command = format_text("tamis %s --help", name),
         *example = format_text("Example:\n  tamis %s ", name);
    expect_run(command, 0, example);
    free(command);
    free(example);
}

Test(commands, every_command_has_help_with_an_example)
{
    static const char *const commands[] = {"devices", "ops",    "demo",  "run",
                                           "check",   "report", "bench", "tune"};
    for (int i = 0; i < COUNT_OF(commands); i++)
        expect_help(commands[i]);
    for (tamis_op op = 1; tamis_op_name(op); op++)
        expect_help(tamis_op_name(op));
}

Test(commands, hello_runs_and_is_the_code_in_the_readme)
{
    expect_run("hello", 0, "0.90 at 3\n0.70 at 1\n0.70 at 4\n");
    char *texts[2];
    const char *const paths[] = {TAMIS_SOURCE_DIR "/examples/hello.c",
                                 TAMIS_SOURCE_DIR "/README.md"};
    for (int i = 0; i < 2; i++) {
        FILE *file = fopen(paths[i], "r");
        read_all(file);
        fclose(file);
        texts[i] = format_text("%s", output);
    }
    cr_expect_not_null(strstr(texts[1], texts[0]));
    free(texts[0]);
    free(texts[1]);
}

Test(commands, the_examples_that_own_a_device_get_the_right_bits)
{
    expect_run("vulkan_frames", 0, "1000 frames on");
    expect_run("opencl_frames", 0, "1000 frames on");
    expect_run("generate", 0, "100 tokens, all equal to the host's");
    expect_run("nearest_neighbours", 0, "query 7, made from item 114007, is nearest to 114007");
}

Test(commands, find_peaks_finds_a_spot)
{
    // A grey-scale picture, 60x40, with a bright square of 5x5 round (41, 13).
    FILE *file = fopen("spot.pgm", "wb");
    cr_assert_not_null(file);
    fputs("P5 60 40 255\n", file);
    for (int i = 0; i < 60 * 40; i++)
        fputc(abs(i % 60 - 41) <= 2 && abs(i / 60 - 13) <= 2 ? 255 : 10, file);
    fclose(file);
    expect_run("find_peaks spot.pgm out.png vulkan && test -s out.png", 0,
               "the brightest at (41, 13)");
    expect_run("ln -s spot.pgm link.png; find_peaks spot.pgm link.png", 1, "replace the picture");
    expect_run("find_peaks absent.jpg out.png", 1, "cannot read absent.jpg");
}

Test(commands, a_head_gives_the_same_detections_from_the_shell_and_from_c)
{
    // Three boxes in columns, with two classes. The second box loses to the first.
    const float head[6][3] = {{10, 11, 50}, {10, 10, 50},       {8, 8, 4},
                              {8, 8, 4},    {0.9f, 0.8f, 0.1f}, {0, 0.3f, 0.5f}};
    save("head.npy", (tamis_array)TAMIS_ARRAY(head, TAMIS_F32, 1, 6, 3));
    expect_run("detect head.npy vulkan", 0,
               "class   1  score 0.500  box    48.0    48.0    52.0    52.0");
    expect_run("detect head.npy", 0, "image 0: 2 detections");
    expect_run("tamis multiclass-nms head.npy --verify", 0, "kept 2 of 3 boxes");
    expect_run("tamis multiclass-nms head.npy --candidates all", 0, "kept 3 of 3 boxes");
    expect_run("tamis multiclass-nms head.npy --head yolov5", 1, "a yolov5 head is [B, N, 5 + C]");
    expect_run("tamis multiclass-nms head.npy --head ssd", 2, "--head must be");
    expect_run("tamis multiclass-nms head.npy head.npy --iou 0.5", 2, "it needs --max-output");

    save("rows.npy",
         (tamis_array)TAMIS_ARRAY(((double[]){10, 10, 8, 8, 0.5, 0.25, 0.75}), TAMIS_F64, 1, 7));
    expect_run("tamis multiclass-nms rows.npy --head yolov5", 0, "0      1      0.375   6 ");
    expect_run("detect rows.npy", 1, "must be [B, 4 + C, N]");
}

Test(commands, detect_refuses_another_kind_of_head_and_says_when_it_cuts)
{
    enum { BOXES = 301 };
    float head[6][BOXES] = {{0}};
    for (int i = 0; i < BOXES; i++) {
        head[0][i] = 10.0f * (float)i;
        head[2][i] = head[3][i] = 4;
        head[4][i] = 0.5f;
    }
    const tamis_array array = TAMIS_ARRAY(head, TAMIS_F32, 1, 6, BOXES);
    save("head.npy", array);
    expect_run("detect head.npy host", 0, "300 detections; max_output cut the rest\n");
    head[4][0] = 0;
    save("head.npy", array);
    expect_run("detect head.npy host", 0, "300 detections\n");
    head[5][7] = 640;
    save("head.npy", array);
    expect_run("detect head.npy host", 1, "add --classes 1");
}

Test(commands, a_result_that_fails_verification_is_not_saved)
{
    save_detections();
    expect_run(
        FAULTY(
            "flip") "tamis topk scores.npy -k 2 --device opencl:portable --verify --out y.npy; ls",
        0, "(1 of 2 differ)\nboxes.npy\nscores.npy\n");
}

Test(commands, optional_inputs_are_options)
{
    save_detections();
    save("two.npy", (tamis_array)TAMIS_SCALAR((int64_t[]){2}, TAMIS_I64));
    save("limits.npy", (tamis_array)TAMIS_ARRAY(((double[]){0.7, 0}), TAMIS_F64, 2));
    expect_run("tamis nms boxes.npy scores.npy --thresholds limits.npy --valid-count two.npy", 0,
               "kept 2 of 3");
    expect_run("tamis nms boxes.npy scores.npy --thresholds limits.npy --iou 0.5", 1,
               "excludes iou_threshold");
    expect_run("tamis topk scores.npy -k 3 --valid-count two.npy", 0, "indices: i32 [2]\n   0 1\n");
}

Test(commands, tune_writes_a_file_that_the_library_loads)
{
    write_json("cases.json", TOP2("a", ""));
    expect_run("tamis tune cases.json --device vulkan --out t && cat t", 0, "tamis tuning 1\n");
    expect_run("tamis check cases.json --device vulkan --tuning t", 0, "1 passed");
    expect_run(
        "echo 'topk/* sort 32' >>t && tamis bench cases.json --copies --device vulkan --tuning t",
        0, "sort");
    expect_run("tamis check cases.json --tuning cases.json", 2, "must start with");
    expect_run("tamis tune --device host --out t", 2, "nothing to tune");
    expect_run("tamis tune", 2, "it needs --out");
}
