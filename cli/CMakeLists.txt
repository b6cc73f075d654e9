add_executable(sprat_command
  commands.cpp common.cpp flags.cpp learning_flags.cpp main.cpp mistakes.cpp output.cpp
  paths.cpp values.cpp
  bench.cpp completion.cpp devices.cpp doctor.cpp evaluate.cpp export.cpp inspect.cpp predict.cpp
  train.cpp tune.cpp)
target_link_libraries(sprat_command PRIVATE
                      sprat_api sprat_bench sprat_report sprat_doctor_report CLI11::CLI11)
sprat_unite(sprat_command)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Loading a library that nothing calls would be most of a small job's time.
  target_link_options(sprat_command PRIVATE LINKER:--as-needed)
endif()
set_target_properties(sprat_command PROPERTIES
                      OUTPUT_NAME sprat RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
