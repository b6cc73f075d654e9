#include "backend/gpu/general/builder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/gpu/drivers/driver.h"
#include "base/error.h"
#include "base/text.h"

namespace sprat::gpu::general {
namespace {

std::uint32_t bits_for(std::size_t count) { return word(std::bit_width(count - 1)); }

/// An instruction that has only one row.
Instruction flat(Instruction code) {
  code.height = 1;
  return code;
}

}  // namespace

std::uint32_t Arena::take(std::size_t words) {
  constexpr std::size_t most = std::size_t{1} << space_shift;
  if (words >= most - size_) {
    fail(tr("{} would need more than {} in one buffer of the device.",
            space_ < value_space ? tr("the network") : tr("a batch"), byte_size(4.0 * most)),
         std::string(translated(space_ < value_space ? smaller_network : smaller_batch)));
  }
  size_ += words;
  return word(space_) << space_shift | word(size_ - words);
}

Instruction formula(Formula kind, std::size_t width, std::initializer_list<View> operands) {
  Instruction code = {.pattern = map_pattern,
                      .formula = kind,
                      .width = word(width),
                      .slices = 1,
                      .span_bits = space_shift,
                      .scale = 1};
  std::ranges::copy(operands, code.operands);
  return code;
}

Instruction product(View left, View right, std::size_t width, std::size_t terms) {
  Instruction code = formula(f_copy, width, {left, right});
  code.pattern = product_pattern;
  code.terms = word(terms);
  return code;
}

Instruction along_rows(Instruction code, Pattern pattern) {
  code.pattern = pattern;
  code.terms = std::exchange(code.width, 1);
  // One thread adds up all the others' shares, so a row gets about twice the root of its terms.
  const std::uint32_t bits = bits_for(code.terms);
  code.lane_bits = std::min({bits, bits / 2 + 1, bits_for(modest_tile.threads())});
  return code;
}

Instruction down_columns(Instruction code) {
  code.pattern = column_sum_pattern;
  code.height = 1;
  code.terms_per_row = 1;
  code.lane_bits = bits_for(std::min<std::size_t>(code.width, summed_columns));
  return code;
}

Instruction scaled(Instruction code, double scale) {
  code.scale = static_cast<float>(scale);
  return code;
}

Instruction with(Instruction code, double a, double b, double c) {
  code.a = static_cast<float>(a);
  code.b = static_cast<float>(b);
  code.c = static_cast<float>(c);
  return code;
}

Instruction counting(Instruction code, std::size_t i, std::size_t j) {
  code.i = word(i);
  code.j = word(j);
  return code;
}

Instruction column_means(const Instruction& terms) {
  Instruction code = down_columns(terms);
  code.averaged = 1;
  return code;
}

Instruction row_means(const Instruction& terms) {
  return scaled(along_rows(terms), 1.0 / terms.width);
}

Builder::Builder(Capacity capacity, std::optional<std::size_t> span)
    : program_{.rows = capacity.rows}, clips_norm_(capacity.clips_norm), span_(span) {}

void Builder::slice(Instruction& code, std::size_t least) const {
  constexpr std::size_t enough_groups = 128;
  const bool chunked = code.pattern == product_pattern || code.pattern == scatter_pattern;
  const std::size_t each = code.pattern == product_pattern   ? std::size_t{64} * 64
                           : code.pattern == scatter_pattern ? block_elements
                                                             : summed_columns;
  const std::size_t groups = divide_up(std::size_t{code.height} * code.width, each);
  const std::size_t terms = program_.terms(code);
  // A longer slice would keep a group for too long, or lose precision.
  const std::size_t most = chunked ? 16384 : 4096;
  code.span_bits =
      bits_for(span_.value_or(std::clamp(terms * groups / enough_groups, least, most)));
  code.slices = word(divide_up(terms, std::size_t{1} << code.span_bits));
}

View Builder::emit(Instruction code) {
  // A sliced sum takes two launches of its own, where a whole one shares its readers'.
  if (code.pattern == column_sum_pattern) slice(code, 512);
  if (code.slices > 1) {
    Instruction partial = code;
    partial.base = {};
    partial.scale = 1;
    partial.averaged = 0;
    partial.out = arena_->take(std::size_t{code.slices} * code.width);
    program_.pass.push_back(partial);
    code.formula = f_copy;
    std::ranges::fill(code.operands, View{});
    code.operands[0] = matrix_at(partial.out, code.width);
    code.terms = std::exchange(code.slices, 1);
    code.terms_per_row = 0;
    code.span_bits = space_shift;
  }
  code.out = arena_->take(program_.height(code) * code.width);
  program_.pass.push_back(code);
  const View result = matrix_at(code.out, code.width);
  if (code.pattern == row_sum_pattern || code.pattern == row_max_pattern)
    return first_column(result);
  return code.height == 1 ? first_row(result) : result;
}

void Builder::accumulate(Instruction code, View& sum) {
  if (sum.at == 0) {
    sum = emit(code);
    return;
  }
  code.base = sum;
  code.out = sum.at;
  program_.pass.push_back(code);
}

Instruction Builder::columns(std::span<const std::vector<View>> lists) {
  std::vector<std::uint32_t>& words = program_.lists;
  Instruction code = formula(f_columns, lists.size(), {});
  code.i = word(words.size());
  words.resize(words.size() + lists.size() + 1);
  for (std::size_t column = 0; column < lists.size(); ++column) {
    words[code.i + column] = word(words.size());
    for (const View view : lists[column]) append(words, view);
  }
  words[code.i + lists.size()] = word(words.size());
  return code;
}

void Builder::add_to_gradient(graph::TensorId tensor, Instruction code) {
  // Each term of a scatter waits for memory.
  slice(code, code.pattern == scatter_pattern ? 64 : 256);
  gradients_[tensor].push_back(code);
}

void Builder::add_to_loss(Instruction code) {
  slice(code, 1024);
  losses_.push_back(code);
}

Builder::Parts Builder::place(std::span<Instruction> codes, std::size_t size, std::uint32_t whole) {
  std::size_t count = 0;
  for (const Instruction& code : codes) count += code.slices;
  const std::uint32_t at = count == 1 && whole != 0 ? whole : arena_->take(count * size);
  std::size_t next = at;
  for (Instruction& code : codes) {
    code.out = word(std::exchange(next, next + code.slices * size));
    code.guarded = 1;
    program_.stages.back().push_back(code);
  }
  return {matrix_at(at, size), word(count)};
}

View Builder::squared_norm(const graph::Graph& graph, std::span<const Parts> gradients) {
  std::vector<Instruction> squares;
  for (std::size_t id = 0; id < gradients.size(); ++id) {
    if (gradients[id].count == 0) continue;
    Instruction code = formula(f_gradient_square, graph.tensors()[id].size, {gradients[id].view});
    code.i = gradients[id].count;
    slice(squares.emplace_back(along_rows(flat(code))), 2048);
  }
  if (squares.empty()) return {};
  program_.stages.emplace_back();
  const Parts parts = place(squares, 1, 0);
  Instruction total = along_rows(flat(formula(f_copy, parts.count, {parts.view})));
  program_.stages.emplace_back();
  return place({&total, 1}, 1, 0).view;
}

Program Builder::finish(const graph::Graph& graph, std::span<const Slot> slots) && {
  const std::vector<graph::Tensor>& tensors = graph.tensors();
  program_.stages.emplace_back();
  const Parts loss = place(losses_, 1, 0);
  std::vector<Parts> gradients(tensors.size());
  for (graph::TensorId id = 0; id < tensors.size(); ++id) {
    if (tensors[id].trainable)
      gradients[id] = place(gradients_[id], tensors[id].size, slots[id].gradient);
  }
  const View norm = clips_norm_ ? squared_norm(graph, gradients) : View{};

  std::vector<Instruction>& last = program_.stages.emplace_back();
  for (graph::TensorId id = 0; id < tensors.size(); ++id) {
    const Slot& slot = slots[id];
    const auto array = [](std::uint32_t at) { return View{at, 0, 1}; };
    if (tensors[id].trainable) {
      Instruction& code = last.emplace_back(
          flat(formula(f_copy, tensors[id].size,
                       {array(slot.value), array(slot.gradient), gradients[id].view, norm,
                        array(slot.mean), array(slot.square)})));
      code.pattern = update_pattern;
      code.base = array(slot.extra);
      code.i = gradients[id].count;
      code.j = slot.rule;
    } else if (overwritten_.contains(id)) {
      last.push_back(flat(formula(f_copy, tensors[id].size, {overwritten_[id]})));
      last.back().out = slot.value;
    }
  }
  for (Instruction& code : last) code.guarded = 1;
  Instruction& report = last.emplace_back(flat(formula(f_copy, 1, {loss.view})));
  report.pattern = report_pattern;
  report.i = loss.count;
  return std::move(program_);
}

}  // namespace sprat::gpu::general
