sprat_layer(features USES sprat_table)
# Otherwise GCC keeps a loop with a comparison and a division out of vectors. No result changes.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(sprat_features PRIVATE -fno-trapping-math)
endif()
