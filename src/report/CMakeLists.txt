sprat_layer(report
  SOURCES bench_recorder.cpp bench_text.cpp console.cpp csv.cpp devices.cpp json.cpp markup.cpp page.cpp
          recorder.cpp report_paths.cpp ruler.cpp summary.cpp svg.cpp tensorboard.cpp trace.cpp
          validation_page.cpp
          step_log.cpp train_files.cpp train_recorder.cpp usage.cpp usage_plots.cpp
          leaderboard.cpp tune_recorder.cpp tune_text.cpp
  USES sprat_system
  PRIVATE sprat_table sprat_protozero nlohmann_json::nlohmann_json)
