# A driver's threads meet in ways that ThreadSanitizer cannot see.
if(under_tsan)
  return()
endif()

sprat_test(gpu SOURCES general_test.cpp paths_test.cpp planning_test.cpp workload.cpp
           USES sprat_cpu sprat_graph_problems sprat_train)

# The rest tests kernels and declarations, to which a sanitizer adds nothing.
if(SPRAT_SANITIZE)
  return()
endif()

find_file(SPRAT_OCLGRIND_ICD liboclgrind-rt-icd.so PATH_SUFFIXES lib/oclgrind lib)
if(SPRAT_OCLGRIND_ICD)
  set(vendors ${CMAKE_CURRENT_BINARY_DIR}/oclgrind)
  file(WRITE ${vendors}/oclgrind.icd "${SPRAT_OCLGRIND_ICD}\n")
  sprat_test(oclgrind SOURCES oclgrind_test.cpp USES sprat_cpu sprat_graph_problems
             ENVIRONMENT OCL_ICD_VENDORS=${vendors} OCLGRIND_CHECK_API=1 OCLGRIND_DATA_RACES=1
                         OCLGRIND_UNINITIALIZED=1 OCLGRIND_UNIFORM_WRITES=1 OCLGRIND_MAX_ERRORS=200)
else()
  message(${missing_tool} "Oclgrind is not installed, so the kernels are not checked for races.")
endif()

find_path(SPRAT_CUDA_HEADERS cuda.h HINTS ${nvidia_folders} PATH_SUFFIXES include)
find_path(SPRAT_NVRTC_HEADERS nvrtc.h HINTS ${nvidia_folders} PATH_SUFFIXES include)
find_path(SPRAT_NVRTC_12 libnvrtc.so.12 HINTS ${nvidia_folders} PATH_SUFFIXES lib lib64)
find_path(SPRAT_CUBLAS_HEADERS cublas_v2.h HINTS ${nvidia_folders} PATH_SUFFIXES include)
if(NOT SPRAT_CUDA_HEADERS OR NOT SPRAT_NVRTC_HEADERS OR NOT SPRAT_NVRTC_12
   OR NOT SPRAT_CUBLAS_HEADERS)
  message(${missing_tool} "CUDA's headers or NVRTC 12 are missing, so the CUDA driver is not tested.")
  return()
endif()
add_library(sprat_cuda_headers INTERFACE)
target_include_directories(sprat_cuda_headers SYSTEM INTERFACE
                           ${SPRAT_CUDA_HEADERS} ${SPRAT_NVRTC_HEADERS})

sprat_test(cuda SOURCES cuda_headers_test.cpp nvrtc_test.cpp
           ENVIRONMENT SPRAT_LIBRARY_PATH=${SPRAT_NVRTC_12})
# All from one release, since cuBLAS's header needs many of its others.
target_include_directories(cuda_tests SYSTEM PRIVATE ${SPRAT_CUBLAS_HEADERS})

add_executable(kernel_report kernel_report.cpp workload.cpp)
target_include_directories(kernel_report PRIVATE ..)
target_link_libraries(kernel_report PRIVATE sprat_gpu sprat_system)
sprat_unoptimised(kernel_report)
add_custom_target(gpu_report USES_TERMINAL
  COMMAND ${CMAKE_COMMAND} -E env SPRAT_LIBRARY_PATH=${SPRAT_NVRTC_12} $<TARGET_FILE:kernel_report>
  DEPENDS kernel_report)

# One file under the names of the driver and of each NVRTC, so that it hides any real ones.
set(stand_in ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
add_library(stand_in_cuda MODULE stand_in_cuda.cpp)
target_link_libraries(stand_in_cuda PRIVATE sprat_gpu sprat_cuda_headers)
target_link_options(stand_in_cuda PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(stand_in_cuda PROPERTIES
                      OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${stand_in})
file(MAKE_DIRECTORY ${stand_in})
foreach(version 11.2 12 13)
  file(CREATE_LINK libcuda.so.1 ${stand_in}/libnvrtc.so.${version} SYMBOLIC)
endforeach()

# The general path through CUDA's queue, which records a step and replays it.
add_test(NAME gpu.stand_in COMMAND graph_tests --gtest_filter=*GraphTraining*/cuda0_tiled)
set_tests_properties(gpu.stand_in PROPERTIES
  ENVIRONMENT "SPRAT_LIBRARY_PATH=${stand_in};SPRAT_CACHE_DIR="
  FAIL_REGULAR_EXPRESSION "Running 0 tests")
add_dependencies(graph_tests stand_in_cuda)
