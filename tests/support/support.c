#include "tests/support/support.h"

#include "cases/io/files.h"

#include <ftw.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void expect_error(tamis_status got, tamis_status wanted, const char *words, int line)
{
    cr_expect_eq(got, wanted, "line %d: the status is %s", line, tamis_status_name(got));
    cr_expect(got == TAMIS_OK || strstr(tamis_last_error(), words), "line %d: \"%s\" lacks \"%s\"",
              line, tamis_last_error(), words);
}

void expect_bytes(const void *got, const void *wanted, size_t bytes, size_t element_size, int line)
{
    for (size_t at = 0; at < bytes; at += element_size)
        cr_expect_arr_eq((const char *)got + at, (const char *)wanted + at, element_size,
                         "line %d: element %zu differs", line, at / element_size);
}

int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static long kilobytes_in_status(const char *field)
{
    char line[256];
    long kilobytes = -1;
    malloc_trim(0);
    FILE *file = fopen("/proc/self/status", "r");
    cr_assert_not_null(file);
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, field, strlen(field)) == 0)
            kilobytes = strtol(line + strlen(field), NULL, 10);
    }
    fclose(file);
    cr_assert_gt(kilobytes, 0);
    return kilobytes;
}

long resident_kilobytes(void)
{
    return kilobytes_in_status("VmRSS:");
}

long mapped_kilobytes(void)
{
    return kilobytes_in_status("VmSize:");
}

const char *selector_for(Where where)
{
    if (where <= ON_CPU)
        return where == ON_HOST ? "host" : "cpu";
    const char *chosen = getenv(where == ON_OPENCL ? "TAMIS_TEST_OPENCL" : "TAMIS_TEST_VULKAN");
    return chosen ? chosen : where == ON_OPENCL ? "opencl" : "vulkan";
}

Target open_on(Where where, tamis_device_desc desc)
{
    desc.struct_size = sizeof desc;
    desc.selector = selector_for(where);
    Target target;
    Failure failure;
    cr_assert(target_open(&target, &desc, &failure), "%s", failure.text);
    target.guarded = true;
    return target;
}

Target open_plain(Where where)
{
    return open_on(where, (tamis_device_desc){0});
}

bool variant_applies(tamis_op op, const tamis_device_info *device, const char *variant)
{
    // Few drawn cases fit CLBlast's row, which has a test of its own. Peaks are never global.
    if (strcmp(variant, "clblast_gemv") == 0 ||
        (op == TAMIS_OP_LOCAL_PEAKS &&
         (strcmp(variant, "cpu_global") == 0 || strcmp(variant, "planes") == 0)))
        return false;
    if (strcmp(device->backend, "cpu") == 0)
        return strncmp(variant, "cpu_", 4) == 0 || strcmp(variant, "soft") == 0;
    bool is_opencl = strcmp(device->backend, "opencl") == 0;
    if (strncmp(variant, "cpu_", 4) == 0)
        return is_opencl && device->type == TAMIS_DEVICE_CPU && !strstr(device->name, "llvmpipe");
    return strcmp(variant, "subgroups") != 0 || !is_opencl;
}

void expect_case_passes(const Target *target, Case *c)
{
    Failure why;
    cr_expect_eq(check_case(target, c, &why), PASSED, "%s on %s: %s", c->name,
                 tamis_device_get_info(target->device)->id, why.text);
    case_free(c);
}

static char scratch_folder[] = "/tmp/tamis-test-XXXXXX";

void enter_scratch_folder(void)
{
    cr_assert(mkdtemp(scratch_folder) && chdir(scratch_folder) == 0);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about;
    (void)kind;
    (void)walk;
    return remove(path);
}

void leave_scratch_folder(void)
{
    nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void write_text(const char *path, const char *text)
{
    Failure failure;
    cr_assert(write_whole_file(path, text, strlen(text), "", 0, &failure), "%s", failure.text);
}
