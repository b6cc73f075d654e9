#include "backend/gpu/general/table.h"

#include <algorithm>
#include <numeric>

#include "backend/gpu/general/program.h"
#include "base/language.h"

namespace sprat::gpu::general {
namespace {

/// Large enough that a copy's own costs vanish.
constexpr std::size_t staged_words = std::size_t{2} << 20;

}  // namespace

Table::Table(Session& session, const graph::Graph& graph)
    : session_(session),
      widths_(graph.sources()),
      width_(std::max<std::size_t>(std::reduce(widths_.begin(), widths_.end()), 1)) {}

void Table::feed(std::span<const BatchSource> sources, std::size_t rows) {
  sources_.assign(sources.begin(), sources.end());
  rows_ = rows;
  ready_ = false;
}

void Table::release() {
  buffer_ = {};
  ready_ = false;
}

bool Table::prepare(std::size_t batch) {
  if (ready_) return false;
  const std::optional<std::size_t> forced = session_.overrides().block;
  const bool grows = !buffer_ || block_rows() < (forced ? *forced * batch : rows_);
  if (grows) {
    buffer_ = {};
    const std::size_t room = std::min<std::size_t>(session_.free_words() / width_, UINT32_MAX);
    const std::size_t block = std::max(std::min(room, staged_words / width_), batch);
    const std::size_t rows = forced ? *forced * batch : rows_ <= room ? rows_ : block;
    buffer_ = session_.allocate(rows * width_, tr_later("a batch"), smaller_batch);
  }
  streams_ = forced || block_rows() < rows_;
  if (!streams_) upload(nullptr, {0, rows_});
  ready_ = true;
  return grows;
}

void Table::upload(const std::int64_t* order, Range rows) {
  const std::size_t most = std::max<std::size_t>(staged_words / width_, 1);
  for (std::size_t first = rows.begin; first < rows.end; first += most) {
    const std::size_t end = std::min(first + most, rows.end);
    staging_.resize((end - first) * width_);
    float* next = staging_.data();
    for (std::size_t place = first; place < end; ++place) {
      const std::size_t row = order != nullptr ? static_cast<std::size_t>(order[place]) : place;
      for (std::size_t id = 0; id < sources_.size(); ++id)
        next = std::copy_n(sources_[id].data + row * sources_[id].stride, widths_[id], next);
    }
    session_.write_table(buffer_, staging_, (first - rows.begin) * width_);
  }
}

}  // namespace sprat::gpu::general
