#include "tune/worker.h"

#include <fmt/core.h>

#include <cmath>

#include "base/error.h"
#include "tune/remote/messages.h"

namespace sprat::tuning {
namespace {

class Cancellation final : public Observer {
 public:
  Cancellation(const std::atomic<std::uint64_t>& abandoned, std::uint64_t request)
      : abandoned_(abandoned), request_(request) {}
  bool should_stop() override { return request_ <= abandoned_; }

 private:
  const std::atomic<std::uint64_t>& abandoned_;
  std::uint64_t request_;
};

}  // namespace

Worker::Worker(std::string device) : device_(std::move(device)) {
  Context context({.threads = 1, .device = device_}, nullptr);
  context.settle_device([] { return std::string(); });
  description_ = fmt::format("{} ({})", context.backend().device(), context.backend().detail());
}

void Worker::load(std::string_view table) { table_ = unpack_data(table); }

std::string Worker::run(std::uint64_t request, std::string_view batch, std::size_t threads,
                        double seconds) const {
  if (!table_) fail(tr("a batch came before the table."));
  const TrialBatch trials = unpack_batch(batch, table_->shared);
  Cancellation cancellation(abandoned_, request);
  Context context({.threads = threads, .device = device_}, &cancellation);
  context.settle_device([] { return std::string(); });
  const auto limit = std::isinf(seconds) ? std::nullopt : std::optional(seconds);
  try {
    return pack_result(run_batch(table_->shared, trials, limit, context));
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::interrupted) throw;
    return {};
  }
}

}  // namespace sprat::tuning
