// From a detector's raw levels, as ncnn leaves them on its GPU, to the final boxes, with nothing
// read back between. Here the levels are uploaded; an application has them from Extractor::extract.
#include <tamis/tamis.hpp>
#include <tamis/vulkan.h>

#include <command.h>
#include <gpu.h>

#include <cmath>

enum { BINS = 16, CLASSES = 80 };

// ---- The glue ----

static tamis::Device adopt(ncnn::VulkanDevice *gpu)
{
    using Gpu = ncnn::VulkanDevice *;
    static auto family_of = [](void *g) { return Gpu(g)->info.compute_queue_family_index(); };
    auto lent = tamis::describe<tamis_vulkan_device_desc>();
    using namespace ncnn; // which may have its own loader
    lent.get_instance_proc_addr = vkGetInstanceProcAddr;
    lent.instance = ncnn::get_gpu_instance();
    lent.physical_device = gpu->info.physicalDevice();
    lent.device = gpu->vkdevice();
    lent.queue_family_index = family_of(gpu);
    lent.queue_user = gpu;
    lent.acquire_queue = [](void *g) { return Gpu(g)->acquire_queue(family_of(g)); };
    lent.release_queue = [](void *g, VkQueue q) { Gpu(g)->reclaim_queue(family_of(g), q); };
    tamis::Device device;
    tamis::check(tamis_vulkan_device_adopt(&lent, nullptr, device.put()));
    return device;
}

// As [1, H, W, packs, 4]. The view lasts as long as `wrapped`.
static tamis::View cells_of(tamis_device *device, const ncnn::VkMat &m, tamis::Buffer &wrapped)
{
    tamis::check(tamis_vulkan_buffer_wrap(device, m.buffer(),
                                          m.buffer_offset() + m.buffer_capacity(), wrapped.put()));
    const tamis_layout cells =
        tamis::layout(m.elembits() == 16 ? TAMIS_F16 : TAMIS_F32, {1, m.h, m.w, m.c, m.elempack},
                      {0, m.w * 4, 4, int64_t(m.cstep) * 4, 1});
    return tamis::view(wrapped, cells, m.buffer_offset() * 8 / m.elembits());
}

// ---- The application ----

static tamis_multiclass_nms_desc describe_head()
{
    auto head = tamis::describe<tamis_multiclass_nms_desc>();
    head.strides = TAMIS_LIST(8, 16, 32);
    head.decode = TAMIS_DECODE_DISTANCES;
    head.bins = BINS;
    head.classes = CLASSES;
    head.logits = 1;
    head.candidates = TAMIS_CANDIDATES_BEST;
    head.score_threshold = TAMIS_SET(0.25f);
    head.iou_threshold = 0.7f;
    head.max_output = TAMIS_SET(300);
    return head;
}

// It has one object, in column `frame` of row 2, which reaches 3 cells to each side.
static ncnn::Mat make_level(int level, int frame)
{
    const int side = 40 >> level;
    ncnn::Mat numbers(side, side, 4 * BINS + CLASSES);
    numbers.fill(-30.0f);
    auto set = [&](int channel, float logit) {
        static_cast<float *>(numbers.data)[channel * numbers.cstep + 2 * side + frame] = logit;
    };
    for (int edge = 0; edge < 4; edge++)
        set(edge * BINS + 3, 0);
    set(4 * BINS + 10 * level + frame, 3.0f - level);
    return numbers;
}

static bool detect_frames(ncnn::VulkanDevice *gpu, const ncnn::Option &options)
{
    const tamis::Device device = adopt(gpu);
    const tamis::Stream stream(device);
    tamis::Plan plan;
    std::vector<tamis::Tensor> found;
    bool is_right = true;
    for (int frame = 0; frame < 5; frame++) {
        ncnn::VkMat levels[3];
        ncnn::VkCompute commands(gpu);
        for (int level = 0; level < 3; level++)
            commands.record_upload(make_level(level, frame), levels[level], options);
        commands.submit_and_wait();

        tamis::Buffer wrapped[3];
        std::vector<tamis::View> inputs(TAMIS_HEAD_INPUTS);
        for (int level = 0; level < 3; level++) {
            const tamis::View cells = cells_of(device, levels[level], wrapped[level]);
            inputs[TAMIS_HEAD_LEVEL(level)] = cells.slice(3, 0, BINS);
            inputs[TAMIS_HEAD_LEVEL(level) + 1] = cells.slice(3, BINS);
        }
        if (!plan) {
            plan = tamis::Plan(device, TAMIS_OP_MULTICLASS_NMS, describe_head(), inputs);
            found = plan.allocate_outputs(device);
        }
        plan.run(stream, inputs, found);

        // The download waits for the run, after which ncnn may use the levels' memory again.
        const int count = stream.download<int32_t>(found[1])[0];
        const auto classes = stream.download<int32_t>(found[3]);
        const auto boxes = stream.download<float>(found[4]);
        is_right &= count == 3;
        for (int i = 0; i < count; i++) {
            const float *box = &boxes[4 * i];
            std::printf("frame %d: class %d from (%g, %g) to (%g, %g)\n", frame, classes[i], box[0],
                        box[1], box[2], box[3]);
            is_right &= classes[i] == 10 * i + frame &&
                        std::fabs(box[2] - (frame + 3.5f) * (8 << i)) < 0.01f;
        }
    }
    return is_right;
}

int main()
{
    ncnn::VulkanDevice *gpu = ncnn::get_gpu_device();
    if (!gpu) {
        std::fputs("ncnn has no Vulkan device\n", stderr);
        return EXIT_FAILURE;
    }
    ncnn::Option options;
    options.blob_vkallocator = gpu->acquire_blob_allocator();
    options.staging_vkallocator = gpu->acquire_staging_allocator();
    const bool is_right = detect_frames(gpu, options);
    gpu->reclaim_blob_allocator(options.blob_vkallocator);
    gpu->reclaim_staging_allocator(options.staging_vkallocator);
    ncnn::destroy_gpu_instance();
    std::puts(is_right ? "every object was found" : "an object is missing or misplaced");
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
