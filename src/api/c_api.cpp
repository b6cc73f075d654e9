#include "sprat/c_api.h"

#include <algorithm>
#include <exception>

#include "base/error.h"
#include "base/sharing.h"
#include "base/text.h"
#include "infer/predict.h"
#include "sprat/sprat.h"

// NOLINTNEXTLINE(readability-identifier-naming)
struct sprat_model {
  explicit sprat_model(sprat::Model loaded) : model(std::move(loaded)) {
    for (const sprat::features::SourceColumn& column : model.data().encoding.columns) {
      if (column.used) kinds.push_back(static_cast<sprat_kind>(column.kind));
    }
    model.prepare();
  }

  sprat::Model model;
  std::vector<sprat_kind> kinds;
  sprat::ObjectPool<std::vector<sprat::Cell>> rows;
};

namespace sprat {
namespace {

static_assert(static_cast<int>(ColumnKind::category) == SPRAT_CATEGORY &&
              static_cast<int>(ColumnKind::date) == SPRAT_DATE &&
              static_cast<int>(ColumnKind::text) == SPRAT_TEXT);

/// As many whole characters as fit after what it holds.
void append_to(std::span<char> field, std::string_view text) {
  const std::size_t used = std::string_view(field.data()).size();
  std::size_t size = std::min(text.size(), field.size() - 1 - used);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  *std::copy_n(text.data(), size, &field[used]) = '\0';
}

void say(sprat_message* message, std::string_view code, std::string_view text,
         std::string_view hint = {}) {
  if (message == nullptr) return;
  message->code[0] = message->text[0] = '\0';
  append_to(message->code, code);
  for (const std::string_view part : {text, std::string_view(hint.empty() ? "" : " "), hint})
    append_to(message->text, part);
}

sprat_status guarded(sprat_message* message, const auto& work) {
  try {
    say(message, "", "");
    return work();
  } catch (const Error& error) {
    say(message, error.code(), error.what(), error.hint());
  } catch (const std::exception& error) {
    say(message, "", error.what());
  }
  return SPRAT_ERROR;
}

void require_pointer(const void* pointer, const char* name) {
  if (pointer == nullptr) fail_usage(tr("`{}` is null.", name));
}

void require_width(const sprat_model* model, std::size_t columns) {
  require_pointer(model, "model");
  if (columns != model->kinds.size())
    fail(tr("the model takes {}, but the row has {}.", count_of(model->kinds.size(), "value"),
            grouped(columns)));
}

Cell cell_from(const sprat_cell& cell) {
  return cell.text != nullptr ? Cell(std::string_view(cell.text, cell.length)) : Cell(cell.number);
}

sprat_model* loaded(sprat_message* message, const auto& load) {
  sprat_model* model = nullptr;
  guarded(message, [&] {
    model = new sprat_model(load());
    return SPRAT_OK;
  });
  return model;
}

sprat_status predict_into(const Model& model, const InputRows& rows, std::size_t threads,
                          const sprat_results* wanted, sprat_message* message) {
  require_pointer(wanted, "results");
  PredictOptions options = {{.device = "cpu"}};
  if (threads > 0) options.threads = threads;
  if (wanted->lower != nullptr || wanted->upper != nullptr) {
    if (!(wanted->interval > 0 && wanted->interval < 1))
      fail_usage(tr("`interval` must be between 0 and 1."));
    options.interval = wanted->interval;
  }
  options.explain = wanted->base != nullptr || wanted->contributions != nullptr;
  Context context(options, nullptr);
  const infer::Results results = infer::predict_values(
      model.compiled(), infer::frame_of(rows, model.data()), options, context);
  for (const auto& [from, to] : {std::pair{&results.values, wanted->values},
                                 {&results.lower, wanted->lower},
                                 {&results.upper, wanted->upper},
                                 {&results.base, wanted->base},
                                 {&results.contributions, wanted->contributions}}) {
    if (to != nullptr) std::ranges::copy(*from, to);
  }
  const features::Target& target = model.data().target;
  for (std::size_t row = 0;
       wanted->labels != nullptr && row < results.values.size() / target.width(); ++row)
    wanted->labels[row] =
        target.decide(std::span(results.values).subspan(row * target.width(), target.width()));
  if (context.warnings().empty()) return SPRAT_OK;
  say(message, context.warnings()[0].code, context.warnings()[0].message);
  return SPRAT_WARNING;
}

const char* name_at(const std::vector<std::string>& names, std::size_t index) {
  return index < names.size() ? names[index].c_str() : nullptr;
}

}  // namespace
}  // namespace sprat

