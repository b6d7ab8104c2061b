// Room for the description of any operation.
#ifndef TMS_BASE_DESCRIPTION_H
#define TMS_BASE_DESCRIPTION_H

#include <tamis/tamis.h>

typedef union {
    uint32_t struct_size;
    tamis_pool_desc pool;
    tamis_local_peaks_desc peaks;
    tamis_max_unpool_desc unpool;
    tamis_roi_align_desc roi;
    tamis_instance_masks_desc masks;
    tamis_topk_desc topk;
    tamis_sample_desc sample;
    tamis_nms_desc nms;
    tamis_multiclass_nms_desc multiclass;
    tamis_gather_desc gather;
    tamis_gather_slices_desc slices;
} Description;

// A field that the table of operations locates, which has 4 bytes or 8.
static inline int64_t integer_field(const Description *desc, uint32_t offset, uint32_t size)
{
    const void *field = (const char *)desc + offset;
    return size == sizeof(int32_t) ? *(const int32_t *)field : *(const int64_t *)field;
}

static inline void set_integer_field(Description *desc, uint32_t offset, uint32_t size,
                                     int64_t value)
{
    void *field = (char *)desc + offset;
    if (size == sizeof(int32_t))
        *(int32_t *)field = (int32_t)value;
    else
        *(int64_t *)field = value;
}

#define FIELD_AT(type, desc, offset) ((type *)(void *)((char *)(desc) + (offset)))

#endif
