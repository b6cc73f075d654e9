// --log-steps: a line of "epoch step loss" for each step.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "sprat/observer.h"
#include "system/files.h"

namespace sprat::report {

/// No file is touched before the first `add`.
class StepLog {
 public:
  explicit StepLog(std::string path) : path_(std::move(path)) {}

  /// Makes the file grow in place rather than appear at the end, so that it is never behind a
  /// checkpoint. A resumed run then keeps the lines that lead up to its first step.
  void grow_in_place() { in_place_ = !system::is_stream(path_); }

  /// As `Observer::on_progress`. `listener` is told if earlier lines are missing.
  void add(const Progress& progress, std::span<const double> losses, Observer& listener);
  void finish();

 private:
  void open(const Progress& progress, bool resumed, Observer& listener);

  std::string path_;
  bool in_place_ = false;
  bool streams_ = false;
  std::optional<system::OutputFile> whole_;
  std::optional<system::LogFile> growing_;
};

}  // namespace sprat::report
