file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(sprat_command ${sources})
target_link_libraries(sprat_command PRIVATE
                      sprat_api sprat_bench sprat_report sprat_doctor_report CLI11::CLI11)
sprat_unite(sprat_command)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Loading a library that nothing calls would be most of a small job's time.
  target_link_options(sprat_command PRIVATE LINKER:--as-needed)
endif()
set_target_properties(sprat_command PROPERTIES
                      OUTPUT_NAME sprat RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
