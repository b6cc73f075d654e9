# Each dependency is a system package if there is one, and otherwise a pinned download.
# Offline, -DFETCHCONTENT_SOURCE_DIR_<NAME>=FOLDER takes the place of both, as does the subfolder
# <name> of SPRAT_SOURCES.

include(FetchContent)

if(SPRAT_SOURCES)
  file(GLOB given_sources RELATIVE ${SPRAT_SOURCES} ${SPRAT_SOURCES}/*)
  foreach(name IN LISTS given_sources)
    string(TOUPPER ${name} upper_name)
    set(FETCHCONTENT_SOURCE_DIR_${upper_name} ${SPRAT_SOURCES}/${name} CACHE PATH "" FORCE)
  endforeach()
endif()

# find_package(PACKAGE ...), unless a folder of sources was given for NAME.
macro(sprat_find name)
  if(NOT FETCHCONTENT_SOURCE_DIR_${name})
    find_package(${ARGN} QUIET)
  endif()
endmacro()

# Builds a dependency from source, statically, and keeps it out of the install and the warnings.
# sprat_fetch(NAME REPOSITORY TAG [FOLDER SUBFOLDER] [SET OPTION=VALUE ...])
function(sprat_fetch name repository tag)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "FOLDER" "SET")
  message(STATUS "Building ${name} from source")
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # Lets the variables below override its options.
  set(CMAKE_POLICY_DEFAULT_CMP0063 NEW)  # Hides its symbols, like ours.
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  set(BUILD_SHARED_LIBS OFF)
  set(BUILD_TESTING OFF)
  foreach(setting IN LISTS arg_SET)
    string(REPLACE "=" ";" setting ${setting})
    set(${setting})
  endforeach()
  # A subfolder that does not exist makes FetchContent download without adding.
  FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  add_subdirectory(${${name}_SOURCE_DIR}/${arg_FOLDER} ${${name}_BINARY_DIR} EXCLUDE_FROM_ALL)
  set(${name}_SOURCE_DIR ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

function(sprat_mark_as_system target)
  get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
  set_target_properties(${target} PROPERTIES INTERFACE_SYSTEM_INCLUDE_DIRECTORIES "${folders}")
endfunction()

find_package(Threads REQUIRED)
if(WIN32)
  set(ZLIB_USE_STATIC_LIBS ON)
  # src/system provides it, over the system's code pages.
  add_library(Iconv::Iconv INTERFACE IMPORTED)
  target_include_directories(Iconv::Iconv INTERFACE ${PROJECT_SOURCE_DIR}/src/system/windows)
else()
  find_package(Iconv REQUIRED)
endif()
find_package(ZLIB REQUIRED)
find_package(PkgConfig QUIET)

sprat_find(FMT fmt 9)
if(NOT fmt_FOUND)
  sprat_fetch(fmt https://github.com/fmtlib/fmt 9.1.0)
  sprat_mark_as_system(fmt)
endif()

sprat_find(HIGHWAY hwy 1.0.3)
if(NOT hwy_FOUND)
  sprat_fetch(highway https://github.com/google/highway 1.0.3
              SET HWY_ENABLE_CONTRIB=OFF HWY_ENABLE_EXAMPLES=OFF HWY_ENABLE_INSTALL=OFF
                  HWY_ENABLE_TESTS=OFF)
  sprat_mark_as_system(hwy)
  add_library(hwy::hwy ALIAS hwy)
endif()

sprat_find(FAST_FLOAT FastFloat)
if(NOT FastFloat_FOUND)
  sprat_fetch(fast_float https://github.com/fastfloat/fast_float v3.9.0)
  sprat_mark_as_system(fast_float)
  if(NOT TARGET FastFloat::fast_float)
    add_library(FastFloat::fast_float ALIAS fast_float)
  endif()
endif()

sprat_find(JSON nlohmann_json 3.10)
if(NOT nlohmann_json_FOUND)
  sprat_fetch(json https://github.com/nlohmann/json v3.11.2 SET JSON_SystemInclude=ON)
endif()

sprat_find(CLI11 CLI11 2.1)
if(NOT CLI11_FOUND)
  sprat_fetch(cli11 https://github.com/CLIUtils/CLI11 v2.1.2)
  sprat_mark_as_system(CLI11)
endif()

# A library of headers alone, as the target sprat_NAME.
function(sprat_headers name header repository tag folder)
  find_path(${name}_INCLUDE_DIR ${header})
  string(TOUPPER ${name} upper_name)
  if(FETCHCONTENT_SOURCE_DIR_${upper_name} OR NOT ${name}_INCLUDE_DIR)
    message(STATUS "Taking ${name} from source")
    FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(${name})
    set(${name}_INCLUDE_DIR ${${name}_SOURCE_DIR}/${folder})
  endif()
  add_library(sprat_${name} INTERFACE)
  target_include_directories(sprat_${name} SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
endfunction()

sprat_headers(protozero protozero/pbf_writer.hpp https://github.com/mapbox/protozero v1.7.1 include)
sprat_headers(opencl CL/cl.h https://github.com/KhronosGroup/OpenCL-Headers v2023.02.06 .)

if(PKG_CONFIG_FOUND)
  pkg_check_modules(system_zstd QUIET IMPORTED_TARGET libzstd)
  pkg_check_modules(system_uchardet QUIET IMPORTED_TARGET uchardet)
  pkg_check_modules(system_utf8proc QUIET IMPORTED_TARGET libutf8proc)
endif()

add_library(sprat_zstd INTERFACE)
if(system_zstd_FOUND AND NOT FETCHCONTENT_SOURCE_DIR_ZSTD)
  target_link_libraries(sprat_zstd INTERFACE PkgConfig::system_zstd)
else()
  sprat_fetch(zstd https://github.com/facebook/zstd v1.5.4 FOLDER build/cmake
              SET ZSTD_BUILD_PROGRAMS=OFF ZSTD_BUILD_SHARED=OFF ZSTD_LEGACY_SUPPORT=OFF
                  ZSTD_MULTITHREAD_SUPPORT=OFF)
  target_link_libraries(sprat_zstd INTERFACE libzstd_static)
  target_include_directories(sprat_zstd SYSTEM INTERFACE ${zstd_SOURCE_DIR}/lib)
endif()

add_library(sprat_uchardet INTERFACE)
if(system_uchardet_FOUND AND NOT FETCHCONTENT_SOURCE_DIR_UCHARDET)
  target_link_libraries(sprat_uchardet INTERFACE PkgConfig::system_uchardet)
else()
  sprat_fetch(uchardet https://gitlab.freedesktop.org/uchardet/uchardet.git v0.0.7
              SET BUILD_BINARY=OFF)
  # It registers its own tests whatever it is told, though they are never built.
  get_property(uchardet_tests DIRECTORY ${uchardet_SOURCE_DIR}/test PROPERTY TESTS)
  file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake
       "set(CTEST_CUSTOM_TESTS_IGNORE ${uchardet_tests})\n")
  target_link_libraries(sprat_uchardet INTERFACE libuchardet)
  target_include_directories(sprat_uchardet SYSTEM INTERFACE ${uchardet_SOURCE_DIR}/src)
endif()

add_library(sprat_utf8proc INTERFACE)
if(system_utf8proc_FOUND AND NOT FETCHCONTENT_SOURCE_DIR_UTF8PROC)
  target_link_libraries(sprat_utf8proc INTERFACE PkgConfig::system_utf8proc)
else()
  sprat_fetch(utf8proc https://github.com/JuliaStrings/utf8proc v2.8.0 SET UTF8PROC_INSTALL=OFF)
  sprat_mark_as_system(utf8proc)
  target_link_libraries(sprat_utf8proc INTERFACE utf8proc)
endif()

if(SPRAT_BUILD_TESTS)
  sprat_find(GOOGLETEST GTest)
  if(NOT TARGET GTest::gmock)
    sprat_fetch(googletest https://github.com/google/googletest release-1.12.1)
    sprat_unoptimised(gtest gtest_main gmock)
  endif()
  sprat_find(RAPIDCHECK rapidcheck)
  if(NOT rapidcheck_FOUND)
    sprat_fetch(rapidcheck https://github.com/emil-e/rapidcheck
                a5724ea5b0b00147109b0605c377f1e54c353ba2)
    sprat_mark_as_system(rapidcheck)
    sprat_unoptimised(rapidcheck)
  endif()
endif()

if(SPRAT_BUILD_BENCHMARKS)
  sprat_find(BENCHMARK benchmark)
  if(NOT benchmark_FOUND)
    sprat_fetch(benchmark https://github.com/google/benchmark v1.7.1
                SET BENCHMARK_ENABLE_TESTING=OFF)
  endif()
endif()
