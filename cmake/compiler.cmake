# Language level, warnings and sanitizers.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(SPRAT_SANITIZE)
  add_compile_options(-fsanitize=${SPRAT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SPRAT_SANITIZE})
endif()
if(SPRAT_BUILD_FUZZERS)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(WIN32)
  add_compile_definitions(_WIN32_WINNT=0x0A00 _CRT_SECURE_NO_WARNINGS)
endif()
if(MSVC)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:/utf-8;/bigobj>")
elseif(MINGW)
  # The programs need no DLL but the system's, and have as much stack as on Linux.
  add_link_options(-static LINKER:--stack,8388608)
  # On Windows GCC aligns the stack to 16 bytes, and yet spills wider vectors with aligned moves.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj,-muse-unaligned-vector-move>)
  endif()
endif()

# For the tests' own code, which is not worth the compiler's time.
function(sprat_unoptimised)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<IF:$<BOOL:${MSVC}>,/Od,-O0>)
  endforeach()
endfunction()

# Linked by every target of ours, and by no dependency.
add_library(sprat_settings INTERFACE)
target_include_directories(sprat_settings INTERFACE
                           ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(sprat_settings INTERFACE SPRAT_VERSION="${PROJECT_VERSION}")
# Products are fused only where the code says so, or results would depend on inlining.
if(MSVC)
  target_compile_options(sprat_settings INTERFACE /W3 /permissive- /Zc:preprocessor /fp:precise
                         $<$<BOOL:${SPRAT_STRICT}>:/WX>)
else()
  target_compile_options(sprat_settings INTERFACE
                         -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                         -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
                         $<$<BOOL:${SPRAT_STRICT}>:-Werror>)
endif()
# GCC takes each of the files that are compiled together for a header.
if(SPRAT_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(sprat_settings INTERFACE -Wno-subobject-linkage)
endif()
# GCC 12 sees overlapping copies in correct std::string concatenations.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(sprat_settings INTERFACE -Wno-restrict)
endif()

# Most of a file's time goes on the same headers and templates, so a target's files are compiled
# several at once. `make tidy` takes them all at once, which finds any name that two share.
function(sprat_unite target)
  set_target_properties(${target} PROPERTIES
                        UNITY_BUILD ${SPRAT_UNITY} UNITY_BUILD_BATCH_SIZE ${SPRAT_UNITY_BATCH})
endfunction()

# One static library for one folder of src/: sprat_layer(NAME [FILES ...] USES ... PRIVATE ...)
# FILES are patterns. Without any it takes all that lies below, so a new file needs no line here.
function(sprat_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;USES;PRIVATE")
  if(arg_FILES)
    file(GLOB sources CONFIGURE_DEPENDS ${arg_FILES})
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  endif()
  add_library(sprat_${name} STATIC ${sources})
  target_link_libraries(sprat_${name} PUBLIC sprat_settings ${arg_USES} PRIVATE ${arg_PRIVATE})
  sprat_unite(sprat_${name})
endfunction()
