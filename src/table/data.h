// Where a table comes from: the entry to this layer.
#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "table/reader.h"

namespace sprat {

struct Frame;

/// A file, or a frame that outlives this.
class Data {
 public:
  // Both are implicit.
  template <std::convertible_to<std::string> Path>
  Data(Path path) : path_(std::move(path)) {}  // NOLINT(performance-*): a string is moved.
  Data(const Frame& frame) : frame_(&frame) {}

  /// A file's contents, which outlive this.
  Data(std::string name, std::string_view bytes) : path_(std::move(name)), bytes_(bytes) {}

  /// For messages.
  std::string name() const;

  /// With `hints`, the table is one to predict. A frame is in memory already, and ignores `budget`.
  std::unique_ptr<Reader> open(const ReadOptions& options, ThreadPool& pool,
                               const LayoutHints* hints = nullptr, const Budget& budget = {}) const;

  /// A weight for each row that is not one of the columns. Usually there are none.
  std::span<const double> weights() const { return weights_; }
  void set_weights(std::span<const double> weights) { weights_ = weights; }

 private:
  std::string path_;
  std::optional<std::string_view> bytes_;
  const Frame* frame_ = nullptr;
  std::span<const double> weights_;
};

}  // namespace sprat
