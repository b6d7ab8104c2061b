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

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
tamis_keep_own_system(sources)
add_library(tamis_cases STATIC ${sources})
tamis_configure_target(tamis_cases)
target_link_libraries(tamis_cases PUBLIC tamis::static tamis_tool_libraries)
