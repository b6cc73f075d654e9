sprat_layer(store USES sprat_backend PRIVATE nlohmann_json::nlohmann_json sprat_protozero ZLIB::ZLIB)
