// For writing an operation's table. The macros take offsets and sizes from its description.
#ifndef TMS_OPS_COMMON_TABLE_H
#define TMS_OPS_COMMON_TABLE_H

#include "api/base/import.h"
#include "api/ops/common/operation.h"
#include "api/ops/common/rules.h"

// clang-format off
#define OPERATION(code, text, type, last_field_at_first, summary) \
    .info = {.struct_size = sizeof(tamis_op_info), .desc_size = sizeof(type), .name = (text), \
             .help = (summary)}, \
    .op = (code), .first_desc_size = SIZE_THROUGH(type, last_field_at_first)

#define TENSOR(text, types, ...) \
    {.struct_size = sizeof(tamis_tensor_info), .name = (text), .dtypes = (types), __VA_ARGS__}

#define NAMED_ATTRIBUTE(text, type, field, KIND, ...) \
    {.struct_size = sizeof(tamis_attribute_info), .kind = TAMIS_ATTRIBUTE_##KIND, .name = (text), \
     .offset = offsetof(type, field), .size = sizeof(((type *)0)->field), __VA_ARGS__}
#define ATTRIBUTE(type, field, KIND, ...) NAMED_ATTRIBUTE(#field, type, field, KIND, __VA_ARGS__)
// For a tamis_optional_int or a tamis_optional_float.
#define OPTIONAL_ATTRIBUTE(type, field, KIND, ...) \
    NAMED_ATTRIBUTE(#field, type, field.value, KIND, \
                    .is_set_offset = offsetof(type, field.is_set), __VA_ARGS__)

#define WITH_F64(type, field) .f64_offset = offsetof(type, field##_f64)
#define CHOICES(words) .choices = (words), .choice_count = COUNT_OF(words)

#define INDEX_DTYPE_ATTRIBUTE(type) \
    ATTRIBUTE(type, index_dtype, CHOICE, CHOICES(index_dtypes), .default_text = "i32", \
              .help = "type of the indices")
#define LAYOUT_ATTRIBUTE(type) \
    ATTRIBUTE(type, layout, CHOICE, CHOICES(channel_layouts), .default_text = "channels_first", \
              .help = "where the channel axis is")
// clang-format on

static const char *const channel_layouts[] = {"channels_first", "channels_last"};
static const char *const index_dtypes[] = {[TAMIS_I32] = "i32", [TAMIS_I64] = "i64"};

#endif
