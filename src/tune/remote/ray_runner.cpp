#include "tune/remote/ray_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "tune/remote/messages.h"

namespace sprat::tuning {
namespace {

using Message = Driver::Message;

constexpr double tick_seconds = 0.05;
/// For the first worker: to join the cluster, to find a free core, and to start a process there.
constexpr double patience_seconds = 60;
/// For the others, after that. One that is later still gets work.
constexpr double straggler_seconds = 10;
/// A batch is given this much less than the time that is left, for its result to travel.
constexpr double travel_seconds = 0.05;

/// A process on one node, with its own copy of the table and a share of the node's cores or a GPU.
struct Actor {
  std::string node;
  std::string device;  ///< "cpu (AVX2)". Empty until it has the table.
  std::size_t cores = 0;
  std::size_t busy = 0;

  bool ready() const { return !device.empty(); }
  std::size_t idle() const { return ready() ? cores - busy : 0; }
};

/// A batch that has been sent.
struct Assignment {
  std::size_t batch = 0;
  std::uint64_t worker = 0;
  std::size_t threads = 0;
};

/// One call of `Runner::run`.
struct Submission {
  std::span<const TrialBatch> batches;
  std::optional<double> deadline;
  FunctionRef<void(std::size_t, BatchResult)> finished;
  FunctionRef<void()> waiting;
  std::set<std::size_t> unsent;
};

class RayRunner final : public Runner {
 public:
  RayRunner(const Cluster& cluster, Context& context)
      : name_(printable(cluster.address)),
        gpu_(cluster.device != "cpu"),
        driver_(cluster, context) {}

  Capacity begin(const SearchData& shared, const TrialBatch& typical,
                 std::optional<double> deadline, Context& context) override {
    shared_ = &shared;
    context_ = &context;
    typical_ = typical;
    double bytes = 0;
    pack_data(shared, [&](std::string_view piece) {
      context.poll();
      driver_.send("piece", 0, piece);
      bytes += static_cast<double>(piece.size());
    });
    driver_.send("table");
    gather(deadline);
    if (cores() == 0) return begin_here(deadline, tr("it has started no worker in time"));

    std::set<std::string> nodes;
    for (const auto& [id, worker] : workers_) {
      if (worker.ready()) nodes.insert(worker.node);
    }
    context.note("device",
                 tr("ray at {}: {} on {}, {}; sent {} to each", name_,
                    count_of(cores(), gpu_ ? "device" : "core"), count_of(nodes.size(), "node"),
                    mixed_ ? tr("of several kinds") : first_device_, byte_size(bytes)));
    return {cores(), gpu_, "ray"};
  }

  void run(std::span<const TrialBatch> batches, std::optional<double> deadline,
           FunctionRef<void(std::size_t, BatchResult)> finished,
           FunctionRef<void()> waiting) override {
    Submission submission = {batches, deadline, finished, waiting};
    for (std::size_t batch = 0; batch < batches.size(); ++batch) submission.unsent.insert(batch);
    try {
      run_there(submission);
    } catch (...) {
      abandon();
      throw;
    }
    abandon();
    if (!submission.unsent.empty() && cores() == 0) run_here(submission);
  }

 private:
  double seconds_left(std::optional<double> deadline) const {
    return deadline ? *deadline - context_->seconds() : HUGE_VAL;
  }

  /// Of the workers that are ready.
  std::size_t cores() const {
    std::size_t count = 0;
    for (const auto& [id, worker] : workers_) count += worker.ready() ? worker.cores : 0;
    return count;
  }

