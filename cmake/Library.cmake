# The library. Its objects are a target of their own, so that tests can reach behind the API.
include(cmake/Kernels.cmake)

find_package(Threads REQUIRED)
# Only the headers: both loaders are opened at run time.
find_path(TAMIS_OPENCL_INCLUDE_DIR CL/cl_icd.h REQUIRED)
find_path(TAMIS_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS "$ENV{VULKAN_SDK}/include" REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS api/*.c backends/*.c host_ref/*.c)
add_library(tamis_objects OBJECT ${sources})
tamis_configure_target(tamis_objects)
tamis_embed_kernels(tamis_objects)
set_target_properties(tamis_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(tamis_objects PRIVATE api/include)
target_include_directories(tamis_objects SYSTEM PRIVATE
    "${TAMIS_OPENCL_INCLUDE_DIR}" "${TAMIS_VULKAN_INCLUDE_DIR}")
if(BUILD_SHARED_LIBS)
    target_compile_definitions(tamis_objects PRIVATE TAMIS_BUILDING_SHARED)
endif()

add_library(tamis $<TARGET_OBJECTS:tamis_objects>)
add_library(tamis::tamis ALIAS tamis)
set_target_properties(tamis PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(tamis PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api/include>)
target_link_libraries(tamis PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
