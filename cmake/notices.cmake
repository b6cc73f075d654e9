# Gathers the licences of the code that is compiled into the binaries, or shipped beside them, into
# THIRD_PARTY_NOTICES.txt in the build folder. Each is taken from the copy that the build uses.

set(SPRAT_NOTICES ${PROJECT_BINARY_DIR}/THIRD_PARTY_NOTICES.txt)
file(WRITE ${SPRAT_NOTICES} "sprat contains the following libraries, each under its own licence.\n"
     "The source of each is at the address given.\n")

function(sprat_append_notice title)
  string(REPEAT = 79 rule)
  file(APPEND ${SPRAT_NOTICES} "\n${rule}\n${title}\n${rule}\n")
  foreach(path IN LISTS ARGN)
    file(READ ${path} text)
    file(APPEND ${SPRAT_NOTICES} "\n${text}")
    # Debian's notices only point to the best-known licences.
    string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" named "${text}")
    set_property(GLOBAL APPEND PROPERTY sprat_named_licences ${named})
  endforeach()
endfunction()

# sprat_notice(NAME ADDRESS [PACKAGES SYSTEM_PACKAGE ...] [FILES PATTERN ...])
function(sprat_notice name address)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "PACKAGES;FILES")
  FetchContent_GetProperties(${name} SOURCE_DIR source)
  set(patterns ${arg_FILES})
  if(source)
    set(patterns ${source}/LICENSE* ${source}/COPYING)
  endif()
  file(GLOB found LIST_DIRECTORIES false ${patterns})
  foreach(root IN LISTS CMAKE_FIND_ROOT_PATH ITEMS "")
    foreach(package IN LISTS arg_PACKAGES)
      if(NOT found)
        file(GLOB found ${root}/usr/share/doc/${package}/copyright
                        ${root}/usr/share/licenses/${package}/*)
      endif()
    endforeach()
  endforeach()
  if(NOT found AND SPRAT_REQUIRE_NOTICES)
    message(FATAL_ERROR "The licence of ${name} was not found, and a release must carry it.")
  endif()
  sprat_append_notice("${name}: ${address}" ${found})
endfunction()

sprat_notice(cli11 https://github.com/CLIUtils/CLI11 PACKAGES libcli11-dev cli11 cli11-devel)
sprat_notice(fast_float https://github.com/fastfloat/fast_float
             PACKAGES libfast-float-dev fast_float fast_float-devel)
sprat_notice(fmt https://github.com/fmtlib/fmt PACKAGES libfmt-dev fmt)
sprat_notice(highway https://github.com/google/highway PACKAGES libhwy-dev highway)
sprat_notice(json https://github.com/nlohmann/json
             PACKAGES nlohmann-json3-dev nlohmann-json json-devel)
sprat_notice(opencl https://github.com/KhronosGroup/OpenCL-Headers
             PACKAGES opencl-c-headers opencl-headers)
sprat_notice(protozero https://github.com/mapbox/protozero
             PACKAGES libprotozero-dev protozero protozero-devel)
sprat_notice(uchardet https://gitlab.freedesktop.org/uchardet/uchardet
             PACKAGES libuchardet-dev uchardet)
sprat_notice(utf8proc https://github.com/JuliaStrings/utf8proc
             PACKAGES libutf8proc-dev utf8proc libutf8proc)
sprat_notice(zstd https://github.com/facebook/zstd PACKAGES libzstd-dev libzstd zstd)
# Elsewhere these are the system's own.
if(WIN32)
  sprat_notice(zlib https://zlib.net PACKAGES libz-mingw-w64-dev libz-mingw-w64)
endif()
if(MINGW)
  sprat_notice(mingw-w64 https://www.mingw-w64.org PACKAGES mingw-w64-common)
endif()
if(SPRAT_BUILD_PYTHON)
  # nanobind_ROOT is the folder "cmake" of its Python package.
  sprat_notice(nanobind https://github.com/wjakob/nanobind
               FILES ${nanobind_ROOT}/../../nanobind-*.dist-info/LICENSE*
                     ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE*)
  # Its licence heads each of its files, and nanobind ships no other copy.
  file(READ ${nanobind_ROOT}/../ext/robin_map/include/tsl/robin_map.h head LIMIT 2000)
  string(REGEX REPLACE "\\*/.*" "*/\n" head "${head}")
  file(WRITE ${PROJECT_BINARY_DIR}/robin_map_licence.txt "${head}")
  sprat_notice(robin_map https://github.com/Tessil/robin-map
               FILES ${PROJECT_BINARY_DIR}/robin_map_licence.txt)
endif()

get_property(named_licences GLOBAL PROPERTY sprat_named_licences)
list(REMOVE_DUPLICATES named_licences)
foreach(path IN LISTS named_licences)
  if(EXISTS ${path})
    sprat_append_notice(${path} ${path})
  endif()
endforeach()

install(FILES ${SPRAT_NOTICES} TYPE DOC)
if(SKBUILD)
  install(FILES ${SPRAT_NOTICES} DESTINATION ${SKBUILD_METADATA_DIR}/licenses
          COMPONENT python EXCLUDE_FROM_ALL)
endif()
