// The inputs that are chosen with an eye on the target: texts, crosses and a wide table's few.
#pragma once

#include <optional>
#include <span>

#include "base/language.h"
#include "train/survey/sample.h"

namespace sprat::training {

inline constexpr std::size_t most_ngrams = 32768;
inline constexpr std::size_t fewest_rows_of_table = 64;
/// A row of a table takes up to 16 KiB in training, with its copies in a usual bag. Texts may have
/// a quarter of the memory, and crosses an eighth.
inline constexpr std::size_t memory_for_a_row = std::size_t{4} * 16384;
inline constexpr const char* screened_out = tr_later("screened out");

/// Why a column's n-grams might be an input.
enum class TextClaim {
  none,
  spelling,  ///< Names or codes, whose parts may happen to mean something.
  prose,     ///< It looks like free text.
  demanded,
};

struct SurveyOptions {
  std::vector<TextClaim> claims;  ///< For each column.
  std::vector<bool> kept;         ///< The columns that are not to be screened out.
  std::optional<std::size_t> time_column;
  std::size_t memory = 0;  ///< Training must fit in it, so it limits the n-grams and the cells.
};

/// How many each of so many texts may keep.
std::size_t room_for_ngrams(std::size_t memory, std::size_t texts);

/// Completes an encoding that has an input for each used column, and marks the columns that it then
/// uses. Returns the share of the target's variance that target statistics explain out of fold.
double survey(features::Encoding& encoding, const Subject& subject, const SurveyOptions& options);

}  // namespace sprat::training
