sprat_layer(train
  SOURCES bag.cpp best_weights.cpp
          checkpoints.cpp fingerprint.cpp
          context.cpp device_choice.cpp devices.cpp fit.cpp loop.cpp
          meaning.cpp metrics.cpp plain.cpp predict.cpp prepare.cpp recipe.cpp start.cpp validate_options.cpp
          weights.cpp
          choose_columns.cpp memory_plan.cpp model_runner.cpp row_stream.cpp spill.cpp streaming.cpp
          training_rows.cpp
          row_keys.cpp splits.cpp
          assess.cpp cross_validation.cpp importance.cpp
  USES sprat_backend sprat_store
  PRIVATE sprat_cpu sprat_gpu)
set_source_files_properties(checkpoints.cpp PROPERTIES
                            COMPILE_DEFINITIONS SPRAT_VERSION="${PROJECT_VERSION}")
