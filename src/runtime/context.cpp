#include "runtime/context.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "runtime/devices.h"
#include "system/machine.h"

namespace sprat {
namespace {

constexpr std::size_t least_default_budget = std::size_t{16} << 20;

std::size_t thread_count(const Options& options) {
  if (!options.threads) return system::usable_cores();
  if (*options.threads < 1 || *options.threads > 1024) {
    fail_usage(tr("--threads must be from 1 to 1024, not {}.", *options.threads));
  }
  return *options.threads;
}

void require_within(std::size_t limit, std::string_view whose, double bytes, double held,
                    std::string_view what, const std::string& hint) {
  if (bytes + held <= static_cast<double>(limit)) return;
  const bool alone = bytes > static_cast<double>(limit);
  fail(tr("{} would need {} of memory{}, but {} {}.", what, byte_size(bytes),
          alone ? "" : tr(" beside {} for the rows", byte_size(held)), whose,
          byte_size(static_cast<double>(limit))),
       hint);
}

}  // namespace

void require_spare_memory(double bytes, std::string_view what, const std::string& hint) {
  // Asking the system costs as much as a small job does.
  if (bytes > 16e6)
    require_within(system::available_memory(), tr("the machine can spare"), bytes, 0, what, hint);
}

Context::Context(const Options& options, Observer* observer)
    : language_(options.lang.value_or(current_language())),
      memory_limit_(options.memory),
      observer_(observer != nullptr ? *observer : silent_),
      pool_(thread_count(options)),
      backend_(open_backend("cpu", pool_)),
      automatic_(options.device == "auto") {
  if (!automatic_ && options.device != "cpu") named_ = open_backend(options.device, pool_);
}

void Context::use(std::unique_ptr<Backend> backend) {
  backend_ = std::move(backend);
  named_.reset();
  automatic_ = false;
}

void Context::settle_device(FunctionRef<std::string()> decide) {
  if (automatic_) {
    device_reason_ = decide();
  } else if (named_) {
    use(std::move(named_));
  }
}

void Context::note_device(std::size_t threads, const std::string& remark) {
  const std::string device = backend_->device();
  const std::string& reason = device_reason_.empty() ? remark : device_reason_;
  const std::string named =
      device == "cpu" ? tr("{} ({}, {})", device, backend_->detail(), count_of(threads, "thread"))
                      : tr("{} ({})", device, backend_->detail());
  note("device", reason.empty() ? named : tr("{}: {}", named, reason));
}

void Context::note_precision(Precision asked, std::optional<bool> used) {
  if (asked == Precision::float32) return;
  if (!backend_->has_bfloat16()) {
    note("floats", tr("float32: bf16 needs a CPU with AVX512-BF16 or AMX"));
  } else if (!used) {
    note("floats", tr("bf16 where a trial's layers are wide enough, and float32 elsewhere"));
  } else if (*used) {
    note("floats", tr("bf16 in the products of wide layers, with float32 weights and sums"));
  } else {
    note("floats", tr("float32: bf16 needs 32 rows in a batch, and wide layers other than the "
                      "embeddings' own"));
  }
}

double Context::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

std::size_t Context::memory_budget() {
  if (!memory_budget_) {
    // To three bits, so that runs on one machine mostly get the same, and with it the same model.
    const std::size_t half = std::max(system::available_memory() / 2, least_default_budget);
    memory_budget_ = half & ~(std::bit_floor(half) / 4 - 1);
  }
  return *memory_budget_;
}

void Context::pin_memory(std::size_t bytes) { memory_budget_ = memory_limit_.value_or(bytes); }

table::Budget Context::budget(std::size_t ceiling) {
  if (memory_limit_) ceiling = SIZE_MAX;
  return {std::min(memory_budget_.value_or(least_default_budget), ceiling),
          [this, ceiling] { return std::min(memory_budget(), ceiling); }, [this] { poll(); }};
}

double Context::memory_left() const {
  const auto free = static_cast<double>(system::available_memory());
  if (!memory_limit_) return free;
  return std::clamp(static_cast<double>(*memory_limit_) - memory_held_, 0.0, free);
}

void Context::require_memory(double bytes, std::string_view what, const std::string& hint) const {
  if (memory_limit_)
    require_within(*memory_limit_, tr("--memory allows"), bytes, memory_held_, what, hint);
  require_spare_memory(bytes, what, hint);
}

void Context::warn(const Warning& warning) {
  warnings_.push_back(warning);
  observer_.on_warning(warning);
}

void Context::warn(const std::vector<Warning>& warnings) {
  for (const Warning& warning : warnings) warn(warning);
}

void Context::poll() {
  if (!winding_down_ && observer_.should_stop())
    throw Error(tr("interrupted."), "", Error::Kind::interrupted);
}

bool Context::wind_down() {
  winding_down_ = winding_down_ || observer_.should_stop();
  return winding_down_;
}

}  // namespace sprat
