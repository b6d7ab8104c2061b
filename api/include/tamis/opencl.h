/* tamis inside an application that has its own OpenCL context, queues and buffers.
 *
 * Each object that is adopted or wrapped is retained, so the application may release its own
 * reference at any time. Define CL_TARGET_OPENCL_VERSION first if you do not want the latest. */
#ifndef TAMIS_OPENCL_H
#define TAMIS_OPENCL_H

#include <tamis/tamis.h>

#if defined(__APPLE__) && !defined(CL_SUCCESS)
#include <OpenCL/cl.h>
#elif !defined(CL_SUCCESS)
#include <CL/cl.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* settings may be NULL, and has no selector. */
TAMIS_API tamis_status tamis_opencl_device_adopt(cl_context context, cl_device_id id,
                                                 const tamis_device_desc *settings,
                                                 tamis_device **device);

/* A stream whose work goes to the application's queue, after whatever is there already. That holds
 * on an out-of-order queue too. Timestamps need a queue with profiling enabled. From then on, as
 * after a wait_list, the application's events order the device's streams, and no call waits for
 * another stream. */
TAMIS_API tamis_status tamis_opencl_stream_adopt(tamis_device *device, cl_command_queue queue,
                                                 tamis_stream **stream);

/* memory is a buffer or a sub-buffer of the device's context, which kernels may read, and for an
 * output also write. If it uses the application's host
 * memory, that must be aligned to 16 bytes. */
TAMIS_API tamis_status tamis_opencl_buffer_wrap(tamis_device *device, cl_mem memory,
                                                tamis_buffer **buffer);

/* tamis_plan_run, after the events of wait_list. Unless done is NULL, it gets an event that
 * completes with the run, for the caller to release. An event of wait_list that fails makes
 * the run fail, and that loses the device. */
TAMIS_API tamis_status tamis_opencl_plan_run(tamis_plan *plan, tamis_stream *stream,
                                             const tamis_tensor *inputs, size_t input_count,
                                             const tamis_tensor *outputs, size_t output_count,
                                             cl_uint wait_count, const cl_event *wait_list,
                                             cl_event *done);

#ifdef __cplusplus
}
#endif

#endif
