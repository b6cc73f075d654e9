#include "backend/gpu/sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <initializer_list>

#include "sprat/names.h"

namespace sprat::gpu {

// The files of kernels/, which the build embeds.
extern const std::string_view activation_cl, average_cl, batches_cl, coefficients_cl, dialect_cl,
    expand_cl, fill_cl, formulas_cl, functions_cl, general_cl, group_cl, loss_cl, matmul_cl,
    mean_cl, optimizer_cl, pass_cl, product_cl, program_h, records_h, reduce_cl, rules_cl,
    scatter_cl, slices_cl, update_cl;

namespace {

/// The threads that share a column in scatter.cl. It decides how sums are grouped.
constexpr std::size_t scatter_parts = 4;

constexpr std::size_t piece_floats(std::size_t rows, std::size_t column_bits) {
  return (rows + 3) * scatter_parts << column_bits;
}

std::string define(std::string_view name, std::size_t value) {
  return fmt::format("#define {} {}\n", name, value);
}

/// Defines each enumerator by its name in capitals, and `name` as the one that is chosen.
template <typename Enum>
std::string choose(std::string_view name, Enum chosen) {
  std::string text = define(name, static_cast<std::size_t>(chosen));
  for (std::size_t index = 0; index < names_of<Enum>.size(); ++index) {
    std::string capitals(names_of<Enum>[index]);
    for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));
    text += define(capitals, index);
  }
  return text;
}

/// A macro rather than an array, so that every compiler folds it for a constant index.
std::string define_list(std::string_view name, std::span<const std::size_t> values) {
  std::string text = fmt::format("#define {}(index) (", name);
  for (std::size_t index = 0; index + 1 < values.size(); ++index)
    text += fmt::format("(index) == {} ? {}u : ", index, values[index]);
  return text + fmt::format("{}u)\n", values.back());
}

std::string activations(Activation activation) {
  return choose("ACTIVATION", activation) + std::string(activation_cl);
}

/// `space` is the address space of the outputs and the targets.
std::string losses(const Objective& objective, std::string_view space) {
  return define("TARGETS", objective.traits().target_columns) +
         fmt::format("#define LOSS_{}\n#define LOSS_PARAMETER ({:.8e}f)\n#define LOSS_SPACE {}\n{}",
                     objective.traits().kind, objective.parameter(), space, loss_cl);
}

std::string optimizers(Optimizer optimizer) {
  return choose("OPTIMIZER", optimizer) + std::string(optimizer_cl);
}

std::string products(Tile tile) {
  return define("DOWN", tile.down) + define("ACROSS", tile.across) +
         define("ROW_SPAN", tile.row_span) + define("COLUMN_SPAN", tile.column_span) +
         define("DEPTH", tile.depth) + define("VECTOR", tile.vector) +
         define("LEFT_LINES", std::bit_ceil(tile.rows())) + std::string(product_cl);
}

/// Comments hold characters beyond ASCII, which a driver's compiler need not take.
std::string without_comments(std::string_view text) {
  std::string code;
  while (!text.empty()) {
    const std::size_t comment = std::min(text.find("//"), text.size());
    code += text.substr(0, comment);
    text.remove_prefix(std::min(text.find('\n', comment), text.size()));
  }
  return code;
}

Source assemble(const char* name, std::size_t threads,
                std::initializer_list<std::string_view> parts) {
  std::string text = define("THREADS", threads);
  for (const std::string_view part : {dialect_cl, records_h, batches_cl}) text += part;
  for (const std::string_view part : parts) text += part;
  return {name, without_comments(text), threads};
}

}  // namespace

std::size_t piece_column_bits(std::size_t table_rows) {
  return piece_floats(table_rows, 5) <= piece_floats(piece_rows, 4) ? 5 : 4;
}

double group_local_bytes(const Network& network, std::size_t chunk) {
  const auto outputs = static_cast<double>(network.chain().units() - network.inputs());
  const auto targets = static_cast<double>(network.objective->traits().target_columns);
  const double lines = static_cast<double>(network.inputs()) + 2 * outputs + 2 * targets + 4;
  constexpr double alignment = 32;
  return 4 * (4 * network.parameter_count() + lines * static_cast<double>(chunk | 1) + alignment);
}

Source group_source(const Network& network, Optimizer optimizer, GroupShape shape) {
  std::vector<std::size_t> weights_at = {0};
  std::vector<std::size_t> units_at = {0};
  for (const LayerShape& layer : network.shapes()) {
    weights_at.push_back(weights_at.back() + layer.weights() + layer.outputs);
    const std::size_t more =
        units_at.size() == 1 ? network.objective->traits().target_columns + 1 : 0;
    units_at.push_back(units_at.back() + layer.inputs + more);
  }
  return assemble(
      "group", shape.threads,
      {define("LAYERS", network.shapes().size()), define("CHUNK", shape.chunk),
       define_list("WIDTH", network.chain().widths), define_list("WEIGHTS_AT", weights_at),
       define_list("UNITS_AT", units_at), activations(network.chain().activation),
       losses(*network.objective, "LOCAL"), optimizers(optimizer), group_cl});
}

Source pass_source(Tile tile, const Network& network) {
  const bool has_slots = std::ranges::any_of(network.embeddings(), &Embedding::slots);
  return assemble("pass", tile.threads(),
                  {define("HAS_SLOTS", has_slots ? 1 : 0), activations(network.chain().activation),
                   losses(*network.objective, "GLOBAL"), products(tile), pass_cl});
}

Source update_source(Tile tile, Optimizer optimizer) {
  return assemble("update", tile.threads(),
                  {optimizers(optimizer), products(tile), slices_cl, update_cl});
}

Source scatter_source() {
  return assemble("scatter", scatter_parts << 5,
                  {define("PIECE", piece_rows), define("PIECE_FLOATS", piece_floats(piece_rows, 4)),
                   define("PARTS", scatter_parts), slices_cl, scatter_cl});
}

Source reduce_source(Optimizer optimizer) {
  return assemble("reduce", modest_tile.threads(), {optimizers(optimizer), reduce_cl});
}

Source coefficients_source(Optimizer optimizer) {
  return assemble("coefficients", basis_tile.threads(),
                  {optimizers(optimizer), products(basis_tile), coefficients_cl});
}

Source expand_source(Optimizer optimizer) {
  return assemble("expand", basis_tile.threads(),
                  {optimizers(optimizer), products(basis_tile), expand_cl});
}

Source mean_source() { return assemble("mean", modest_tile.threads(), {mean_cl}); }

Source average_source() { return assemble("average", modest_tile.threads(), {average_cl}); }

Source fill_source() { return assemble("fill", modest_tile.threads(), {fill_cl}); }

Source matmul_source(Tile tile) {
  return assemble("matmul", tile.threads(), {products(tile), matmul_cl});
}

Source general_source(Tile tile) {
  return assemble("general", tile.threads(),
                  {program_h, functions_cl, formulas_cl, rules_cl, products(tile), general_cl});
}

}  // namespace sprat::gpu
