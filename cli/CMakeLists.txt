add_library(tamis_tool_libraries INTERFACE)
if(TAMIS_FETCH)
    tamis_fetch_library(jansson)
    tamis_fetch_library(libuv)
    target_compile_options(uv_a PRIVATE -w)
    set_target_properties(uv_a PROPERTIES C_STANDARD 11) # it asks for C90, in which the NDK lacks LLONG_MAX
    target_include_directories(tamis_tool_libraries SYSTEM INTERFACE
        "${PROJECT_BINARY_DIR}/jansson/include" $<TARGET_PROPERTY:uv_a,INTERFACE_INCLUDE_DIRECTORIES>)
    target_link_libraries(tamis_tool_libraries INTERFACE jansson uv_a)
else()
    find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)
    find_library(JANSSON_LIBRARY jansson REQUIRED)
    find_path(LIBUV_INCLUDE_DIR uv.h REQUIRED)
    # Static where it can be, so that the tool can be copied to a machine without it.
    find_library(LIBUV_LIBRARY NAMES uv_a libuv.a uv REQUIRED)
    target_include_directories(tamis_tool_libraries SYSTEM INTERFACE
        "${JANSSON_INCLUDE_DIR}" "${LIBUV_INCLUDE_DIR}")
    target_link_libraries(tamis_tool_libraries INTERFACE "${JANSSON_LIBRARY}" "${LIBUV_LIBRARY}")
endif()
target_link_libraries(tamis_tool_libraries INTERFACE ${TAMIS_SYSTEM_LIBRARIES})

# Reading, running, judging and generating cases. The tests use this too.
file(GLOB sources CONFIGURE_DEPENDS cases/*.c suite/*.c)
tamis_keep_own_system(sources)
add_library(tamis_cases STATIC ${sources})
tamis_configure_target(tamis_cases)
target_link_libraries(tamis_cases PUBLIC tamis::static tamis_tool_libraries)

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
tamis_keep_own_system(sources)
add_executable(tamis_cli ${sources})
tamis_configure_target(tamis_cli)
set_target_properties(tamis_cli PROPERTIES OUTPUT_NAME tamis)
target_include_directories(tamis_cli PRIVATE "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(tamis_cli PRIVATE tamis_cases)

if(WIN32)
    target_sources(tamis_cli PRIVATE windows/tamis.rc)
endif()
if(MSVC)
    if(NOT TAMIS_FETCH)
        message(FATAL_ERROR "With MSVC the tool needs TAMIS_FETCH, or set TAMIS_BUILD_CLI=OFF")
    endif()
    # The manifest is a resource, and the tool's own symbols must not take the library's file names.
    target_link_options(tamis_cli PRIVATE /MANIFEST:NO)
    set_target_properties(tamis_cli PROPERTIES PDB_NAME tamis_cli ARCHIVE_OUTPUT_NAME tamis_cli)
    tamis_fetch_library(wingetopt) # for getopt_long
    target_link_libraries(tamis_cli PRIVATE wingetopt)
endif()
