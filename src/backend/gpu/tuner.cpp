#include "backend/gpu/tuner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/language.h"
#include "system/files.h"

namespace sprat::gpu {
namespace {

/// Below this, work is a matter of latency, whatever the tile.
constexpr double least_tuned_products = 1e7;
/// Work is repeated for about this long, so that the wait's own delay does not count.
constexpr double sample_seconds = 0.001;
constexpr std::size_t most_repeats = 32;
constexpr double tuning_seconds = 0.5;
/// A smaller lead may be noise.
constexpr double least_lead = 1.02;

std::string packed(const Tuning& tuning) {
  const std::size_t size = std::span(tuning.runs).size_bytes();
  std::string bytes(sizeof tuning.seconds + size, '\0');
  std::memcpy(bytes.data(), &tuning.seconds, sizeof tuning.seconds);
  std::memcpy(&bytes[sizeof tuning.seconds], tuning.runs.data(), size);
  return bytes;
}

Tuning unpacked(const std::string& bytes) {
  Tuning tuning = {Runs((bytes.size() - sizeof tuning.seconds) / sizeof(Run))};
  std::memcpy(&tuning.seconds, bytes.data(), sizeof tuning.seconds);
  std::memcpy(tuning.runs.data(), &bytes[sizeof tuning.seconds],
              std::span(tuning.runs).size_bytes());
  return tuning;
}

}  // namespace

bool is_tuned(const Session& session, double products) {
  return !session.overrides().tile && products >= least_tuned_products;
}

std::vector<Tile> tiles_for(const Session& session, double products) {
  if (!is_tuned(session, products)) return {session.overrides().tile.value_or(modest_tile)};
  std::vector<Tile> tiles(all_tiles.begin(), all_tiles.end());
  std::erase_if(tiles, [&](Tile tile) { return tile.threads() > session.limits().group_size; });
  return tiles;
}

double estimate(const Limits& limits, Tile tile, double terms, std::size_t groups) {
  constexpr double launch = 5e-6;
  constexpr double products_per_second = 1.8e11;  // On one multiprocessor.
  // What a term waits, as so many products. The other groups on a multiprocessor hide theirs.
  constexpr std::size_t latency = 768;
  // A word from local memory takes as long as two products.
  const std::size_t term =
      tile.rows() * tile.columns() + 2 * tile.threads() * (tile.row_span + tile.column_span);
  return launch + terms * static_cast<double>(latency + term * divide_up(groups, limits.units)) /
                      products_per_second;
}

Tuner::Tuner(Session& session, Tuning first, Launches launches)
    : session_(session),
      launches_(launches),
      best_(std::move(first)),
      repeats_(
          std::min(static_cast<std::size_t>(sample_seconds / best_.seconds) + 1, most_repeats)) {
  best_.seconds = time(best_.runs);
}

void Tuner::consider(const Runs& runs) {
  if (spent_ > tuning_seconds || runs == best_.runs) return;
  const double seconds = time(runs);
  const auto leads = [&] { return seconds * least_lead < best_.seconds; };
  // The device's clocks may have risen since the best was timed.
  if (leads()) best_.seconds = std::min(best_.seconds, time(best_.runs));
  if (leads()) best_ = {runs, seconds};
}

double Tuner::time(const Runs& runs) {
  const std::vector<Launch> once = launches_(runs);
  std::vector<Launch> sample;
  for (std::size_t repeat = 0; repeat < repeats_; ++repeat)
    sample.insert(sample.end(), once.begin(), once.end());
  const double seconds = session_.queue().time(sample);
  spent_ += timed_runs * seconds;
  return seconds / static_cast<double>(repeats_);
}

const Array& ScratchArrays::allocate(std::size_t size) {
  complete_ = complete_ && size <= session_.free_words();
  return arrays_.emplace_back(complete_ ? session_.allocate(size, tr_later("the probe")) : Array());
}

Memory* ScratchArrays::zeros(std::size_t size) {
  const Array& array = allocate(size);
  if (array) {
    session_.fill(array, {0, size}, 0);
    // It may be freed before anything else is queued.
    session_.queue().fence()->wait();
  }
  return array.get();
}

Memory* ScratchArrays::holding(std::span<const std::uint32_t> words) {
  const Array& array = allocate(words.size());
  if (array) session_.write_uncounted(array, 0, std::as_bytes(words));
  return array.get();
}

std::optional<Tuning> remembered(Session& session, const std::string& work,
                                 FunctionRef<std::optional<Tuning>()> tune) {
  const Device& device = session.device();
  // Not translated: a key of the cache.
  const std::string key =
      fmt::format("tuning {}\n{}\n{}\n{}", sizeof(Run), device.name, device.driver, work);

  std::string& bytes = session.tunings()[key];
  if (bytes.empty()) bytes = system::read_cached(key).value_or("");
  if (bytes.empty()) {
    const std::optional<Tuning> tuning = tune();
    if (!tuning) return std::nullopt;
    bytes = packed(*tuning);
    system::write_cached(key, bytes);
  }
  return unpacked(bytes);
}

}  // namespace sprat::gpu
