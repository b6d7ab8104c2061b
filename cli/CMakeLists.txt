find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# Reading, running, judging and generating cases. The tests use this too.
file(GLOB sources CONFIGURE_DEPENDS cases/*.c suite/*.c)
add_library(tamis_cases STATIC ${sources})
tamis_configure_target(tamis_cases)
target_link_libraries(tamis_cases PUBLIC tamis::static PkgConfig::JANSSON m)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tamis_cli ${sources})
tamis_configure_target(tamis_cli)
set_target_properties(tamis_cli PROPERTIES OUTPUT_NAME tamis)
target_link_libraries(tamis_cli PRIVATE tamis_cases)
