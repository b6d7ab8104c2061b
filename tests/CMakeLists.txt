find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

function(tamis_add_tests target)
    add_executable(${target} support/support.c support/sample.c support/faults.c support/disguise.c
                   support/opencl_faults.c support/vulkan_faults.c support/sweep.c ${ARGN})
    tamis_configure_target(${target})
    # Criterion's macros take far longer to optimise than to run.
    target_compile_options(${target} PRIVATE -O0)
    target_link_libraries(${target} PRIVATE tamis_conformance PkgConfig::CRITERION)
    target_link_options(${target} PRIVATE
        LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free,--wrap=tms_library_function)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS api/*.c backends/*.c cases/*.c cli/*.c conformance/*.c
     host_ref/*.c shaders/*.c)
tamis_add_tests(tamis_tests support/shell.c ${sources})
target_compile_definitions(tamis_tests PRIVATE
    TAMIS_BIN_DIR="$<TARGET_FILE_DIR:tamis_cli>" TAMIS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(tamis_tests PRIVATE OpenCL)
add_dependencies(tamis_tests tamis_cli hello generate detect find_peaks vulkan_frames opencl_frames
                 nearest_neighbours)
add_library(faulty_opencl MODULE support/faulty_opencl.c)
tamis_configure_target(faulty_opencl)
target_link_libraries(faulty_opencl PRIVATE OpenCL ${CMAKE_DL_LIBS})
target_link_options(faulty_opencl PRIVATE LINKER:--no-as-needed)
target_compile_definitions(tamis_tests PRIVATE FAULTY_OPENCL="$<TARGET_FILE:faulty_opencl>")
add_dependencies(tamis_tests faulty_opencl)
add_executable(deqp_stand_in support/deqp_stand_in.c)
tamis_configure_target(deqp_stand_in)
target_link_libraries(deqp_stand_in PRIVATE tamis_conformance)
add_dependencies(tamis_tests deqp_stand_in)
add_test(NAME tamis_tests COMMAND tamis_tests --filter "!(slow)/*")

add_executable(tamis_threads threads/threads.c)
tamis_configure_target(tamis_threads)
target_link_libraries(tamis_threads PRIVATE tamis::static)
add_dependencies(tamis_tests tamis_threads)

# Gigabytes and minutes, so they are not among the tests that ctest runs.
tamis_add_tests(tamis_large_tests large/large.c)

# These are built in other ways; this puts them before the warnings and clang-tidy too.
add_library(tamis_packaging_checks OBJECT packaging/headers.c packaging/unload.c
            ../conformance/export/templates/opencl.c ../conformance/export/templates/vulkan.c)
tamis_configure_target(tamis_packaging_checks)
target_link_libraries(tamis_packaging_checks PRIVATE tamis::tamis)

# For scripts/fuzz. Without libFuzzer they are only compiled, for the warnings and clang-tidy.
foreach(name npy cases cache tuning plans)
    if(TAMIS_FUZZ)
        add_executable(fuzz_${name} fuzz/${name}.c)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(fuzz_${name} OBJECT fuzz/${name}.c)
    endif()
    tamis_configure_target(fuzz_${name})
    target_link_libraries(fuzz_${name} PRIVATE tamis_conformance)
endforeach()
add_executable(fuzz_seeds fuzz/seeds.c)
tamis_configure_target(fuzz_seeds)
target_link_libraries(fuzz_seeds PRIVATE tamis_conformance)
