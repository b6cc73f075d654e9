// _core.Worker: what a node of a Ray cluster does.
#include <fmt/core.h>
#include <nanobind/stl/string.h>

#include <atomic>
#include <cmath>

#include "base/error.h"
#include "bindings.h"
#include "gil.h"
#include "tune/remote/messages.h"

namespace sprat::python {
namespace {

using Message = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Once it has its table, several threads may run batches at once.
class Worker {
 public:
  explicit Worker(std::string device) : options_{.threads = 1, .device = std::move(device)} {
    Context context(options_, nullptr);
    settle(context);
    description_ = fmt::format("{} ({})", context.backend().device(), context.backend().detail());
  }

  const std::string& device() const { return description_; }

  void load(const Message& table) {
    table_ = without_gil([&] {
      return tuning::unpack_data({reinterpret_cast<const char*>(table.data()), table.size()});
    });
  }

  /// The result is empty if the request was abandoned.
  nb::bytes run(std::uint64_t request, const nb::bytes& packed, std::size_t threads,
                double seconds) const {
    if (!table_) fail("a batch came before the table.");
    const tuning::TrialBatch batch =
        tuning::unpack_batch({packed.c_str(), packed.size()}, table_->shared);
    const std::string result = without_gil([&]() -> std::string {
      Options options = options_;
      options.threads = threads;
      Cancellation cancellation(abandoned_, request);
      Context context(options, &cancellation);
      settle(context);
      const auto limit = std::isinf(seconds) ? std::nullopt : std::optional(seconds);
      try {
        return tuning::pack_result(tuning::run_batch(table_->shared, batch, limit, context));
      } catch (const Error& error) {
        if (error.kind() != Error::Kind::interrupted) throw;
        return {};
      }
    });
    return nb::bytes(result.data(), result.size());
  }

  void abandon(std::uint64_t request) { abandoned_ = std::max(abandoned_.load(), request); }

 private:
  class Cancellation final : public Observer {
   public:
    Cancellation(const std::atomic<std::uint64_t>& abandoned, std::uint64_t request)
        : abandoned_(abandoned), request_(request) {}
    bool should_stop() override { return request_ <= abandoned_; }

   private:
    const std::atomic<std::uint64_t>& abandoned_;
    std::uint64_t request_;
  };

  static void settle(Context& context) {
    context.settle_device([] { return std::string(); });
  }

  Options options_;
  std::string description_;
  std::unique_ptr<const tuning::UnpackedData> table_;
  std::atomic<std::uint64_t> abandoned_ = 0;  ///< Requests up to this one.
};

}  // namespace

void bind_worker(nb::module_& module) {
  nb::class_<Worker>(module, "Worker")
      .def(nb::init<std::string>())
      .def_prop_ro("device", &Worker::device)
      .def("load", &Worker::load)
      .def("run", &Worker::run)
      .def("abandon", &Worker::abandon);
}

}  // namespace sprat::python
