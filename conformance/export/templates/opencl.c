#include "conformance/export/templates/types.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

enum { MOST = 32 };

static cl_device_id find_device(const char *wanted)
{
    cl_platform_id platforms[MOST];
    cl_uint platform_count = 0;
    CHECK(clGetPlatformIDs(MOST, platforms, &platform_count));
    for (cl_uint p = 0; p < platform_count && p < MOST; p++) {
        cl_device_id devices[MOST];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &count);
        for (cl_uint d = 0; d < count && d < MOST; d++) {
            char name[256] = "";
            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
            if (strstr(name, wanted)) {
                printf("on %s\n", name);
                return devices[d];
            }
        }
    }
    fprintf(stderr, "no device has \"%s\" in its name: give a part of one as the argument\n",
            wanted);
    exit(2);
}

static void run(cl_context context, cl_device_id device, cl_command_queue queue,
                const cl_mem *memory, const Launch *launch)
{
    cl_int code;
    const char *source = launch->kernel->source;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    CHECK(code);
    CHECK(clBuildProgram(program, 1, &device, launch->kernel->options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, launch->kernel->name, &code);
    CHECK(code);
    cl_mem params = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, PARAMS_BYTES,
                                   (void *)launch->params, &code);
    CHECK(code);

    cl_uint4 blocks, remainders;
    for (cl_uint i = 0; i < BINDINGS; i++) {
        CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &memory[launch->bindings[i].buffer]));
        blocks.s[i] = (cl_uint)(launch->bindings[i].offset / 256);
        remainders.s[i] = launch->bindings[i].remainder;
    }
    const cl_uint zero = 0;
    CHECK(clSetKernelArg(kernel, 4, sizeof(cl_mem), &params));
    CHECK(clSetKernelArg(kernel, 5, sizeof blocks, &blocks));
    CHECK(clSetKernelArg(kernel, 6, sizeof remainders, &remainders));
    CHECK(clSetKernelArg(kernel, 7, sizeof zero, &zero));
    CHECK(clSetKernelArg(kernel, 8, sizeof launch->first_group, &launch->first_group));
    size_t group_size = launch->kernel->group_size, items = launch->groups * group_size;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group_size, 0, NULL, NULL));
    clReleaseMemObject(params);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

int main(int argc, char **argv)
{
    cl_int code;
    cl_device_id device = find_device(argc > 1 ? argv[1] : device_name);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    CHECK(code);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    CHECK(code);

    cl_mem memory[MOST] = {0};
    unsigned char *data[MOST] = {0};
    const int count = buffer_count;
    for (int i = 0; i < count; i++) {
        data[i] = malloc(buffers[i].bytes);
        CHECK(data[i] == NULL);
        fill_buffer(&buffers[i], data[i]);
        memory[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, buffers[i].bytes, data[i], &code);
        CHECK(code);
    }
    for (int i = 0; i < launch_count; i++)
        run(context, device, queue, memory, &launches[i]);

    int wrong = 0;
    for (int i = 0; i < count; i++) {
        CHECK(clEnqueueReadBuffer(queue, memory[i], CL_TRUE, 0, buffers[i].bytes, data[i], 0, NULL,
                                  NULL));
        wrong |= judge_buffer(&buffers[i], data[i]);
        clReleaseMemObject(memory[i]);
        free(data[i]);
    }
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    puts(wrong ? "failed" : "passed");
    return wrong;
}
