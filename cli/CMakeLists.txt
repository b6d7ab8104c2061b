file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(tamis_cli ${sources})
tamis_configure_target(tamis_cli)
set_target_properties(tamis_cli PROPERTIES OUTPUT_NAME tamis)
target_link_libraries(tamis_cli PRIVATE tamis_conformance)

find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
if(NOT STB_INCLUDE_DIR AND TAMIS_FETCH)
    FetchContent_MakeAvailable(stb)
    set(STB_INCLUDE_DIR "${stb_SOURCE_DIR}")
elseif(NOT STB_INCLUDE_DIR)
    message(FATAL_ERROR "The tool needs stb_image.h: install stb, name its folder in STB_INCLUDE_DIR, "
                        "or set TAMIS_FETCH=ON")
endif()
target_include_directories(tamis_cli SYSTEM PRIVATE "${STB_INCLUDE_DIR}")
if(NOT MSVC) # it takes far longer to optimise fully than to run
    set_source_files_properties(pictures/stb.c PROPERTIES COMPILE_OPTIONS "-O1;-w")
endif()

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
