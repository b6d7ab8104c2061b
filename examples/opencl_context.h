// An application's own OpenCL context, on the first device there is, lent to tamis.
#ifndef EXAMPLES_OPENCL_CONTEXT_H
#define EXAMPLES_OPENCL_CONTEXT_H

#define CL_TARGET_OPENCL_VERSION 120
#include <tamis/opencl.h>

#include "check.h"

typedef struct {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    tamis_device *device;
    tamis_stream *stream; // on `queue`
} Engine;

static Engine create_engine(void)
{
    Engine engine = {0};
    cl_platform_id platforms[16];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs(16, platforms, &count));
    for (cl_uint i = 0; i < count && i < 16 && !engine.id; i++) {
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &engine.id, NULL) != CL_SUCCESS)
            engine.id = NULL;
    }
    require(engine.id != NULL, "finding an OpenCL device");
    engine.context = clCreateContext(NULL, 1, &engine.id, NULL, NULL, NULL);
    engine.queue = clCreateCommandQueue(engine.context, engine.id, 0, NULL);
    CHECK(tamis_opencl_device_adopt(engine.context, engine.id, NULL, &engine.device));
    CHECK(tamis_opencl_stream_adopt(engine.device, engine.queue, &engine.stream));
    return engine;
}

static void destroy_engine(const Engine *engine)
{
    tamis_stream_destroy(engine->stream);
    tamis_device_close(engine->device);
    clReleaseCommandQueue(engine->queue);
    clReleaseContext(engine->context);
}

#endif
