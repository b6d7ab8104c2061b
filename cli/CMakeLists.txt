file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tamis_cli ${sources})
tamis_configure_target(tamis_cli)
set_target_properties(tamis_cli PROPERTIES OUTPUT_NAME tamis)
target_link_libraries(tamis_cli PRIVATE tamis_conformance)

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
