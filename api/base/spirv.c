#include "api/base/spirv.h"

enum { INSTRUCTION = 0xf000, WHOLE_WORD = 0xffff };

void tms_spirv_unpack(const PackedSpirv *spirv, uint32_t *words)
{
    const uint16_t *next = spirv->packed;
    for (size_t i = 0; i < spirv->bytes / sizeof *words; i++) {
        uint32_t half = *next++;
        if (half == WHOLE_WORD) {
            words[i] = (uint32_t)next[0] << 16 | next[1];
            next += 2;
        } else {
            words[i] = half < INSTRUCTION ? half : (half & 0xf00) << 8 | (half & 0xff);
        }
    }
}
