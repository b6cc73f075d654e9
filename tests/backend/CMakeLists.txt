sprat_test(backend
  SOURCES agreement_test.cpp layers_test.cpp reference_test.cpp sampling_test.cpp state_test.cpp
  USES sprat_cpu)
# Under a sanitizer each shape takes fifty times as long.
set(random_shapes 150)
if(SPRAT_SANITIZE)
  set(random_shapes 30)
endif()
target_compile_definitions(backend_tests PRIVATE
                           SPRAT_RANDOM_SHAPES=${random_shapes})
