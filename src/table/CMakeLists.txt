sprat_layer(table USES sprat_system
            PRIVATE FastFloat::fast_float hwy::hwy Iconv::Iconv ZLIB::ZLIB sprat_uchardet
                    sprat_utf8proc sprat_zstd nlohmann_json::nlohmann_json)
sprat_embed(sprat_table sprat::table ${CMAKE_CURRENT_SOURCE_DIR}/formats/converter.py)

# In a large unit GCC stops inlining into the loops over cells, which then take a fifth longer.
# Highway includes kernels.cpp again for each instruction set.
set_source_files_properties(cells/date.cpp csv/chunks.cpp csv/column_parsers.cpp
                            csv/kernels.cpp csv/token_block.cpp csv/tokenizer.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
