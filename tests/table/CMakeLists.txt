sprat_test(table
  SOURCES budget_test.cpp codes_test.cpp columns_test.cpp date_columns_test.cpp date_test.cpp
          fast_paths_test.cpp fixed_format_test.cpp frame_test.cpp json_lines_test.cpp
          layout_test.cpp number_test.cpp prediction_test.cpp
          profile_test.cpp property_test.cpp quantities_test.cpp rows_test.cpp source_test.cpp
          spelling_test.cpp totals_test.cpp
  USES sprat_table ZLIB::ZLIB sprat_zstd)

if(SPRAT_CSV_SUITES)
  sprat_test(csv_suites SOURCES conformance_test.cpp USES sprat_table nlohmann_json::nlohmann_json)
  target_compile_definitions(csv_suites_tests PRIVATE SPRAT_CSV_SUITES="${SPRAT_CSV_SUITES}")
endif()
