sprat_layer(store
  SOURCES checkpoint.cpp checkpoint_header.cpp
          description.cpp model_file.cpp onnx.cpp onnx_encoding.cpp onnx_graph.cpp
          safetensors.cpp state_dict.cpp
  USES sprat_backend sprat_features sprat_network
  PRIVATE nlohmann_json::nlohmann_json sprat_protozero ZLIB::ZLIB)
