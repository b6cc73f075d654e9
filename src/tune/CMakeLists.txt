sprat_layer(tune
  SOURCES blend.cpp dispatch.cpp ensemble.cpp halving.cpp heat.cpp local_runner.cpp
          marks.cpp roster.cpp search.cpp space.cpp streamed_refit.cpp track.cpp
  USES sprat_train)

sprat_layer(remote
  SOURCES remote.cpp remote_bytes.cpp remote_driver.cpp remote_parcel.cpp remote_search.cpp
  USES sprat_tune
  PRIVATE ZLIB::ZLIB)
set_source_files_properties(remote_parcel.cpp PROPERTIES
                            COMPILE_DEFINITIONS SPRAT_VERSION="${PROJECT_VERSION}")
