#include "table/cells/revision.h"

#include <string>
#include <vector>

#include "table/spelling.h"

namespace sprat::table {
namespace {

using NameWords = std::vector<std::string>;

bool has_any(const NameWords& words, std::initializer_list<std::string_view> wanted) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return is_among(word, wanted); });
}

/// As "sales per sku" and "lines of code" do.
bool names_a_quantity(const NameWords& words) {
  return has_any(words, {"per", "by", "of", "avg", "average", "mean", "median", "total", "sum",
                         "count", "sales", "revenue", "price", "cost", "income", "population",
                         "users", "subscribers", "lines"});
}

/// For whole numbers, none negative.
bool names_whole_codes(const NameWords& words, const ColumnStats& stats) {
  const std::string& last = words.back();
  const bool numbered = words.size() > 1 && is_among(last, {"number", "num", "no", "nr"});
  const std::string& subject = words[words.size() - (numbered ? 2 : 1)];
  if (subject == "code") return stats.greatest >= 100;
  if (is_among(subject, {"zip", "zipcode", "postcode", "postalcode", "pincode", "plz", "邮编",
                         "sku", "isbn", "ean", "upc", "barcode", "imei", "ssn"}) ||
      (numbered && is_among(subject, {"part", "item", "article", "product", "material", "card"})))
    return stats.greatest >= 1000;
  if (is_among(subject, {"phone", "telephone", "tel", "fax", "cellphone", "phonenumber", "msisdn",
                         "telefon", "电话", "手机", "手机号"}) ||
      (numbered && is_among(subject, {"mobile", "contact", "cell"})))
    return stats.greatest >= 1e6;
  // "mobile" may be a channel and "phone_minutes" a quantity, unless every number is long enough.
  return stats.least >= 1e8 &&
         has_any(words, {"phone", "telephone", "tel", "mobile", "cell", "contact", "whatsapp"});
}

}  // namespace

bool revise_as_codes(ColumnState& state, std::size_t rows) {
  const ColumnStats& stats = state.stats;
  const NameWords words = words_of(state.column.name);
  if (stats.least < 0 || words.empty()) return false;
  const bool numbers = is_among(words.back(), {"number", "num", "no", "nr"});
  if (!numbers && names_a_quantity(words)) return false;
  const bool dotted = stats.count({Form::point, Form::point_or_group}) > 0 &&
                      is_among(words.back(), {"version", "ver", "code", "icd", "版本"});
  const auto is_whole = [](double value) { return value == std::floor(value); };
  if (!dotted && !(names_whole_codes(words, stats) && each_number(state.column, rows, is_whole)))
    return false;
  state.column.kind = ColumnKind::category;
  state.column.keeps_spelling = true;
  return true;
}

}  // namespace sprat::table
