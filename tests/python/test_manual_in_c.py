"""Compiles and runs the manual's C and C++. Each test gives its example the names that it uses."""

import subprocess
from pathlib import Path

import pytest
import tamis
from test_manual import ROOT, blocks_of

LIBRARY = Path(tamis.__file__).with_name("libtamis.so")
DESCRIPTIONS, OPENING, PLAN, FRAMES, RUNNING = blocks_of("docs/api.md", "c")
HEADERS = """#include <stdio.h>
#include <tamis/tamis.h>
#define DESC(type, ...) &(type)TAMIS_DESC(type, __VA_ARGS__)
#define ARRAY(...) &(tamis_array)TAMIS_ARRAY(__VA_ARGS__)
"""
DEVICE = """tamis_device *device;
tamis_device_open(DESC(tamis_device_desc, .selector = "cpu"), &device);
"""
STREAM = "tamis_stream *stream; tamis_stream_create(device, &stream);\n"


@pytest.fixture
def output_of(tmp_path):
    def run(program, compiler="cc", suffix="c"):
        source = tmp_path / f"example.{suffix}"
        source.write_text(program)
        flags = ["-Werror", "-fopenmp", f"-I{ROOT}/api/include", "-o", "example"]
        subprocess.run([compiler, source, LIBRARY, *flags], cwd=tmp_path, check=True)
        return subprocess.check_output(
            ["env", f"LD_PRELOAD={LIBRARY}", tmp_path / "example"], text=True
        )

    return run


def program(body, before=""):
    return f"{HEADERS}{before}\nint main(void) {{\n{body}\n}}"


def test_the_readme(output_of):
    printed = output_of(*blocks_of("README.md", "c"))
    assert printed.splitlines()[1:] == ["0.90 at 3", "0.70 at 1", "0.70 at 4"]


def test_descriptions_and_opening(output_of):
    shown = 'printf("%d %g %d", (int)pool.kernel.count, nms.iou_threshold, status);'
    assert output_of(program(DESCRIPTIONS + OPENING + shown)) == "2 0.5 0"


def test_a_plan(output_of):
    data = "static float logits[64 * 128256]; static int32_t token_ids[64 * 50];"
    body = f'logits[128256 + 77] = 1; {DEVICE}{PLAN}printf("%d", token_ids[50]);'
    assert output_of(program(body, data)) == "77"


def test_frames(output_of):
    before = """static tamis_stream *stream;
    static int next_frame(tamis_tensor *scores) {
        static int n;
        float row[4] = {0};
        row[n] = 1;
        return n++ < 3 && tamis_tensor_upload(scores, stream, row) == TAMIS_OK;
    }
    static void draw(const void *frame) { printf("%g ", *(const float *)frame); }"""
    body = """tamis_stream_create(device, &stream);
    tamis_layout in[] = {TAMIS_LAYOUT(TAMIS_F32, 4), TAMIS_LAYOUT(TAMIS_I32, 1)};
    tamis_plan *select, *gather;
    tamis_plan_create(device, DESC(tamis_plan_desc, .op = TAMIS_OP_TOPK, .inputs = in,
        .input_count = 1, .op_desc = DESC(tamis_topk_desc, .k = 1)), &select);
    tamis_plan_create(device, DESC(tamis_plan_desc, .op = TAMIS_OP_GATHER, .inputs = in,
        .input_count = 2, .op_desc = DESC(tamis_gather_desc, .axis = 0)), &gather);
    tamis_tensor scores, boxes, best[2], chosen;
    tamis_tensor_allocate(device, in, &scores);
    tamis_tensor_allocate(device, in, &boxes);
    for (int i = 0; i < 2; i++)
        tamis_tensor_allocate(device, &tamis_plan_get_info(select)->outputs[i], &best[i]);
    tamis_tensor_allocate(device, tamis_plan_get_info(gather)->outputs, &chosen);
    tamis_tensor_upload(&boxes, stream, (float[]){10, 20, 30, 40});
    """
    assert output_of(program(DEVICE + body + FRAMES, before)) == "10 20 30 "


def test_a_running_topk(output_of):
    before = """static float numbers[300], best[100];
    static int64_t where[100];
    static int next_piece(tamis_array *piece) {
        static int n;
        *piece = (tamis_array)TAMIS_ARRAY(numbers + 100 * n, TAMIS_F32, 100);
        return n++ < 3;
    }"""
    body = """numbers[234] = 1;
    tamis_array piece, values = TAMIS_ARRAY(best, TAMIS_F32, 100);
    tamis_array indices = TAMIS_ARRAY(where, TAMIS_I64, 100);
    """
    shown = 'printf("%d", (int)where[0]);'
    assert output_of(program(DEVICE + STREAM + body + RUNNING + shown, before)) == "234"


def test_a_lent_parallel_for_and_a_cache(output_of):
    body = """desc.selector = "cpu", desc.threads = 2, desc.parallel_for = with_openmp;
    tamis_device *device;
    tamis_device_open(&desc, &device);
    static float x[4][1 << 20], best[4];
    int32_t where[4];
    x[3][99] = 1;
    tamis_topk(device, DESC(tamis_topk_desc, .k = 1),
               ARRAY(x, TAMIS_F32, 4, 1 << 20), ARRAY(best, TAMIS_F32, 4, 1),
               ARRAY(where, TAMIS_I32, 4, 1));
    printf("%d", where[3]);"""
    (cache,), (lent,) = blocks_of("docs/embedding.md", "c"), blocks_of("docs/cpu.md", "c")
    assert output_of(program(f'const char *folder = "cache";{cache}{body}', lent)) == "99"


def test_cpp(output_of):
    (example,) = blocks_of("docs/api.md", "cpp")
    before = "#include <tamis/tamis.hpp>\nstatic float numbers[84 * 8400];"
    body = f'numbers[(4 + 7) * 8400 + 5] = 1; {example} printf("%d", classes[5]);'
    assert output_of(program(body, before), "c++", "cpp") == "7"
