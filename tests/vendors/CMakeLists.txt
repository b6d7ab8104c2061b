# For scripts/check-compilers. It needs no Criterion, so that it can be built for Arm's drivers too.
add_executable(tamis_list_kernels list_kernels.c statistics.c)
tamis_configure_target(tamis_list_kernels)
target_include_directories(tamis_list_kernels SYSTEM PRIVATE "${TAMIS_VULKAN_INCLUDE_DIR}")
target_link_libraries(tamis_list_kernels PRIVATE tamis_conformance)

add_library(v3d_node MODULE v3d_node.c)
tamis_configure_target(v3d_node)
add_dependencies(tamis_list_kernels v3d_node)

# Debian has Mesa's shims for every GPU but Intel's. This builds that one from Mesa's source.
add_library(intel_shim_needs OBJECT intel_shim_needs.c)
tamis_configure_target(intel_shim_needs)
set_target_properties(intel_shim_needs PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
if(NOT TAMIS_MESA_SOURCE)
    return()
endif()
set(mesa "${TAMIS_MESA_SOURCE}/src")
set(tables "${CMAKE_CURRENT_BINARY_DIR}/intel/dev")
file(MAKE_DIRECTORY "${tables}")
add_custom_command(OUTPUT "${tables}/intel_wa.c"
    COMMAND python3 gen_wa_helpers.py mesa_defs.json "${tables}/intel_wa.h" "${tables}/intel_wa.c"
    COMMAND python3 intel_device_info_gen_h.py "${tables}/intel_device_info_gen.h"
    WORKING_DIRECTORY "${mesa}/intel/dev" VERBATIM)
set(sources intel/tools/intel_noop_drm_shim drm-shim/device drm-shim/drm_shim
    intel/dev/intel_device_info intel/dev/i915/intel_device_info util/anon_file util/futex
    util/hash_table util/ralloc util/set util/simple_mtx util/u_debug util/vma)
list(TRANSFORM sources REPLACE ".+" "${mesa}/\\0.c")
add_library(intel_noop_drm_shim MODULE ${sources} "${tables}/intel_wa.c")
set(features ENDIAN_H FUNC_ATTRIBUTE_PACKED FUNC_ATTRIBUTE_VISIBILITY LIBDRM LINUX_FUTEX_H
    MEMFD_CREATE PTHREAD SECURE_GETENV STRUCT_TIMESPEC SYSCONF)
list(TRANSFORM features PREPEND HAVE_)
target_compile_definitions(intel_noop_drm_shim PRIVATE ${features} _GNU_SOURCE NDEBUG MESA_DEBUG=0
    MAJOR_IN_SYSMACROS USE_GCC_ATOMIC_BUILTINS)
target_include_directories(intel_noop_drm_shim PRIVATE "${mesa}/../include" "${mesa}" "${mesa}/intel"
    "${tables}" "${tables}/.." "${tables}/../.." /usr/include/libdrm)
# What the shim never calls refers to more of Mesa, so it is dropped.
target_compile_options(intel_noop_drm_shim PRIVATE -w -fvisibility=hidden -ffunction-sections -fdata-sections)
target_link_options(intel_noop_drm_shim PRIVATE LINKER:--gc-sections)
target_link_libraries(intel_noop_drm_shim PRIVATE intel_shim_needs)
