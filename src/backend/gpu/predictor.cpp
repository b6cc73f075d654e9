#include <algorithm>
#include <numeric>

#include "backend/gpu/engines.h"
#include "backend/gpu/tiled.h"
#include "base/language.h"

namespace sprat::gpu {
namespace {

constexpr std::size_t most_batch_words = std::size_t{16} << 20;

/// The buffers for predicting a batch of each member's rows.
struct Batches {
  Batches(Session& session, const Network& network, std::size_t members, std::size_t size)
      : layout(network, members, size, session),
        sequence(tiled_prediction(session, layout)),
        plan(session.allocate(layout.plan().size(), tr_later("the plan"))),
        work(session.allocate(members * layout.job().work_size, tr_later("a batch"))),
        lists(session.allocate(members * size, tr_later("a batch"))),
        results(session.allocate(members * size * network.outputs(), tr_later("the predictions"))) {
  }

  Layout layout;
  Sequence sequence;
  Array plan, work, lists, results;
};

class GpuPredictor final : public Predictor {
 public:
  GpuPredictor(Session& session, const Network& network, std::size_t members,
               std::shared_ptr<const Array> weights)
      : session_(session),
        network_(network),
        members_(members),
        weights_(std::move(weights)),
        turns_(session.allocate(turn_slots, tr_later("the plan"))) {
    session.fill(turns_, {0, turn_slots}, 0);
  }

  std::vector<Outputs> predict(const Dataset& data, const std::vector<Rows>& rows) override {
    std::vector<Outputs> outputs(members_);
    const std::size_t most = std::ranges::max(rows, {}, &Rows::size).size();
    if (most == 0) return outputs;
    std::shared_ptr<const Array> table;
    if (!session_.overrides().block) table = session_.table(data, session_.free_words() / 2);
    if (!batches_ || batches_->layout.job().batch < std::min(most, limit_)) prepare(most, data);

    const std::size_t size = batches_->layout.job().batch;
    Array gathered;
    if (!table) gathered = session_.allocate(members_ * size * data.stride(), tr_later("a batch"));
    for (std::size_t first = 0; first < most; first += size) {
      std::vector<Rows> parts;
      for (const Rows own : rows) {
        const Rows rest = own.subspan(std::min(first, own.size()));
        parts.push_back(rest.first(std::min(size, rest.size())));
      }
      upload(data, parts, gathered);
      const std::vector<float> results = run(table ? *table : gathered);
      for (std::size_t member = 0; member < members_; ++member) {
        const float* own = &results[member * size * network_.outputs()];
        outputs[member].insert(outputs[member].end(), own,
                               own + parts[member].size() * network_.outputs());
      }
    }
    return outputs;
  }

 private:
  void prepare(std::size_t rows, const Dataset& data) {
    batches_.reset();
    const std::size_t row_words = network_.chain().units() + 2 * data.stride();
    const std::size_t words = std::min(most_batch_words, session_.free_words() / 4);
    limit_ = std::max<std::size_t>(words / (members_ * row_words), 1);
    batches_.emplace(session_, network_, members_, std::min(rows, limit_));
  }

  /// Lists each member's rows. Without the whole table on the device, they go into `gathered`.
  void upload(const Dataset& data, const std::vector<Rows>& parts, const Array& gathered) {
    const std::size_t size = batches_->layout.job().batch;
    std::vector<RowIndex> lists(members_ * size);
    for (std::size_t member = 0; member < members_; ++member) {
      std::ranges::copy(parts[member], &lists[member * size]);
      batches_->layout.set_rows(member, parts[member].size());
    }
    if (gathered) {
      std::vector<float> values(lists.size() * data.stride());
      for (std::size_t at = 0; at < lists.size(); ++at)
        std::copy_n(data.row(lists[at]), data.stride(), &values[at * data.stride()]);
      std::iota(lists.begin(), lists.end(), 0);
      session_.write_table(gathered, values);
    }
    session_.write<RowIndex>(batches_->lists, lists);
    session_.write(batches_->plan, batches_->layout.plan());
  }

  std::vector<float> run(const Array& table) {
    session_.launch(batches_->sequence.on({.plan = batches_->plan.get(),
                                           .table = table.get(),
                                           .rows = batches_->lists.get(),
                                           .weights = weights_->get(),
                                           .work = batches_->work.get(),
                                           .turns = turns_.get(),
                                           .results = batches_->results.get()}));
    session_.finish();
    std::vector<float> results(batches_->results.size());
    session_.read(batches_->results, 0, results);
    return results;
  }

  Session& session_;
  const Network& network_;
  std::size_t members_;
  std::shared_ptr<const Array> weights_;
  Array turns_;
  std::size_t limit_ = 0;  ///< The most rows to a batch that memory allows.
  std::optional<Batches> batches_;
};

}  // namespace

void write_parameters(Session& session, const Array& array, const Network& network,
                      std::span<const Parameters> members) {
  std::vector<float> all(array.size());
  auto next = all.begin();
  for (const Parameters& member : members)
    next = std::ranges::copy(flatten(member, network.embeddings().size()), next).out;
  session.write<float>(array, all);
}

std::unique_ptr<Predictor> make_predictor(Session& session, const Network& network,
                                          std::size_t members,
                                          std::shared_ptr<const Array> weights) {
  return std::make_unique<GpuPredictor>(session, network, members, std::move(weights));
}

}  // namespace sprat::gpu
