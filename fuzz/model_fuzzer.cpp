// Any bytes as a model file either are refused with an Error or give a model that is safe to use.
#include <cstdint>
#include <cstdlib>
#include <numeric>

#include "backend/cpu/cpu.h"
#include "features/encode.h"
#include "store/model/description.h"
#include "store/model_file.h"
#include "store/onnx.h"

namespace sprat {
namespace {

/// Two rows for the model's columns: one of values and one of missing values.
table::Table table_for(const features::Encoding& encoding) {
  table::Table table = {.rows = 2};
  table.lines.add(0, 1);
  for (const features::SourceColumn& source : encoding.columns) {
    table::Column& column = table.columns.emplace_back();
    if (source.kind == ColumnKind::category) {
      column.levels = {source.levels.empty() ? "" : source.levels.back()};
      column.codes = Buffer<std::int32_t>(2);
      column.codes[1] = table::missing_code;
    } else {
      column.wide = Buffer<double>(2);
      column.wide[0] = 1e9;
      column.wide[1] = std::numeric_limits<double>::quiet_NaN();
    }
  }
  return table;
}

void use(const ModelData& model) {
  ThreadPool pool(1);
  const table::Table table = table_for(model.encoding);
  const std::vector<RowIndex> rows = {0, 1};
  Dataset data(rows.size(), model.encoding.width());
  features::Encoder(model.encoding, table).encode(rows, data.row(0), data.stride(), pool);
  for (const Bag& bag : model.bags) {
    cpu::make_backend(pool)
        ->predictor(bag.network, bag.members)
        ->predict(data, std::vector<Rows>(bag.members.size(), rows));
  }

  const std::string saved = store::serialize_model(model);
  if (store::serialize_model(store::parse_model(saved, "saved")) != saved) std::abort();
  store::serialize_onnx(model);
}

void load(std::string_view bytes) {
  // Nearly every mutation would stop at the checksum, so it is repaired first.
  store::TensorFile file = store::parse_safetensors(bytes, "input", "a model");
  file.metadata["crc32"] = store::model_checksum(file);
  use(store::parse_model(store::serialize_safetensors(file), "input"));
}

}  // namespace
}  // namespace sprat

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    sprat::load({reinterpret_cast<const char*>(bytes), size});
  } catch (const sprat::Error&) {
    // A refusal is the right answer to most inputs.
  }
  return 0;
}
