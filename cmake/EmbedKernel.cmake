# Writes GENERATED/NAME.c, with a kernel's KernelCode and its SPIR-V.
cmake_minimum_required(VERSION 3.21)
include("${CMAKE_CURRENT_LIST_DIR}/NothingFused.cmake")

set(code "#include \"kernels.h\"\n")
set(spirv_fields "NULL, 0")
if(SPIRV)
    file(READ "${SPIRV}" words HEX)
    string(REGEX REPLACE "(..)(..)(..)(..)" "0x\\4\\3\\2\\1," words "${words}")
    tamis_require_nothing_fused("${KERNEL}" "${words}")
    string(APPEND code "static const uint32_t spirv[] = {${words}};\n")
    set(spirv_fields "spirv, sizeof spirv")
endif()
string(APPEND code "const KernelCode tms_kernel_${NAME} = {\"${NAME}\", &tms_text_${NAME}, "
                   "${spirv_fields}};\n")
file(WRITE "${GENERATED}/${NAME}.c" "${code}")
