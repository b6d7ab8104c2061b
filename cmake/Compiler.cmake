include(CheckSymbolExists)
check_symbol_exists(__i386__ "" TAMIS_IS_X86_32)

# The language and warnings of our own targets. Nothing here reaches a consumer.
function(tamis_configure_target target)
    set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
    # The reference rounds each f32 operation on its own and relies on NaN, whatever flags the
    # project around it has.
    if(MSVC)
        target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS _CRT_NONSTDC_NO_WARNINGS)
        # With /fp:strict, a static table of floats cannot hold a division or a NaN.
        target_compile_options(${target} PRIVATE /fp:strict /utf-8)
        return()
    endif()
    target_compile_definitions(${target} PRIVATE _XOPEN_SOURCE=700 _FILE_OFFSET_BITS=64
        $<$<PLATFORM_ID:Darwin,iOS>:_DARWIN_C_SOURCE>)
    target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off
        -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
        -Wno-missing-field-initializers $<$<BOOL:${TAMIS_WERROR}>:-Werror>)
    if(TAMIS_IS_X86_32) # the x87 keeps more bits than an f32 has
        target_compile_options(${target} PRIVATE -msse2 -mfpmath=sse)
    endif()
    if(MINGW)
        target_link_options(${target} PRIVATE -static)
    endif()
endfunction()

# Leaves out of a list the files that are named for the other kind of system.
macro(tamis_keep_own_system sources)
    if(WIN32)
        list(FILTER ${sources} EXCLUDE REGEX "_posix[.]c$")
    else()
        list(FILTER ${sources} EXCLUDE REGEX "_windows[.]c$")
    endif()
endmacro()
