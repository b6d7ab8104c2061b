add_subdirectory(warps)

add_executable(tamis_launch_times launch_times.c)
tamis_configure_target(tamis_launch_times)
target_link_libraries(tamis_launch_times PRIVATE tamis_cases)

if(TAMIS_WITH_OPENCL AND TAMIS_WITH_VULKAN AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_executable(tamis_run_cost run_cost.c)
    tamis_configure_target(tamis_run_cost)
    target_link_libraries(tamis_run_cost PRIVATE tamis_conformance)
    target_link_options(tamis_run_cost PRIVATE LINKER:--wrap=tms_library_function)
endif()
