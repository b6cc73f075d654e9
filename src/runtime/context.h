#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.h"
#include "base/thread_pool.h"
#include "sprat/observer.h"
#include "sprat/options.h"
#include "table/budget.h"

namespace sprat {

/// Fails if the machine cannot spare `bytes` more. `what` is a sentence's subject.
void require_spare_memory(double bytes, std::string_view what, const std::string& hint);

/// What one operation works with: its share of the machine, its clock and its listener.
/// It sets the thread's language, so it is a local variable.
class Context {
 public:
  Context(const Options& options, Observer* observer);

  ThreadPool& pool() { return pool_; }
  /// The CPU's, until `choose_device` has settled the matter.
  Backend& backend() { return *backend_; }
  /// In place of the back end that the options name.
  void use(std::unique_ptr<Backend> backend);

  /// Takes up the device that the options name. For "auto" the choice is `decide`'s, which may
  /// call `use`, and returns its reason.
  void settle_device(FunctionRef<std::string()> decide);
  /// One line. `remark` stands in for a reason if the device was named.
  void note_device(std::size_t threads, const std::string& remark);

  /// One line, if bf16 was asked for. `used` is whether any layer takes it, if that is known.
  void note_precision(Precision asked, std::optional<bool> used);

  /// Since the operation began.
  double seconds() const;

  /// What the options allow, or else half of what was free when this was first asked.
  std::size_t memory_budget();
  /// In place of that half, so as to lay out the rows as an earlier run did.
  void pin_memory(std::size_t bytes);
  /// The same for the reader, which can then be stopped too. It must not outlive this. Unless the
  /// options set a limit, it is at most `ceiling`.
  table::Budget budget(std::size_t ceiling = SIZE_MAX);
  /// Says that rows take up `bytes` of the options' limit from now on.
  void hold_memory(double bytes) { memory_held_ = bytes; }
  /// The most that `require_memory` would allow.
  double memory_left() const;
  /// As `require_spare_memory`, and within the options' limit too.
  void require_memory(double bytes, std::string_view what, const std::string& hint) const;

  Observer& observer() { return observer_; }
  void note(const std::string& topic, const std::string& text) { observer_.on_note(topic, text); }
  void warn(const Warning& warning);
  void warn(const std::vector<Warning>& warnings);
  const std::vector<Warning>& warnings() const { return warnings_; }

  /// Throws if the observer asks for a stop.
  void poll();
  /// Polls in the same way, but returns the answer. Once it has been yes, `poll` no longer throws,
  /// so that what there is can be finished and handed over.
  bool wind_down();
  bool winding_down() const { return winding_down_; }

 private:
  LanguageScope language_;  ///< First, so that the rest can fail in it.
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<std::size_t> memory_limit_;
  std::optional<std::size_t> memory_budget_ = memory_limit_;
  double memory_held_ = 0;
  Observer silent_;
  Observer& observer_;
  ThreadPool pool_;
  std::unique_ptr<Backend> backend_;
  /// Any device but the CPU. It is opened at once, so that a missing one costs no reading.
  std::unique_ptr<Backend> named_;
  bool automatic_;
  bool winding_down_ = false;
  std::string device_reason_;
  std::vector<Warning> warnings_;
};

}  // namespace sprat
