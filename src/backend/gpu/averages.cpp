// Validation without fetching the weights: only the held-out outputs come to the host.
#include <bit>

#include "backend/gpu/engines.h"

namespace sprat::gpu {
namespace {

class GpuAverages final : public Averages {
 public:
  GpuAverages(Session& session, const Layout& layout, const Buffers& trainers, const Job& job,
              const Dataset& data)
      : session_(session),
        layout_(layout),
        job_(job),
        data_(data),
        size_(layout.predicting_size()),
        averages_(std::make_shared<const Array>(
            session.allocate(job.members.size() * size_, "validation"))),
        snapshots_(session.allocate(averages_->size(), "validation")),
        share_(session.allocate(1, "validation")),
        predictor_(make_predictor(session, job.network, job.members.size(), averages_)),
        buffers_{.plan = trainers.plan,
                 .weights = trainers.weights,
                 .means = averages_->get(),
                 .squares = snapshots_.get(),
                 .schedule = share_.get()} {}

  void blend(float share) override {
    session_.fill(share_, {0, 1}, std::bit_cast<std::uint32_t>(share));
    launch(blended_ ? blend_average : set_average, {0, job_.members.size()});
    blended_ = true;
  }

  std::vector<Outputs> predict_held_out() override {
    return predictor_->predict(data_, held_out_rows(job_));
  }

  void take_snapshot(std::size_t member) override {
    launch(gpu::take_snapshot, {member, member + 1});
  }

  Parameters snapshot(std::size_t member) const override { return fetch(snapshots_, member); }
  Parameters average(std::size_t member) const override { return fetch(*averages_, member); }

  void restore(std::span<const Parameters> averages) override {
    session_.finish();
    write_parameters(session_, *averages_, job_.network, averages);
    blended_ = true;
  }

 private:
  Parameters fetch(const Array& array, std::size_t member) const {
    std::vector<float> slice(size_);
    session_.finish();
    session_.read(array, member * size_, slice);
    return layout_.unpack(slice);
  }

  void launch(AverageAction action, Range members) {
    const Launch launch = {kernel_,
                           members.size() * divide_up(size_, source_.threads),
                           buffers_,
                           {action, word(members.begin), word(size_)}};
    session_.launch({&launch, 1});
  }

  Session& session_;
  const Layout& layout_;
  const Job& job_;
  const Dataset& data_;
  std::size_t size_;
  std::shared_ptr<const Array> averages_;
  Array snapshots_;
  Array share_;
  std::unique_ptr<Predictor> predictor_;
  Buffers buffers_;
  Source source_ = average_source();
  const Kernel* kernel_ = session_.kernel(source_);
  bool blended_ = false;
};

}  // namespace

std::unique_ptr<Averages> make_averages(Session& session, const Layout& layout,
                                        const Buffers& buffers, const Job& job,
                                        const Dataset& data) {
  return std::make_unique<GpuAverages>(session, layout, buffers, job, data);
}

}  // namespace sprat::gpu
