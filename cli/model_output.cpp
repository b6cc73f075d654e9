#include "model_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <variant>

#include "base/language.h"
#include "model/model_data.h"
#include "options/paths.h"
#include "store/model_file.h"
#include "system/files.h"

namespace sprat::cli {
namespace {

constexpr const char* default_name = "model.sprat";

/// A number's median or mean, with the index of its encoding. No flag of the recipe changes it.
using Centre = std::optional<std::pair<std::size_t, double>>;

std::vector<Centre> centres_of(const features::Encoding& encoding) {
  std::vector<Centre> centres(encoding.columns.size());
  for (const features::Input& input : encoding.inputs) {
    Centre& centre = centres[input.column];
    if (centre) continue;
    if (const auto* curve = std::get_if<features::PiecewiseLinear>(&input.form))
      centre.emplace(input.form.index(), curve->centre);
    if (const auto* raw = std::get_if<features::Passthrough>(&input.form))
      centre.emplace(input.form.index(), raw->fill);
  }
  return centres;
}

/// Whether nothing that both models record of their tables tells those apart.
bool of_one_table(const ModelData& a, const ModelData& b) {
  const auto name = &features::SourceColumn::name;
  if (a.training_rows != b.training_rows || a.target.column != b.target.column ||
      a.target.labels != b.target.labels ||
      !std::ranges::equal(a.encoding.columns, b.encoding.columns, {}, name, name))
    return false;
  // --plain does not scale the target, and each loss does so in its own way.
  if (a.target.bounds.empty() == b.target.bounds.empty() &&
      a.target.objective == b.target.objective &&
      (a.target.centre != b.target.centre || a.target.spread != b.target.spread))
    return false;
  const std::vector<Centre> first = centres_of(a.encoding);
  const std::vector<Centre> second = centres_of(b.encoding);
  for (std::size_t at = 0; at < first.size(); ++at) {
    if (first[at] && second[at] && first[at]->first == second[at]->first && first[at] != second[at])
      return false;
    const features::SourceColumn& ours = a.encoding.columns[at];
    const features::SourceColumn& theirs = b.encoding.columns[at];
    if (!ours.used || !theirs.used || ours.kind != theirs.kind) continue;
    if (ours.missing != theirs.missing) return false;
    // --plain orders levels, and centres numbers, in its own way. The first release kept no shares.
    if (a.encoding.is_dense() != b.encoding.is_dense()) continue;
    const auto hashes_of = [at](const ModelData& model) {
      const auto& texts = model.encoding.texts;
      const auto text = std::ranges::find(texts, at, &features::NGrams::column);
      return text == texts.end() ? std::vector<std::uint32_t>() : text->hashes;
    };
    if (ours.kind == ColumnKind::text && hashes_of(a) != hashes_of(b)) return false;
    if (ours.levels != theirs.levels) return false;
    if (ours.usual_share && theirs.usual_share && ours.usual_share != theirs.usual_share)
      return false;
  }
  return true;
}

bool is_worth_keeping(std::string_view earlier, const ModelData& model) {
  try {
    return !of_one_table(store::parse_model(earlier, default_name), model);
  } catch (const Error&) {
    return !earlier.empty();  // A later release may have written it.
  }
}

void keep_earlier_model(const ModelData& model, Observer& observer) {
  if (!system::is_regular_file(default_name)) return;
  const system::InputFile earlier(default_name, SIZE_MAX);
  if (!is_worth_keeping(earlier.bytes(), model)) return;
  std::string name;
  std::error_code ignored;
  for (int serial = 1; name.empty() || exists(symlink_status(system::as_path(name), ignored));)
    name = fmt::format("model.{}.sprat", serial++);
  system::write_file(name, earlier.bytes());
  observer.on_note("kept",
                   tr("{} was of another table or target, and is now {}", default_name, name));
}

}  // namespace

std::string checked_model_path(const options::Arguments& given) {
  std::string path = given.output.value_or(default_name);
  check_paths(given, {}, {{tr("the model"), path, options::FileKind::model}});
  return path;
}

void save_trained(const Model& model, const options::Arguments& given, Observer& observer) {
  if (!given.output) keep_earlier_model(model.data(), observer);
  model.save(given.output.value_or(default_name));
}

}  // namespace sprat::cli
