# What a wheel holds besides the Python files. A wheel has no links, so the library has one name.
install(FILES "$<TARGET_FILE:tamis>" DESTINATION tamis RENAME libtamis${CMAKE_SHARED_LIBRARY_SUFFIX})
if(TAMIS_BUILD_CLI)
    install(TARGETS tamis_cli DESTINATION "${SKBUILD_SCRIPTS_DIR}")
endif()
