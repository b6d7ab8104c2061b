# What a wheel holds besides the Python files. A wheel has no links, so the library has one name.
install(FILES "$<TARGET_FILE:tamis>" DESTINATION tamis RENAME libtamis.so)
install(TARGETS tamis_cli DESTINATION "${SKBUILD_SCRIPTS_DIR}")
