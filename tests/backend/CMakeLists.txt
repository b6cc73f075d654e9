sprat_test(backend
  SOURCES agreement_test.cpp bfloat16_test.cpp pieces_test.cpp reference_test.cpp sampling_test.cpp
          state_test.cpp
  USES sprat_cpu)
# Under a sanitizer each shape takes fifty times as long.
set(random_shapes 150)
if(SPRAT_SANITIZE)
  set(random_shapes 30)
endif()
target_compile_definitions(backend_tests PRIVATE
                           SPRAT_RANDOM_SHAPES=${random_shapes})

# Problems for the general path. The tests of the GPU use them too.
add_library(sprat_graph_problems STATIC
            graph/builder.cpp graph/problem.cpp graph/random.cpp graph/stable.cpp)
target_link_libraries(sprat_graph_problems PUBLIC sprat_test_support)
sprat_unite(sprat_graph_problems)
sprat_test(graph
  SOURCES graph/cpu_test.cpp graph/executor_test.cpp graph/graph_test.cpp
          graph/reference_test.cpp graph/trainer_test.cpp
  USES sprat_cpu sprat_graph_problems)
target_compile_definitions(sprat_graph_problems PUBLIC SPRAT_RANDOM_SHAPES=${random_shapes})
