# The command links everything statically, so that it starts at once and runs from anywhere.
sprat_layer(api USES sprat_tune)

# The installed library. Its dependencies are private, so its users need none of their headers.
get_target_property(sources sprat_api SOURCES)
add_library(sprat_shared SHARED ${sources})
sprat_unite(sprat_shared)
add_library(sprat::sprat ALIAS sprat_shared)
target_link_libraries(sprat_shared PRIVATE sprat_tune)
target_compile_features(sprat_shared PUBLIC cxx_std_20)
target_include_directories(sprat_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(sprat_shared PROPERTIES
                      OUTPUT_NAME sprat EXPORT_NAME sprat
                      VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_options(sprat_shared PRIVATE LINKER:--exclude-libs,ALL)
endif()