  /// Waits for the workers, but not for most of the time that there is.
  void gather(std::optional<double> deadline) {
    const double allowed = seconds_left(deadline);
    double limit = context_->seconds() + allowed / 2;
    double last_sign = context_->seconds();
    while (context_->seconds() < limit) {
      context_->poll();
      if (const std::optional<Message> message = driver_.receive(tick_seconds)) {
        if (message->verb == "failed" || message->verb == "gone") throw message->error(name_);
        hear(*message, nullptr);
        last_sign = context_->seconds();
      }
      const auto ready = [](const auto& entry) { return entry.second.ready(); };
      if (counted_ && workers_.empty() && first_refusal_) throw Error(*first_refusal_);
      if (counted_ && !workers_.empty() && std::ranges::all_of(workers_, ready)) break;
      if (cores() > 0) {
        limit = std::min(limit, context_->seconds() + std::min(straggler_seconds, allowed / 10));
      } else if (context_->seconds() > last_sign + patience_seconds) {
        fail(tr("{}: the cluster has started no worker in {}.", name_, duration(patience_seconds)),
             tr("See with `ray status` whether it has a free core."));
      }
    }
    gathered_ = true;
    context_->warn(std::exchange(held_warnings_, {}));
  }

  /// How long after a deadline a result is still waited for. A shortened batch cannot end at the
  /// very moment, and all of its work would be lost.
  double grace() const { return std::max(0.25, context_->seconds() / 20); }

  void run_there(Submission& submission) {
    const auto wanted = [&] {
      const double left = seconds_left(submission.deadline);
      return assignments_.empty() ? !submission.unsent.empty() && left > travel_seconds
                                  : left > -grace();
    };
    while (!gone_ && wanted()) {
      send_batches(submission);
      const std::optional<Message> message = driver_.receive(cores() > 0 ? tick_seconds : 0);
      if (message) hear(*message, &submission);
      submission.waiting();
      if (!message && cores() == 0) return;
    }
  }

  void send_batches(Submission& submission) {
    const auto idle = [](const auto& entry) { return entry.second.idle(); };
    while (!submission.unsent.empty() && seconds_left(submission.deadline) > travel_seconds) {
      const auto freest = std::ranges::max_element(workers_, {}, idle);
      if (freest == workers_.end() || idle(*freest) == 0) return;
      std::size_t all_idle = 0;
      for (const auto& entry : workers_) all_idle += idle(entry);
      // Cores that would have no batch share one. That never changes its result.
      const std::size_t threads =
          std::clamp<std::size_t>(all_idle / submission.unsent.size(), 1, idle(*freest));
      const std::size_t batch = submission.unsent.extract(submission.unsent.begin()).value();
      assignments_[++last_assignment_] = {batch, freest->first, threads};
      freest->second.busy += threads;
      driver_.send("batch", last_assignment_,
                   fmt::format("{} {} {}\n{}", freest->first, threads,
                               seconds_left(submission.deadline) - travel_seconds,
                               pack_batch(submission.batches[batch])));
    }
  }

  void abandon() {
    if (assignments_.empty()) return;
    assignments_.clear();
    for (auto& [id, worker] : workers_) worker.busy = 0;
    driver_.send("abandon", last_assignment_);
  }

  /// There are assignments only during a submission.
  void hear(const Message& message, Submission* submission) {
    const auto worker = workers_.find(message.subject);
    const bool known = worker != workers_.end();
    if (message.verb == "hired") {
      Actor& hired = workers_[message.subject];
      std::istringstream words(message.body);
      std::getline(words >> hired.cores >> std::ws, hired.node);
    } else if (message.verb == "counted") {
      counted_ = true;
    } else if (message.verb == "ready" && known) {
      admit(worker->second, printable(message.body));
    } else if (message.verb == "lost" && known) {
      dismiss(message, submission);
    } else if (message.verb == "result" && submission != nullptr) {
      collect(message, *submission);
    } else if (message.verb == "failed" || message.verb == "gone") {
      gone_ = true;
      loss_ = tr("the connection has failed ({})", message.error("Ray").what());
      while (!workers_.empty()) forget(workers_.begin()->first, submission);
    }
  }

