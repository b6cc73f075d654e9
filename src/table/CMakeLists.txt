sprat_layer(table USES sprat_system
            PRIVATE FastFloat::fast_float Iconv::Iconv ZLIB::ZLIB sprat_uchardet sprat_utf8proc
                    sprat_zstd nlohmann_json::nlohmann_json)
sprat_embed(sprat_table sprat::table ${CMAKE_CURRENT_SOURCE_DIR}/formats/converter.py)

# In a large unit GCC stops inlining into the loops over cells, which then take a fifth longer.
set_source_files_properties(csv/chunks.cpp csv/csv_reader.cpp csv/scan.cpp csv/tokenizer.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
