#pragma once

#include "table/frame.h"
#include "table/reader.h"

namespace sprat::table {

/// Gives the table that the same values would give if they were read from a file.
class FrameReader final : public Reader {
 public:
  /// `frame` must outlive the reader.
  FrameReader(const Frame& frame, const ReadOptions& options, ThreadPool& pool,
              const LayoutHints* hints = nullptr);

  const std::string& name() const override { return frame_.name; }
  const Layout& layout() const override { return layout_; }
  Column read_as_category(std::size_t column) override;

 private:
  void fill(std::span<const ColumnRequest> requests, Table& table) override;

  const Frame& frame_;
  ThreadPool& pool_;
  Layout layout_;
  std::vector<std::string> repeated_names_;
};

}  // namespace sprat::table
