sprat_layer(doctor USES sprat_system nlohmann_json::nlohmann_json)

# The probe's lowest layer is the Python package's worker tuner.
sprat_embed_folders(
  sprat_doctor sprat::doctor::embedded *.py
  FOLDERS ${CMAKE_CURRENT_SOURCE_DIR}/probe ${PROJECT_SOURCE_DIR}/python/sprat/torch/loader/tuning
  PLACES . _sprat_probe/tuning)
