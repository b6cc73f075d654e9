#include "train/validation/out_of_fold.h"

#include "infer/carried.h"
#include "table/values.h"

namespace sprat::training {

OutOfFoldRows::OutOfFoldRows(const table::Data& source, const Prepared& prepared,
                             const Options& options, const std::vector<std::string>& with) {
  Options own = options;
  own.device = "cpu";
  Context unheard(own, nullptr);
  infer::CarriedRows carried(with);
  const table::Table all =
      infer::read_for({prepared.encoding, prepared.target}, source, options.read, false, unheard,
                      infer::Storage::on_disk_if_large, {}, &carried)
          .table;
  const table::Table& trained = prepared.origin->table;
  for (std::size_t row = 0, next = 0; row < all.rows; ++row) {
    while (next < trained.rows && trained.origin(next) < all.origin(row)) ++next;
    trained_row_.push_back(
        next < trained.rows && trained.origin(next) == all.origin(row) ? next : trained.rows);
  }
  result_ = {.rows = all.rows, .labels = prepared.target.labels};
  carried.add_to(result_);
}

Predictions OutOfFoldRows::arrange(const Predictions& trained) && {
  const std::size_t labels = trained.labels.size();
  for (const std::size_t row : trained_row_) {
    const bool known = row < trained.rows;
    if (labels == 0) {
      result_.values.push_back(known ? trained.values[row] : table::no_value);
      continue;
    }
    result_.classes.push_back(known ? trained.classes[row] : Predictions::no_class);
    for (std::size_t label = 0; label < labels; ++label)
      result_.probabilities.push_back(known ? trained.probabilities[row * labels + label]
                                            : static_cast<float>(table::no_value));
  }
  return std::move(result_);
}

}  // namespace sprat::training
