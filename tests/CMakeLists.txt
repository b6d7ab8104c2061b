find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

function(tamis_add_tests target)
    add_executable(${target} support/support.c ${ARGN} $<TARGET_OBJECTS:tamis_objects>)
    tamis_configure_target(${target})
    target_link_libraries(${target} PRIVATE tamis_cases PkgConfig::CRITERION Threads::Threads
                          ${CMAKE_DL_LIBS})
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS api/*.c backends/*.c cli/*.c host_ref/*.c)
tamis_add_tests(tamis_tests ${sources})
target_compile_definitions(tamis_tests PRIVATE
    TAMIS_BIN_DIR="$<TARGET_FILE_DIR:tamis_cli>" TAMIS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(tamis_tests tamis_cli hello find_peaks)
add_test(NAME tamis_tests COMMAND tamis_tests)

# Gigabytes and minutes, so they are not among the tests that ctest runs.
tamis_add_tests(tamis_large_tests large/large.c)
