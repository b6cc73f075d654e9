// TensorBoard's event files.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "system/files.h"

namespace sprat::report {

/// One run. TensorBoard names it after its folder, and groups tags by what precedes a "/".
/// Tags and texts may hold any bytes.
class EventWriter {
 public:
  using Clock = std::chrono::system_clock;

  struct Overlay {
    std::string title;
    std::string pattern;  ///< A regular expression that tags begin with.
  };

  /// Makes `folder` if need be, and a new file in it.
  explicit EventWriter(const std::string& folder);
  EventWriter(const EventWriter&) = delete;
  EventWriter& operator=(const EventWriter&) = delete;
  /// Writes what is left, if it can. Call `flush` to hear of a failure.
  ~EventWriter();

  /// The format keeps a float's precision.
  void scalar(std::string_view tag, std::int64_t step, double value,
              Clock::time_point when = Clock::now());
  /// Shown as it is, line for line: TensorBoard's Markdown is switched off for it.
  void text(std::string_view tag, std::int64_t step, std::string_view text,
            Clock::time_point when = Clock::now());
  /// Has the "Custom scalars" tab draw several tags in each chart. Once for a run.
  void overlay(std::string_view heading, const std::vector<Overlay>& charts);

  /// Makes all events so far visible to a running TensorBoard.
  void flush();

 private:
  void record(std::string_view event);

  system::LogFile file_;
  std::string pending_;
};

/// The Castagnoli checksum, which zlib lacks.
std::uint32_t crc32c(std::string_view bytes);

}  // namespace sprat::report
