# Read by CPack. A source archive is the project's own folders, and the SPIR-V of a fresh build.
if(NOT CPACK_TOPLEVEL_TAG MATCHES "Source$")
    return()
endif()
execute_process(COMMAND "${CMAKE_COMMAND}" --build "${CPACK_TAMIS_BINARY_DIR}" --target tamis_objects
                COMMAND_ERROR_IS_FATAL ANY)
set(tree "${CPACK_TAMIS_BINARY_DIR}/source-archive")
set(entries .ci .clang-format .clang-tidy CHANGELOG.md CMakeLists.txt README.md pyproject.toml
    api backends bench cases cli cmake conformance docs examples host_ref python scripts shaders tests
    tools)
list(TRANSFORM entries PREPEND "${CPACK_TAMIS_SOURCE_DIR}/")
file(REMOVE_RECURSE "${tree}")
file(COPY ${entries} DESTINATION "${tree}" PATTERN __pycache__ EXCLUDE)
file(COPY "${CPACK_TAMIS_BINARY_DIR}/generated/spirv" DESTINATION "${tree}/shaders")
set(CPACK_INSTALLED_DIRECTORIES "${tree};/")
