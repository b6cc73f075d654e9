#include "report/text/step_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace sprat::report {
namespace {

std::string line_for(std::size_t step, double loss, const Progress& progress) {
  return fmt::format("{} {} {}\n", step / progress.steps_per_epoch, step % progress.steps_per_epoch,
                     loss);
}

/// Copies the log at `path` up to and including `line`. The loss has every digit, so a log that has
/// the line is of the same run.
bool copy_through(const std::string& path, const std::string& line, system::OutputFile& copy) {
  std::optional<system::InputFile> earlier;
  try {
    earlier.emplace(path, SIZE_MAX);
  } catch (const Error&) {
    return false;
  }
  const std::string_view text = earlier->bytes();
  const std::size_t before = text.rfind('\n' + line);
  if (before == std::string_view::npos && !text.starts_with(line)) return false;
  const std::size_t end = (before == std::string_view::npos ? 0 : before + 1) + line.size();
  constexpr std::size_t piece_size = std::size_t{1} << 22;
  for (std::size_t at = 0; at < end; at += piece_size) {
    const std::string_view piece = text.substr(at, std::min(piece_size, end - at));
    copy.write(piece);
    earlier->release(piece);
  }
  return true;
}

}  // namespace

void StepLog::open(const Progress& progress, bool resumed, Observer& listener) {
  streams_ = system::is_stream(path_);
  whole_.emplace(path_);
  if (!in_place_) return;
  if (resumed &&
      !copy_through(path_, line_for(progress.step - 1, progress.loss, progress), *whole_)) {
    listener.on_note("log", tr("{} lacks this run's first {}, so it starts after them",
                               printable(path_), count_of(progress.step, "step")));
  }
  whole_->commit();
  whole_.reset();
  growing_.emplace(path_);
}

void StepLog::add(const Progress& progress, std::span<const double> losses, Observer& listener) {
  if (!whole_ && !growing_) open(progress, losses.empty(), listener);
  std::string lines;
  std::size_t step = progress.step - losses.size();
  for (const double loss : losses) lines += line_for(step++, loss, progress);
  if (growing_) growing_->append(lines);
  if (whole_) whole_->write(lines);
  if (whole_ && streams_) whole_->flush();
}

void StepLog::finish() {
  if (whole_) whole_->commit();
}

}  // namespace sprat::report
