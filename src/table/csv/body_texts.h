// The rows of delimited text, for the search for totals.
#pragma once

#include "table/csv/row_cursor.h"
#include "table/source/bytes.h"
#include "table/totals/totals.h"

namespace sprat::table {

/// A row's place is its offset in the body's text. A ragged row is passed over: reading reports it.
class BodyTexts final : public RowTexts {
 public:
  BodyTexts(const Bytes& bytes, const Body& body) : bytes_(bytes), body_(body) {}

  std::size_t width() const override { return body_.width; }
  void visit_all(std::span<const std::size_t> columns, Visit visit) const override;
  void visit_last(std::size_t rows, std::span<const std::size_t> columns,
                  Visit visit) const override;
  std::string describe(std::size_t place) const override;

 private:
  void visit_part(std::string_view part, std::span<const std::size_t> columns, Visit visit) const;

  const Bytes& bytes_;
  const Body& body_;
};

}  // namespace sprat::table
