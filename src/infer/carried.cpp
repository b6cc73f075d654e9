#include "infer/carried.h"

#include <algorithm>
#include <utility>

namespace sprat::infer {
namespace {

Predictions some_rows_of(const Predictions& whole, std::size_t first, std::size_t rows) {
  const auto part = [&]<typename T>(const std::vector<T>& values) {
    const std::size_t width = values.size() / whole.rows;
    return std::vector<T>(values.data() + first * width, values.data() + (first + rows) * width);
  };
  return {.rows = rows,
          .values = part(whole.values),
          .labels = whole.labels,
          .classes = part(whole.classes),
          .probabilities = part(whole.probabilities),
          .lower = part(whole.lower),
          .upper = part(whole.upper),
          .explained = whole.explained,
          .base = part(whole.base),
          .contributions = part(whole.contributions)};
}

}  // namespace

void CarriedRows::find_in(std::shared_ptr<const table::Reader> reader) {
  if (wanted_.empty()) return;
  reader_ = std::move(reader);
  std::vector<std::size_t> places;
  for (const std::string& column : wanted_) {
    const std::size_t place = reader_->find_column(column, "--with");
    if (std::ranges::count(places, place) == 0) places.push_back(place);
  }
  source_ = reader_->raw(places);
  for (std::size_t at = 0; at < places.size(); ++at)
    columns_.push_back({reader_->layout().names[places[at]], source_.types[at]});
  row_.resize(places.size());
}

std::size_t CarriedRows::add_row(std::vector<CarriedColumn>& to) {
  source_.next(row_);
  std::size_t bytes = 0;
  for (std::size_t at = 0; at < row_.size(); ++at) {
    const auto& cell = to[at].cells.emplace_back(std::exchange(row_[at], std::nullopt));
    bytes += sizeof cell + (cell ? cell->size() : 0);
  }
  return bytes;
}

void CarriedRows::add_to(Predictions& predictions) {
  predictions.carried = columns_;
  for (std::size_t row = 0; !columns_.empty() && row < predictions.rows; ++row)
    add_row(predictions.carried);
}

void CarriedRows::hand_over(const Predictions& block,
                            const std::function<void(const Predictions&)>& take) {
  if (columns_.empty()) return take(block);
  constexpr std::size_t most_bytes = std::size_t{1} << 20;
  for (std::size_t first = 0; first < block.rows;) {
    std::vector<CarriedColumn> carried = columns_;
    std::size_t rows = 0;
    for (std::size_t bytes = 0; bytes < most_bytes && first + rows < block.rows; ++rows)
      bytes += add_row(carried);
    Predictions piece = some_rows_of(block, first, rows);
    piece.carried = std::move(carried);
    take(piece);
    first += rows;
  }
}

}  // namespace sprat::infer
