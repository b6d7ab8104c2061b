// SPIR-V as the build embeds it, in little more than half its size. Most words take 16 bits:
//   0x0000 to 0xefff   that number, which is usually an id
//   0xfNOO             the start of an instruction of N words, whose opcode is OO
//   0xffff             any other word, whose high and low halves follow
#ifndef TMS_BASE_SPIRV_H
#define TMS_BASE_SPIRV_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint16_t *packed;
    size_t packed_bytes, bytes;
} PackedSpirv;

void tms_spirv_unpack(const PackedSpirv *spirv, uint32_t *words);

#endif
