// An application that owns its OpenCL context. It runs 1,000 frames with two in flight: copies go
// on a queue of their own, and events tie them to tamis's work on the other.
#include "opencl_context.h"

#include "frames.h"

typedef struct {
    FrameData data; // on the host
    Results results;
    cl_mem memory;
    tamis_buffer *wrapped;
    cl_event read;
} Frame;

static void start_frame(const Engine *engine, cl_command_queue copies, tamis_plan *plans[2],
                        Frame *frame)
{
    const FrameTensors t = tensors_in(frame->wrapped);
    cl_event written, gathered;
    CHECK(clEnqueueWriteBuffer(copies, frame->memory, CL_FALSE, 0, sizeof frame->data, &frame->data,
                               0, NULL, &written));
    CHECK(clFlush(copies));
    CHECK(tamis_opencl_plan_run(plans[0], engine->stream, &t.scores, 1, t.best, 2, 1, &written,
                                NULL));
    CHECK(tamis_opencl_plan_run(plans[1], engine->stream, t.gather_inputs, 2, &t.best_boxes, 1, 0,
                                NULL, &gathered));
    CHECK(clEnqueueReadBuffer(copies, frame->memory, CL_FALSE, offsetof(FrameData, results),
                              sizeof frame->results, &frame->results, 1, &gathered, &frame->read));
    clReleaseEvent(written);
    clReleaseEvent(gathered);
}

int main(void)
{
    static Frame frames[IN_FLIGHT];
    const Engine engine = create_engine();
    cl_command_queue copies = clCreateCommandQueue(engine.context, engine.id, 0, NULL);
    tamis_device *host = open_host();
    tamis_plan *plans[2];
    create_plans(engine.device, plans);
    for (Frame *frame = frames; frame < frames + IN_FLIGHT; frame++) {
        frame->memory =
            clCreateBuffer(engine.context, CL_MEM_READ_WRITE, sizeof(FrameData), NULL, NULL);
        CHECK(tamis_opencl_buffer_wrap(engine.device, frame->memory, &frame->wrapped));
    }

    for (int number = 0; number < FRAMES + IN_FLIGHT; number++) {
        Frame *frame = &frames[number % IN_FLIGHT];
        if (number >= IN_FLIGHT) {
            CHECK(clWaitForEvents(1, &frame->read));
            clReleaseEvent(frame->read);
            check_results(host, &frame->data, &frame->results);
        }
        if (number < FRAMES) {
            make_inputs(&frame->data, number);
            start_frame(&engine, copies, plans, frame);
        }
    }
    CHECK(tamis_stream_wait(engine.stream, TAMIS_FOREVER)); // would report a bad index
    printf("%d frames on %s, all equal to the host's\n", FRAMES,
           tamis_device_get_info(engine.device)->name);

    for (Frame *frame = frames; frame < frames + IN_FLIGHT; frame++) {
        tamis_buffer_destroy(frame->wrapped);
        clReleaseMemObject(frame->memory);
    }
    tamis_plan_destroy(plans[0]);
    tamis_plan_destroy(plans[1]);
    tamis_device_close(host);
    clReleaseCommandQueue(copies);
    destroy_engine(&engine);
    return EXIT_SUCCESS;
}
