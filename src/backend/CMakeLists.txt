sprat_layer(backend FILES *.cpp reference/*.cpp USES sprat_model sprat_graph)
add_subdirectory(gpu)
sprat_layer(cpu FILES cpu/*.cpp cpu/general/*.cpp USES sprat_backend PRIVATE hwy::hwy)
# Highway includes engines.cpp and kernels.cpp again for each instruction set.
set_target_properties(sprat_cpu PROPERTIES UNITY_BUILD OFF)
# GCC otherwise leaves independent chains of vector instructions one after the other, and a small
# out-of-order window then sees only one of them at a time.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(cpu/engines.cpp PROPERTIES
                              COMPILE_OPTIONS "-fschedule-insns;-fsched-pressure")
endif()
# Fully unrolled and inlined, with checks that keep every vector in memory, the kernels would take
# a quarter of an hour to compile. Their loads and stores are still checked.
if(SPRAT_SANITIZE)
  target_compile_definitions(sprat_cpu PRIVATE SPRAT_UNROLL=)
  target_compile_options(sprat_cpu PRIVATE -U__OPTIMIZE__ -fno-unroll-loops
                         -fno-sanitize=alignment,null,object-size,vptr
                         $<$<BOOL:${SPRAT_BUILD_FUZZERS}>:-fno-sanitize=fuzzer-no-link>)
endif()
