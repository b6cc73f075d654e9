sprat_layer(train
  SOURCES assess.cpp bag.cpp best_weights.cpp checkpoints.cpp choose_columns.cpp context.cpp
          cross_validation.cpp device_choice.cpp devices.cpp differences.cpp fingerprint.cpp fit.cpp
          importance.cpp loop.cpp losses.cpp meaning.cpp memory_plan.cpp model_runner.cpp plain.cpp
          predict.cpp prepare.cpp recipe.cpp row_keys.cpp row_stream.cpp scores.cpp spill.cpp
          splits.cpp start.cpp streaming.cpp training_rows.cpp validate_options.cpp weights.cpp
  USES sprat_backend sprat_store
  PRIVATE sprat_cpu sprat_gpu)
set_source_files_properties(checkpoints.cpp PROPERTIES
                            COMPILE_DEFINITIONS SPRAT_VERSION="${PROJECT_VERSION}")
