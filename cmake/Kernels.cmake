# Embeds the kernels of shaders/ in a target: each as OpenCL C source and, unless its name starts
# with cpu_, as SPIR-V. shaders/pool/windows.cl becomes `tms_kernel_pool_windows` in "kernels.h".
# The SPIR-V is for Vulkan 1.0, or for 1.1 if the name starts with subgroup_.
# SPIR-V that was built earlier takes the place of glslc until a kernel is changed.
include("${CMAKE_CURRENT_LIST_DIR}/ShadersHash.cmake")

set(TAMIS_SPIRV_DIR "${PROJECT_SOURCE_DIR}/shaders/spirv" CACHE PATH
    "SPIR-V that was built earlier: a source archive's own, or another build's generated/spirv")

function(tamis_embed_kernels target)
    set(shaders "${PROJECT_SOURCE_DIR}/shaders")
    set(generated "${PROJECT_BINARY_DIR}/generated")
    file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${shaders}/*.h")
    file(GLOB kernels CONFIGURE_DEPENDS RELATIVE "${shaders}" "${shaders}/*/*.cl")
    list(TRANSFORM kernels PREPEND "${shaders}/" OUTPUT_VARIABLE sources)
    file(MAKE_DIRECTORY "${generated}/spirv")

    set(has_spirv FALSE)
    if(EXISTS "${TAMIS_SPIRV_DIR}/hash")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources} ${headers})
        tamis_hash_shaders("${shaders}" hash)
        file(READ "${TAMIS_SPIRV_DIR}/hash" built_from)
        string(COMPARE EQUAL "${hash}" "${built_from}" has_spirv)
    endif()

    set(compiled "")
    set(declarations "#include \"api/base/launch.h\"\n")
    foreach(kernel IN LISTS kernels)
        string(REGEX REPLACE "^(.*)/(.*)\\.cl$" "\\1_\\2" name "${kernel}")
        string(APPEND declarations "extern const KernelCode tms_kernel_${name};\n"
                                   "extern const KernelText tms_text_${name};\n")
        # A kernel may be another one, built for other types.
        file(STRINGS "${shaders}/${kernel}" wrapped REGEX "^#include \".*\\.cl\"")
        list(TRANSFORM wrapped REPLACE ".*\"(.*)\"" "${shaders}/\\1")
        set(spirv "")
        if(NOT TAMIS_WITH_VULKAN OR kernel MATCHES "/cpu_")
        elseif(has_spirv)
            set(spirv "${TAMIS_SPIRV_DIR}/${name}.spv")
        else()
            find_program(TAMIS_GLSLC glslc REQUIRED NO_CMAKE_FIND_ROOT_PATH
                         HINTS "$ENV{VULKAN_SDK}/bin" "${ANDROID_NDK}/shader-tools/${ANDROID_HOST_TAG}")
            set(spirv "${generated}/spirv/${name}.spv")
            list(APPEND compiled "${spirv}")
            # Going through text closes the gaps between ids, so that each packs into 16 bits. Debian
            # 12's glslc crashes on such text for Vulkan 1.1.
            set(text "${generated}/${name}.spvasm")
            set(ending --target-env=vulkan1.0 -S -o "${text}"
                COMMAND "${TAMIS_GLSLC}" --target-env=vulkan1.0 -c "${text}" -o "${spirv}")
            if(kernel MATCHES "/subgroup_")
                set(ending --target-env=vulkan1.1 -o "${spirv}")
            endif()
            add_custom_command(OUTPUT "${spirv}"
                COMMAND "${TAMIS_GLSLC}" -fshader-stage=compute -std=450 -O -Werror
                        -I "${shaders}/dialect/glsl" -I "${shaders}" -x glsl "${shaders}/${kernel}" ${ending}
                DEPENDS "${shaders}/${kernel}" ${wrapped} ${headers}
                COMMENT "Compiling ${kernel} to SPIR-V" VERBATIM)
        endif()
        add_custom_command(OUTPUT "${generated}/${name}.c"
            COMMAND "${CMAKE_COMMAND}" "-DKERNEL=${kernel}" "-DNAME=${name}"
                    "-DSPIRV=${spirv}" "-DGENERATED=${generated}"
                    -P "${PROJECT_SOURCE_DIR}/cmake/EmbedKernel.cmake"
            DEPENDS ${spirv} "${PROJECT_SOURCE_DIR}/cmake/EmbedKernel.cmake"
                    "${PROJECT_SOURCE_DIR}/cmake/NothingFused.cmake"
            COMMENT "Embedding ${kernel}" VERBATIM)
        target_sources(${target} PRIVATE "${generated}/${name}.c")
    endforeach()
    add_custom_command(OUTPUT "${generated}/opencl_sources.c"
        COMMAND "${CMAKE_COMMAND}" "-DSHADERS=${shaders}" "-DGENERATED=${generated}"
                -P "${PROJECT_SOURCE_DIR}/cmake/EmbedSources.cmake"
        DEPENDS ${sources} ${headers} "${PROJECT_SOURCE_DIR}/cmake/EmbedSources.cmake"
        COMMENT "Embedding the kernels' OpenCL C" VERBATIM)
    target_sources(${target} PRIVATE "${generated}/opencl_sources.c")
    if(compiled)
        add_custom_command(OUTPUT "${generated}/spirv/hash"
            COMMAND "${CMAKE_COMMAND}" "-DSHADERS=${shaders}" "-DHASH_FILE=${generated}/spirv/hash"
                    -P "${PROJECT_SOURCE_DIR}/cmake/ShadersHash.cmake"
            DEPENDS ${compiled} ${sources} VERBATIM)
        target_sources(${target} PRIVATE "${generated}/spirv/hash")
    endif()
    file(CONFIGURE OUTPUT "${generated}/kernels.h" CONTENT "${declarations}")
    target_include_directories(${target} PRIVATE "${generated}")
endfunction()
