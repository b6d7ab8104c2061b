# For bench/counts.py.
add_executable(tamis_list_launches list_launches.c)
tamis_configure_target(tamis_list_launches)
target_link_libraries(tamis_list_launches PRIVATE tamis_cases)

add_library(tamis_warps MODULE arithmetic.c memory.c machine.c)
tamis_configure_target(tamis_warps)
target_link_libraries(tamis_warps PRIVATE m)
add_dependencies(tamis_warps tamis_list_launches tamis_cli)
