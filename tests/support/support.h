// What the tests share.
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include "conformance/suite/operations.h"
#include "conformance/suite/random.h"
#include "conformance/suite/suite.h"

#include <criterion/criterion.h>
#include <criterion/parameterized.h>

#define ASSERT_OK(call) cr_assert_eq((call), TAMIS_OK, "%s", tamis_last_error())

// The call fails with this status, and its message contains `words`.
#define EXPECT_ERROR(call, status, words) expect_error((call), status, words, __LINE__)
#define EXPECT_INVALID(call, words) EXPECT_ERROR(call, TAMIS_INVALID, words)
void expect_error(tamis_status got, tamis_status wanted, const char *words, int line);

// The first elements of `got` have the bits of the given ones.
#define EXPECT_ELEMENTS(got, type, ...)                                                 \
    expect_bytes(got, (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}), \
                 sizeof(type), __LINE__)
void expect_bytes(const void *got, const void *wanted, size_t bytes, size_t element_size, int line);

// A number from the environment.
int setting(const char *name, int otherwise);

// Of this process, once the allocator has given back what it can.
long resident_kilobytes(void);
long mapped_kilobytes(void);

typedef enum { ON_HOST, ON_CPU, ON_OPENCL, ON_VULKAN } Where;

// TAMIS_TEST_OPENCL and TAMIS_TEST_VULKAN may name other devices. A missing one fails the test.
const char *selector_for(Where where);
Target open_on(Where where, tamis_device_desc desc);
Target open_plain(Where where);

// A test with `where` set: once for each backend with a driver, or for the host and the cpu
// device too.
// clang-format off
#define TEST_ON(where, suite, name, body) Test(suite, name) { body(where); }
#define DRIVER_TESTS(opencl_suite, opencl_name, suite, name) \
    static void suite##_##name##_on(Where where); \
    TEST_ON(ON_OPENCL, opencl_suite, opencl_name##_on_opencl, suite##_##name##_on) \
    TEST_ON(ON_VULKAN, suite, name##_on_vulkan, suite##_##name##_on) \
    static void suite##_##name##_on(Where where)
#define IN_PROCESS_TESTS(suite, name) \
    static void suite##_##name##_on(Where where); \
    TEST_ON(ON_HOST, suite, name##_on_host, suite##_##name##_on) \
    TEST_ON(ON_CPU, suite, name##_on_cpu, suite##_##name##_on)
#define TEST_ON_EACH_DRIVER(suite, name) DRIVER_TESTS(suite, name, suite, name)
#define TEST_ON_EACH_DEVICE(suite, name) IN_PROCESS_TESTS(suite, name) TEST_ON_EACH_DRIVER(suite, name)

// The same for a test of many kernels of the gpu family, which PoCL takes seconds to build.
#define KERNEL_TEST_ON_EACH_DRIVER(suite, name) DRIVER_TESTS(slow, kernels_##name, suite, name)
#define KERNEL_TEST_ON_EACH_DEVICE(suite, name) IN_PROCESS_TESTS(suite, name) KERNEL_TEST_ON_EACH_DRIVER(suite, name)
// clang-format on

// Whether some drawn cases must fit a variant on this device.
bool variant_applies(tamis_op op, const tamis_device_info *device, const char *variant);

// Runs a case against the host reference, and frees it.
void expect_case_passes(const Target *target, Case *c);

// The first drawn case that is small, succeeds, and has a result.
Case small_case(tamis_op op);

// A top-2 of several launches with scratch, ready to run.
enum { SAMPLE_SIZE = 20000 };
typedef struct {
    tamis_plan *plan;
    tamis_tensor x, best[2];
} Sample;

Sample sample_create(const Target *target);
tamis_status sample_run(const Sample *sample, tamis_stream *stream);
void sample_free(const Sample *sample);
void sample_check_and_free(const Sample *sample, tamis_stream *stream);

// y = x[indices], all three i32 [4], in one buffer at elements 0, 4 and 8.
typedef struct {
    Target target;
    tamis_plan *plan;
    tamis_buffer *buffer;
    tamis_tensor inputs[2], y;
} Shuffle;

Shuffle make_shuffle(Target target, const int32_t x_and_indices[8]);
tamis_status run_shuffle(Shuffle shuffle);
void free_shuffle(const Shuffle *shuffle);

// Makes a new folder the working one, and removes it again: a suite's .init and .fini.
void enter_scratch_folder(void);
void leave_scratch_folder(void);
void write_text(const char *path, const char *text);

#endif
