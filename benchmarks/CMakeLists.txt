add_subdirectory(reader)

add_executable(step_benchmark step_benchmark.cpp)
target_link_libraries(step_benchmark PRIVATE sprat_cpu benchmark::benchmark_main)

add_executable(row_benchmark row_benchmark.cpp)
target_link_libraries(row_benchmark PRIVATE sprat_settings sprat_shared)
