# The language and warnings of our own targets. Nothing here reaches a consumer.
function(tamis_configure_target target)
    set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
    if(MSVC)
        return()
    endif()
    target_compile_definitions(${target} PRIVATE _XOPEN_SOURCE=700 _FILE_OFFSET_BITS=64)
    # The reference rounds each f32 operation on its own; a fused multiply-add would change it.
    target_compile_options(${target} PRIVATE -ffp-contract=off
        -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
        -Wno-missing-field-initializers $<$<BOOL:${TAMIS_WERROR}>:-Werror>)
endfunction()