  void admit(Actor& worker, const std::string& device) {
    worker.device = device;
    if (first_device_.empty()) first_device_ = device;
    if (device == first_device_ || std::exchange(mixed_, true)) return;
    warn({"nodes_differ", tr("the nodes have both {} and {}, which round differently, so "
                             "another run may give a slightly different model.",
                             first_device_, device)});
  }

  void collect(const Message& message, Submission& submission) {
    const auto found = assignments_.find(message.subject);
    if (found == assignments_.end()) return;  // It was abandoned, or its worker given up.
    const Assignment assignment = found->second;
    BatchResult result;
    try {
      result = unpack_result(message.body, *shared_, submission.batches[assignment.batch]);
    } catch (const Error& error) {
      return dismiss({"lost", assignment.worker, error.what()}, &submission);
    }
    assignments_.erase(found);
    workers_.at(assignment.worker).busy -= assignment.threads;
    send_batches(submission);  // First, so that no core waits for the search's own sums.
    submission.finished(assignment.batch, std::move(result));
  }

  void dismiss(const Message& loss, Submission* submission) {
    const Actor& worker = workers_.at(loss.subject);
    const Error error = loss.error(tr("node {}", printable(worker.node)));
    if (worker.ready()) {
      warn({"node_lost", tr("{} Its trials are run again elsewhere.", error.what())});
    } else {
      if (!first_refusal_) {
        first_refusal_.emplace(tr("{}: no node can take part; {}", name_, error.what()),
                               error.hint());
      }
      warn({"node_unusable", std::string(trim(tr("{} The search goes on without it. {}",
                                                 error.what(), error.hint())))});
    }
    forget(loss.subject, submission);
  }

  void forget(std::uint64_t id, Submission* submission) {
    std::erase_if(assignments_, [&](const auto& entry) {
      if (entry.second.worker == id && submission != nullptr)
        submission->unsent.insert(entry.second.batch);
      return entry.second.worker == id;
    });
    workers_.erase(id);
  }

  /// While the search may yet fail for want of any node, it is too early to say that it goes on.
  void warn(const Warning& warning) {
    if (gathered_) return context_->warn(warning);
    held_warnings_.push_back(warning);
  }

  Capacity begin_here(std::optional<double> deadline, const std::string& reason) {
    context_->warn(
        {"cluster_unavailable", tr("{}: {}, so trials are run on this machine.", name_, reason)});
    here_ = local_runner();
    return here_->begin(*shared_, typical_, deadline, *context_);
  }

  void run_here(const Submission& submission) {
    if (!here_) begin_here(submission.deadline, loss_);
    const std::vector<std::size_t> places(submission.unsent.begin(), submission.unsent.end());
    std::vector<TrialBatch> batches;
    batches.reserve(places.size());
    for (const std::size_t place : places) batches.push_back(submission.batches[place]);
    here_->run(
        batches, submission.deadline,
        [&](std::size_t at, BatchResult result) {
          submission.finished(places[at], std::move(result));
        },
        submission.waiting);
  }

  std::string name_;
  bool gpu_;
  Driver driver_;
  const SearchData* shared_ = nullptr;
  Context* context_ = nullptr;
  TrialBatch typical_;
  std::unique_ptr<Runner> here_;

  std::map<std::uint64_t, Actor> workers_;
  std::map<std::uint64_t, Assignment> assignments_;
  std::uint64_t last_assignment_ = 0;
  bool counted_ = false;  ///< Every node that had a free core at the start has been named.
  bool gathered_ = false;
  bool gone_ = false;
  bool mixed_ = false;
  std::string first_device_;
  std::string loss_ = tr("no node is left");
  std::optional<Error> first_refusal_;
  std::vector<Warning> held_warnings_;
};

}  // namespace

std::unique_ptr<Runner> ray_runner(const Cluster& cluster, Context& context) {
  return std::make_unique<RayRunner>(cluster, context);
}

}  // namespace sprat::tuning
