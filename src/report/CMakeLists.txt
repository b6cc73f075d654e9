sprat_layer(report
  SOURCES assessment_page.cpp bench_recorder.cpp bench_text.cpp console.cpp csv.cpp devices.cpp
          json.cpp leaderboard.cpp markup.cpp page.cpp progress_line.cpp recorder.cpp
          report_paths.cpp ruler.cpp step_log.cpp summary.cpp svg.cpp tensorboard.cpp trace.cpp
          train_files.cpp train_recorder.cpp tune_recorder.cpp tune_text.cpp usage.cpp
          usage_plots.cpp
  USES sprat_system
  PRIVATE sprat_table sprat_protozero nlohmann_json::nlohmann_json)
