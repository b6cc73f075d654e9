include(GoogleTest)

set(SPRAT_DATA "" CACHE PATH "Outside data for the conformance tests: see docs/contributing.md")
if(SPRAT_DATA)
  set(SPRAT_CSV_SUITES ${SPRAT_DATA}/csv-suites)
endif()

add_library(sprat_test_support INTERFACE)
target_include_directories(sprat_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sprat_test_support INTERFACE
                      sprat_system sprat_gpu GTest::gtest_main GTest::gmock rapidcheck)
string(COMPARE EQUAL "${SPRAT_SANITIZE}" thread under_tsan)
target_compile_definitions(sprat_test_support INTERFACE SPRAT_UNDER_TSAN=${under_tsan})

# All that CTest runs. The sanitizer builds make nothing else.
add_custom_target(test_programs)

# One GoogleTest program: sprat_test(NAME SOURCES ... USES ... [ENVIRONMENT NAME=VALUE ...])
# With an environment, the whole program is one test to CTest.
function(sprat_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;ENVIRONMENT")
  if(WIN32)
    list(REMOVE_ITEM arg_SOURCES cgroup_test.cpp)
  else()
    list(FILTER arg_SOURCES EXCLUDE REGEX _windows_test)
  endif()
  add_executable(${name}_tests ${arg_SOURCES})
  add_dependencies(test_programs ${name}_tests)
  target_link_libraries(${name}_tests PRIVATE sprat_test_support ${arg_USES})
  sprat_unoptimised(${name}_tests)
  sprat_unite(${name}_tests)
  set(cache SPRAT_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
  if(arg_ENVIRONMENT)
    add_test(NAME gpu.${name} COMMAND ${name}_tests)
    set_property(TEST gpu.${name} PROPERTY ENVIRONMENT ${cache} ${arg_ENVIRONMENT})
  else()
    gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
                         DISCOVERY_TIMEOUT 60 PROPERTIES ENVIRONMENT ${cache})
  endif()
endfunction()

# The mode of a message that a tool is missing.
set(missing_tool WARNING)
if(SPRAT_STRICT AND NOT CMAKE_CROSSCOMPILING)
  set(missing_tool FATAL_ERROR)
endif()

# NVIDIA's headers and NVRTC come from the wheels of requirements-dev.txt, or else from a toolkit.
file(GLOB nvidia_folders ${PROJECT_SOURCE_DIR}/.venv/lib/python3*/site-packages/nvidia/cu*)
list(SORT nvidia_folders ORDER DESCENDING)  # Those of CUDA 12 before cu13.
list(APPEND nvidia_folders $ENV{CUDA_PATH} /usr/local/cuda)

add_subdirectory(base)
add_subdirectory(system)
add_subdirectory(table)
add_subdirectory(options)
add_subdirectory(model)
add_subdirectory(backend)
add_subdirectory(gpu)
add_subdirectory(train)
add_subdirectory(tune)
add_subdirectory(bench)
add_subdirectory(doctor)
add_subdirectory(report)
