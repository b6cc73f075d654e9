sprat_layer(table
  SOURCES arrow.cpp bytes.cpp cell.cpp cells.cpp column_warnings.cpp columns.cpp compression.cpp
          convert.cpp data.cpp date.cpp delimiter.cpp dictionary.cpp encoding.cpp frame_numbers.cpp
          frame_reader.cpp frame_words.cpp header.cpp header_judge.cpp inference.cpp level_book.cpp
          levels.cpp limits.cpp names.cpp number.cpp profile.cpp reader.cpp row_cursor.cpp
          row_index.cpp sample.cpp source.cpp structure.cpp survey.cpp table.cpp tokenizer.cpp
  USES sprat_system
  PRIVATE FastFloat::fast_float Iconv::Iconv ZLIB::ZLIB sprat_uchardet sprat_zstd)

# In a large unit GCC stops inlining into the loops over cells, which then take a fifth longer.
set_source_files_properties(convert.cpp row_index.cpp survey.cpp tokenizer.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
