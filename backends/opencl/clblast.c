// A LAUNCH_GEMV, through CLBlast if it is installed. The build does not need it.
#include "backends/opencl/opencl.h"

#include <string.h>

enum { ROW_MAJOR = 101, NOT_TRANSPOSED = 111 }; // CBLAS's values, which CLBlast shares

typedef int (*Sgemv)(int layout, int transpose, size_t rows, size_t columns, float alpha, cl_mem a,
                     size_t a_offset, size_t a_pitch, cl_mem x, size_t x_offset, size_t x_step,
                     float beta, cl_mem y, size_t y_offset, size_t y_step, cl_command_queue *queue,
                     cl_event *event);

static const char *const library_names[] = {
#if defined(_WIN32)
    "clblast.dll",
#elif defined(__APPLE__)
    "libclblast.1.dylib",
#else
    "libclblast.so.1",
    "libclblast.so",
#endif
    NULL,
};

tamis_status tms_cl_find_gemv(AnyFunction *gemv)
{
    void *library = tms_library_open(library_names, "CLBlastSgemv");
    *gemv = library ? tms_library_function(library, "CLBlastSgemv") : NULL;
    tms_library_close(library);
    return *gemv ? TAMIS_OK : UNSUPPORTED("CLBlast (%s) is not installed", library_names[0]);
}

static size_t first_float(const Binding *binding)
{
    return (size_t)(binding->offset + binding->remainder) / sizeof(float);
}

tamis_status tms_cl_enqueue_gemv(const ClQueue *queue, const Dispatch *dispatch, cl_event *done)
{
    const Binding *a = &dispatch->bindings[0], *x = &dispatch->bindings[1],
                  *y = &dispatch->bindings[2];
    GemvParams params;
    memcpy(&params, dispatch->launch->params, sizeof params);
    cl_command_queue handle = queue->handle;
    int code = ((Sgemv)dispatch->gemv)(ROW_MAJOR, NOT_TRANSPOSED, params.rows, params.columns,
                                       params.scale, a->buffer, first_float(a), params.row_pitch,
                                       x->buffer, first_float(x), 1, 0, y->buffer, first_float(y),
                                       1, &handle, done);
    return tms_cl_check(code, "CLBlastSgemv");
}
