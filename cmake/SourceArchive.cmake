# Read by CPack. A source archive is the project's own folders, and the compiled kernels of a fresh
# build: SPIR-V, and the cpu device's objects for each of TAMIS_ARCHIVE_TRIPLES.
if(NOT CPACK_TOPLEVEL_TAG MATCHES "Source$")
    return()
endif()
set(targets tamis_objects)
if(NOT CPACK_TAMIS_OWN_SYSTEM_ONLY)
    list(APPEND targets tamis_archive_forms)
endif()
execute_process(COMMAND "${CMAKE_COMMAND}" --build "${CPACK_TAMIS_BINARY_DIR}" --target ${targets}
                COMMAND_ERROR_IS_FATAL ANY)
set(tree "${CPACK_TAMIS_BINARY_DIR}/source-archive")
set(entries .ci .clang-format .clang-tidy CHANGELOG.md CMakeLists.txt README.md pyproject.toml
    api backends bench cases cli cmake conformance docs examples host_ref python scripts shaders tests
    tools)
list(TRANSFORM entries PREPEND "${CPACK_TAMIS_SOURCE_DIR}/")
file(REMOVE_RECURSE "${tree}")
file(COPY ${entries} DESTINATION "${tree}" PATTERN __pycache__ EXCLUDE)
file(COPY "${CPACK_TAMIS_BINARY_DIR}/generated/spirv" DESTINATION "${tree}/shaders")
file(COPY "${CPACK_TAMIS_BINARY_DIR}/generated/native" DESTINATION "${tree}/shaders" PATTERN *.d EXCLUDE)
set(CPACK_INSTALLED_DIRECTORIES "${tree};/")