const char* sprat_version() { return sprat::version(); }

sprat_model* sprat_load(const char* path, sprat_message* message) {
  return sprat::loaded(message, [&] {
    sprat::require_pointer(path, "path");
    return sprat::Model::load(path);
  });
}

sprat_model* sprat_load_bytes(const void* bytes, size_t size, sprat_message* message) {
  return sprat::loaded(message, [&] {
    sprat::require_pointer(bytes, "bytes");
    return sprat::Model::from_bytes({static_cast<const char*>(bytes), size});
  });
}

void sprat_free(sprat_model* model) { delete model; }

size_t sprat_input_count(const sprat_model* model) { return model->kinds.size(); }

const char* sprat_input_name(const sprat_model* model, size_t index) {
  return sprat::name_at(model->model.inputs(), index);
}

sprat_kind sprat_input_kind(const sprat_model* model, size_t index) {
  return index < model->kinds.size() ? model->kinds[index] : SPRAT_NUMBER;
}

size_t sprat_output_count(const sprat_model* model) { return model->model.data().target.width(); }

const char* sprat_label(const sprat_model* model, size_t index) {
  return sprat::name_at(model->model.labels(), index);
}

sprat_status sprat_predict_row(const sprat_model* model, const sprat_cell* cells, size_t count,
                               double* values, size_t* label, sprat_message* message) {
  using Row = std::vector<sprat::Cell>;
  return sprat::guarded(message, [&] {
    sprat::require_width(model, count);
    sprat::require_pointer(cells, "cells");
    sprat::require_pointer(values, "values");
    const sprat::RowPrediction prediction = model->rows.with(
        [&] { return std::make_unique<Row>(count); },
        [&](Row& row) {
          std::transform(cells, cells + count, row.begin(), sprat::cell_from);
          return model->model.predict_row(row, {values, model->model.labels().size()});
        });
    values[prediction.label] = prediction.value;
    if (label != nullptr) *label = prediction.label;
    if (!prediction.unusual) return SPRAT_OK;
    // Not translated: that would allocate.
    sprat::say(message, "unusual_row",
               "training saw nothing like one of the cells. sprat_predict says which.");
    return SPRAT_WARNING;
  });
}

sprat_status sprat_predict(const sprat_model* model, const sprat_cell* cells, size_t rows,
                           size_t columns, size_t threads, const sprat_results* results,
                           sprat_message* message) {
  return sprat::guarded(message, [&] {
    sprat::require_width(model, columns);
    if (rows == 0) return SPRAT_OK;
    sprat::require_pointer(cells, "cells");
    std::vector<sprat::Cell> own(rows * columns);
    std::transform(cells, cells + own.size(), own.begin(), sprat::cell_from);
    return sprat::predict_into(model->model, own, threads, results, message);
  });
}

sprat_status sprat_predict_numbers(const sprat_model* model, const double* numbers, size_t rows,
                                   size_t columns, size_t threads, const sprat_results* results,
                                   sprat_message* message) {
  return sprat::guarded(message, [&] {
    sprat::require_width(model, columns);
    if (rows == 0) return SPRAT_OK;
    sprat::require_pointer(numbers, "numbers");
    return sprat::predict_into(model->model, std::span(numbers, rows * columns), threads, results,
                               message);
  });
}
