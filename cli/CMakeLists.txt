find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# Reading, running, judging and generating cases. The tests use this too.
file(GLOB sources CONFIGURE_DEPENDS cases/*.c suite/*.c)
add_library(tamis_cases STATIC ${sources})
tamis_configure_target(tamis_cases)
target_link_libraries(tamis_cases PUBLIC tamis::static PkgConfig::JANSSON m)

# The text of exported reproducers, as arrays.
set(embedded "")
foreach(file types.h opencl.c vulkan.c)
    set(path "${CMAKE_CURRENT_SOURCE_DIR}/conformance/templates/${file}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    get_filename_component(name "${file}" NAME_WE)
    file(READ "${path}" bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(APPEND embedded "static const char ${name}_template[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/templates.h" CONTENT "${embedded}")

file(GLOB sources CONFIGURE_DEPENDS *.c conformance/*.c)
add_executable(tamis_cli ${sources})
tamis_configure_target(tamis_cli)
set_target_properties(tamis_cli PROPERTIES OUTPUT_NAME tamis)
target_include_directories(tamis_cli PRIVATE "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(tamis_cli PRIVATE tamis_cases)
