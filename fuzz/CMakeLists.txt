# One libFuzzer program, and a short seeded run of it as a test:
# sprat_fuzzer(NAME SOURCES ... USES ... ARGUMENTS ...) builds NAME_fuzzer.
function(sprat_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;ARGUMENTS")
  add_executable(${name}_fuzzer ${arg_SOURCES})
  target_link_libraries(${name}_fuzzer PRIVATE sprat_settings ${arg_USES})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_test(NAME fuzz.${name} COMMAND ${name}_fuzzer -seed=1 ${arg_ARGUMENTS})
endfunction()

sprat_fuzzer(reader SOURCES reader_fuzzer.cpp USES sprat_table
             ARGUMENTS -runs=5000 -max_len=512 -len_control=0)
target_include_directories(reader_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/tests/table)

sprat_fuzzer(model SOURCES model_fuzzer.cpp USES sprat_store sprat_cpu
             ARGUMENTS -runs=2000 ${CMAKE_CURRENT_BINARY_DIR}/model_corpus
                       ${PROJECT_SOURCE_DIR}/tests/data/models)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/model_corpus)  # The first folder takes the finds.

sprat_fuzzer(checkpoint SOURCES checkpoint_fuzzer.cpp USES sprat_store sprat_cpu
             ARGUMENTS -runs=2000 ${CMAKE_CURRENT_BINARY_DIR}/checkpoint_corpus
                       ${PROJECT_SOURCE_DIR}/tests/data/checkpoints)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/checkpoint_corpus)
