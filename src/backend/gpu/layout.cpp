#include "backend/gpu/layout.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/error.h"

namespace sprat::gpu {
namespace {

/// Hands out consecutive parts of a buffer, each of whole `unit`s.
class Arena {
 public:
  explicit Arena(std::size_t unit = 1) : unit_(unit) {}

  std::uint32_t take(std::size_t size) {
    return word(std::exchange(size_, size_ + round_up(size, unit_)));
  }
  std::size_t size() const { return size_; }

 private:
  std::size_t unit_;
  std::size_t size_ = 0;
};

/// The words of `work` that one row takes, at most.
double row_words(const Network& network) {
  return 2 * static_cast<double>(network.chain().units()) + 3;
}

/// The most slices that a batch has use for: one tile of weights can keep a multiprocessor busy.
std::size_t useful_slices(const Network& network, const JobRecord& job, const Limits& limits) {
  constexpr double tile_weights = 8192;
  const double slices =
      tile_weights * static_cast<double>(limits.units) / (network.parameter_count() * job.members);
  return static_cast<std::size_t>(std::clamp(slices, 1.0, 64.0));
}

std::size_t most_slab_rows(const Network& network, const JobRecord& job, const Session& session) {
  // A launch stays under about 50 ms if a multiprocessor does 50 billion products a second.
  const double by_time = 2.5e9 * static_cast<double>(session.limits().units) /
                         (2 * network.products_per_row() * job.members);
  const double words = std::min(static_cast<double>(session.device().memory) / 16, 1e9) / 4;
  const double by_memory = words / (row_words(network) * job.members);
  const auto rows =
      static_cast<std::size_t>(std::clamp(std::min(by_time, by_memory), 32.0, 16384.0));
  // A longer sum would lose precision.
  constexpr std::size_t longest_sum = 2048;
  if (job.predicting != 0) return rows;
  return std::min(rows, longest_sum * useful_slices(network, job, session.limits()));
}

std::size_t slice_rows(std::size_t slab, std::size_t slices) {
  const std::size_t rows = std::max<std::size_t>(round_up(divide_up(slab, slices), 64), 128);
  // Adding up the slices takes one more launch, which a group's work must shrink enough to repay.
  return rows + 512 <= slab ? rows : slab;
}

/// It depends on the shapes and on the card's model, and on nothing that changes between runs.
Grouping grouping_for(const Network& network, const JobRecord& job, const Session& session) {
  const Overrides& overrides = session.overrides();
  const std::optional<Grouping> given =
      job.predicting == 0 ? session.training_grouping() : std::nullopt;
  const std::size_t most =
      given ? given->slab : overrides.slab.value_or(most_slab_rows(network, job, session));
  const std::size_t slab = divide_up(job.batch, divide_up(job.batch, most));
  const std::size_t natural = slice_rows(slab, useful_slices(network, job, session.limits()));
  return {slab, std::min(slab, given ? given->slice : overrides.slice.value_or(natural))};
}

}  // namespace

Layout::Layout(const Job& job, const Session& session) : network_(job.network) {
  const UpdateRule& rule = job.rule;
  const auto single = [](double value) { return static_cast<float>(value); };
  std::size_t most_rows = 0;
  std::vector<RateRecord> rates;
  for (const Member& member : job.members) {
    most_rows = std::max(most_rows, member.rows.size());
    const DropoutMask mask(0, member.dropout);
    members_.push_back({word(member.seed), word(member.seed >> 32), word(member.rows.size()),
                        word(divide_up(member.rows.size(), job.batch_size)), mask.threshold,
                        single(mask.gain)});
    const auto add = [&](const Rate& rate) {
      rates.push_back({single(rate.step), single(rate.decay)});
    };
    for (const LayerRates& layer : member.rates) {
      add(layer.weight);
      add(layer.bias);
    }
    add(member.scale_rate);
  }
  job_ = {.members = word(members_.size()),
          .order = job.shuffle ? shuffled_order : listed_order,
          .batch = word(std::min(job.batch_size, most_rows)),
          .list_size = word(most_rows),
          .momentum = single(rule.momentum),
          .epsilon = single(rule.epsilon),
          .beta1 = single(rule.beta1),
          .beta2 = single(rule.beta2),
          .rest1 = single(1 - rule.beta1),
          .rest2 = single(1 - rule.beta2),
          .log_beta1 = single(std::log(rule.beta1)),
          .log_beta2 = single(std::log(rule.beta2))};
  arrange(job.bases, session);
  job_.rates_at = append<RateRecord>(rates);
}

Layout::Layout(const Network& network, std::size_t members, std::size_t batch,
               const Session& session)
    : network_(network),
      job_{.members = word(members),
           .predicting = 1,
           .order = listed_order,
           .batch = word(batch),
           .list_size = word(batch)},
      members_(members, {.steps_per_epoch = 1, .keep_gain = 1}) {
  arrange({}, session);
}

void Layout::arrange(std::span<const Basis> bases, const Session& session) {
  const std::vector<LayerShape>& shapes = network_.shapes();
  const bool has_embeddings = !network_.embeddings().empty();
  job_.layers = word(shapes.size());
  job_.inputs = word(network_.inputs());
  job_.embeddings = word(network_.embeddings().size());
  const auto [slab, slice] = grouping_for(network_, job_, session);
  job_.slab = word(slab);
  job_.slice = word(slice);
  job_.slices = word(divide_up(slab, slice));
  plan_.resize(sizeof(JobRecord) / sizeof(std::uint32_t));
  arrange_embeddings(bases);

  const EmbeddingRecord last = has_embeddings ? embeddings_.back() : EmbeddingRecord{};
  Arena weights;
  Arena work(4);  // It is read as vectors.
  weights.take(has_embeddings ? shapes[0].weights() : 0);
  std::uint32_t inputs_at = work.take(slab * network_.inputs() * (has_embeddings ? 2 : 1));
  job_.targets_at = work.take(slab * (network_.objective->traits().target_columns + 1));
  job_.partials_at = work.take(last.first_partial + last.partials);
  for (const LayerShape& shape : shapes) {
    const std::size_t inputs = layers_.empty() && has_embeddings ? 0 : shape.inputs;
    const std::size_t outputs = shape.outputs;
    layers_.push_back({word(inputs), word(outputs), weights.take((inputs + 1) * outputs), inputs_at,
                       work.take(slab * outputs),
                       work.take(job_.predicting != 0 ? 0 : slab * outputs)});
    inputs_at = layers_.back().outputs_at;
  }
  job_.scales_at = weights.take(embeddings_.size());
  layers_.push_back({.outputs = 1, .weights_at = job_.scales_at, .deltas_at = work.take(slab)});
  job_.coefficients_at = weights.take((last.first_term + last.terms) * shapes[0].outputs);

  // Kernels index one member's part with 32 bits, and a table's row reaches them as a float.
  if (std::max(weights.size(), work.size()) >> 31 > 0 || shapes[0].weight_rows >> 24 > 0) {
    fail(tr("{}: this network is too large for the GPU back end.", session.device().id),
         tr("Use narrower layers, or --device cpu."));
  }
  job_.weight_size = word(weights.size());
  job_.work_size = word(work.size());
  job_.gradient_size = word(round_up(job_.scales_at + std::size_t{1}, 32));  // Whole cache lines.
  job_.layers_at = append<LayerRecord>(layers_);
  job_.embeddings_at = append<EmbeddingRecord>(embeddings_);
  job_.members_at = append<MemberRecord>(members_);
}

void Layout::arrange_embeddings(std::span<const Basis> bases) {
  Arena rows;
  Arena terms;
  Arena partials;
  std::vector<std::uint32_t> owners;
  const Basis none;
  for (const Embedding& embedding : network_.embeddings()) {
    const Basis& basis = bases.empty() ? none : bases[embeddings_.size()];
    const std::size_t tiles = divide_up(basis.terms, basis_tile.rows()) *
                              divide_up(network_.chain().widths[1], basis_tile.columns());
    embeddings_.push_back(
        {rows.take(embedding.rows), word(embedding.rows), embedding.interpolated ? 1U : 0U,
         word(owners.size()), word(embedding.slots), word(piece_column_bits(embedding.rows)),
         terms.take(basis.terms), word(basis.terms),
         basis.values.empty() ? 0 : append<float>(basis.values), partials.take(tiles), word(tiles),
         static_cast<float>(basis.sparse_gain), static_cast<float>(basis.sparse_floor)});
    owners.resize(owners.size() + embedding.inputs(), word(embeddings_.size() - 1));
  }
  job_.owners_at = append<std::uint32_t>(owners);
}

template <typename Record>
std::uint32_t Layout::append(std::span<const Record> records) {
  const std::size_t at = plan_.size();
  plan_.resize(at + records.size_bytes() / sizeof(std::uint32_t));
  if (!records.empty()) std::memcpy(&plan_[at], records.data(), records.size_bytes());
  return word(at);
}

void Layout::add_tiles(Tasks& tasks, std::size_t item, std::size_t rows, std::size_t columns,
                       std::size_t height, std::size_t width) {
  if (tasks.count == 0) tasks.at = word(plan_.size());
  for (std::size_t row = 0; row < rows; row += height) {
    for (std::size_t column = 0; column < columns; column += width) {
      const TaskRecord task = {word(item), word(row), word(column)};
      append<TaskRecord>({&task, 1});
      ++tasks.count;
    }
  }
}

Tasks Layout::update_tasks(Tile tile) {
  Tasks& tasks = update_tasks_[{tile.rows(), tile.columns()}];
  if (tasks.count > 0) return tasks;
  for (std::size_t item = 0; item < layers_.size(); ++item)
    add_tiles(tasks, item, layers_[item].inputs + 1, layers_[item].outputs, tile.rows(),
              tile.columns());
  return tasks;
}

Tasks Layout::add_scatter_tasks() {
  Tasks tasks;
  for (std::size_t item = 0; item < embeddings_.size(); ++item) {
    add_tiles(tasks, item, embeddings_[item].rows, layers_[0].outputs, piece_rows,
              std::size_t{1} << embeddings_[item].column_bits);
  }
  return tasks;
}

Tasks Layout::add_basis_tasks(unsigned EmbeddingRecord::*rows, bool identities) {
  Tasks tasks;
  for (std::size_t item = 0; item < embeddings_.size(); ++item) {
    if (embeddings_[item].basis_at == 0 && !identities) continue;
    add_tiles(tasks, item, embeddings_[item].*rows, layers_[0].outputs, basis_tile.rows(),
              basis_tile.columns());
  }
  return tasks;
}

Layout Layout::one_slab() const {
  Layout layout = *this;
  layout.job_.batch = job_.slab;
  layout.job_.list_size = 0;
  for (MemberRecord& member : layout.members_) {
    member.rows = job_.slab;
    member.steps_per_epoch = 1;
  }
  return layout;
}

void Layout::set_rows(std::size_t member, std::size_t rows) { members_[member].rows = word(rows); }

std::span<const std::uint32_t> Layout::plan() {
  std::memcpy(plan_.data(), &job_, sizeof job_);
  std::memcpy(&plan_[job_.members_at], members_.data(), std::span(members_).size_bytes());
  return plan_;
}

Parameters Layout::unpack(std::span<const float> part) const {
  Parameters parameters = unflatten(part.data(), network_.shapes());
  const std::size_t width = network_.chain().widths[1];
  for (std::size_t index = 0; index < embeddings_.size(); ++index) {
    const EmbeddingRecord& embedding = embeddings_[index];
    for (float& weight : std::span(parameters[0].weight)
                             .subspan(embedding.first_row * width, embedding.rows * width)) {
      weight *= part[job_.scales_at + index];
    }
  }
  return parameters;
}

std::vector<float> Layout::variables_of(std::span<const float> part) const {
  std::vector<float> variables(part.begin() + layers_[0].weights_at, part.end());
  std::rotate(variables.begin(), variables.end() - (job_.weight_size - job_.coefficients_at),
              variables.end());
  return variables;
}

void Layout::place_variables(std::span<const float> variables, std::span<float> part) const {
  std::ranges::rotate_copy(variables, variables.begin() + (job_.weight_size - job_.coefficients_at),
                           part.begin() + layers_[0].weights_at);
}

}  // namespace sprat::gpu
