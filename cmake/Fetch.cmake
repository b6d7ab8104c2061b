# What TAMIS_FETCH downloads. FETCHCONTENT_SOURCE_DIR_<NAME> names a copy to use in its place.
if(NOT TAMIS_FETCH)
    return()
endif()
include(FetchContent)

# A folder that is not there keeps FetchContent from adding their targets and install rules.
function(tamis_declare name repository commit)
    FetchContent_Declare(${name} GIT_REPOSITORY "https://github.com/${repository}.git"
                         GIT_TAG ${commit} SOURCE_SUBDIR none)
endfunction()
tamis_declare(jansson akheron/jansson 684e18c927e89615c2d501737e90018f4930d6c5) # 2.14
tamis_declare(libuv libuv/libuv 8fb9cb919489a48880680a56efecff6a7dfb4504) # 1.50.0
tamis_declare(wingetopt alex85k/wingetopt 98ea94f3d77890678da28230aa156b225cc14974)
tamis_declare(stb nothings/stb 31c1ad37456438565541f4919958214b6e762fb4)
tamis_declare(opencl_headers KhronosGroup/OpenCL-Headers 4ea6df132107e3b4b9407f903204b5522fdffcd6)
tamis_declare(vulkan_headers KhronosGroup/Vulkan-Headers 952f776f6573aafbb62ea717d871cd1d6816c387)

# Adds a library's own build, as a static one that is never installed.
function(tamis_fetch_library name)
    set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
    set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
    set(BUILD_SHARED_LIBS OFF)
    set(LIBUV_BUILD_SHARED OFF)
    set(JANSSON_BUILD_DOCS OFF)
    set(JANSSON_EXAMPLES OFF)
    set(JANSSON_INSTALL OFF)
    set(JANSSON_WITHOUT_TESTS ON)
    FetchContent_MakeAvailable(${name})
    add_subdirectory("${${name}_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/${name}" EXCLUDE_FROM_ALL)
endfunction()
