sprat_test(train
  SOURCES checkpoint_file_test.cpp checkpoint_test.cpp cells_test.cpp
          columns_test.cpp learning_test.cpp model_file_test.cpp predict_test.cpp run_test.cpp
          choices_test.cpp drift_test.cpp matching_test.cpp
          statistics_test.cpp trajectory_test.cpp
          streaming_test.cpp prediction_writer_test.cpp
          splits_test.cpp validation_test.cpp honest_scores_test.cpp
  USES sprat_api sprat_cpu nlohmann_json::nlohmann_json)
target_compile_definitions(train_tests PRIVATE
                           SPRAT_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data"
                           SPRAT_DATA_FOLDER="${SPRAT_DATA}")

# It replaces operator new, so it is a program of its own.
sprat_test(serving SOURCES serving_test.cpp counted_new.cpp USES sprat_api)
