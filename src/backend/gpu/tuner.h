// Chooses tiles by timing the work itself on the device. No such choice changes a bit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/gpu/session.h"
#include "base/function_ref.h"

namespace sprat::gpu {

/// Whether work of this many `products` is large enough, and no tile is forced.
bool is_tuned(const Session& session, double products);
/// The tiles to choose among. Work that is not tuned has only one.
std::vector<Tile> tiles_for(const Session& session, double products);

/// The seconds that a modest card would need for a launch whose `groups` each add `terms`.
double estimate(const Limits& limits, Tile tile, double terms, std::size_t groups);

/// Consecutive stages of some work, which share a launch.
struct Run {
  Tile tile;
  Range stages;

  bool operator==(const Run&) const = default;
};

using Runs = std::vector<Run>;

/// One way to do all the stages.
struct Tuning {
  Runs runs;
  double seconds = 0;
};

/// Keeps the quickest of the ways that it is shown, until it has had its time on the device.
class Tuner {
 public:
  using Launches = FunctionRef<std::vector<Launch>(const Runs&)>;

  /// `first.seconds` is an estimate. `launches` must outlive the tuner.
  Tuner(Session& session, Tuning first, Launches launches);

  void consider(const Runs& runs);
  const Tuning& best() const { return best_; }

 private:
  double time(const Runs& runs);

  Session& session_;
  Launches launches_;
  Tuning best_;
  std::size_t repeats_;
  double spent_ = 0;
};

/// Arrays to time work on.
class ScratchArrays {
 public:
  explicit ScratchArrays(Session& session) : session_(session) {}

  Memory* zeros(std::size_t size);
  Memory* holding(std::span<const std::uint32_t> words);
  /// False if the device had too little memory for one of them, which is then null.
  bool complete() const { return complete_; }

 private:
  const Array& allocate(std::size_t size);

  Session& session_;
  std::vector<Array> arrays_;
  bool complete_ = true;
};

/// What `tune` gives, or gave for the same `work` on this device and driver, in any process.
std::optional<Tuning> remembered(Session& session, const std::string& work,
                                 FunctionRef<std::optional<Tuning>()> tune);

}  // namespace sprat::gpu
