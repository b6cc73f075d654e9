#include "doctor/timeline.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace sprat::doctor {
namespace {

// When samples merge, these columns keep the larger value or the smaller, and the rest the mean.
constexpr std::array peaks = {&Sample::time,         &Sample::processes, &Sample::threads,
                              &Sample::workers,      &Sample::memory,    &Sample::swapped,
                              &Sample::shared_memory};
constexpr std::array floors = {&Sample::heap, &Sample::allocated, &Sample::gpu_heap,
                               &Sample::free_memory};

double start_of(std::span<const Sample> samples, std::size_t index) {
  return index == 0 ? 0 : samples[index - 1].time;
}

Sample merged(double start, const Sample& first, const Sample& second) {
  static const std::vector<Column> columns = sample_columns();
  const double weight = (second.time - first.time) / (second.time - start);
  Sample result;
  for (const Column each : columns) result.*each = std::lerp(first.*each, second.*each, weight);
  for (const Column each : peaks) result.*each = std::max(first.*each, second.*each);
  for (const Column each : floors) result.*each = std::min(first.*each, second.*each);
  return result;
}

}  // namespace

void Timeline::add(const Sample& sample) {
  if (sample.time <= start_of(samples_, samples_.size())) return;
  if (!samples_.empty()) {
    const double start = start_of(samples_, samples_.size() - 1);
    if (samples_.back().time - start < shortest_) {
      samples_.back() = merged(start, samples_.back(), sample);
      return;
    }
  }
  if (samples_.size() == capacity) {
    for (std::size_t pair = 0; pair < capacity / 2; ++pair) {
      samples_[pair] = merged(start_of(samples_, pair), samples_[2 * pair], samples_[2 * pair + 1]);
    }
    samples_.resize(capacity / 2);
    shortest_ = samples_.back().time / static_cast<double>(samples_.size());
  }
  samples_.push_back(sample);
}

void Timeline::spread(Column column, double from, double to, double amount) {
  to = std::min(to, start_of(samples_, samples_.size()));
  from = std::max(std::min(from, to - 1e-6), 0.0);
  if (amount <= 0 || to <= from) return;
  for (std::size_t index = samples_.size(); index-- > 0 && samples_[index].time > from;) {
    const double start = start_of(samples_, index);
    const double end = samples_[index].time;
    const double overlap = std::max(std::min(end, to) - std::max(start, from), 0.0);
    samples_[index].*column += amount * overlap / (to - from) / (end - start);
  }
}

Window::Window(std::span<const Sample> samples, double from, double to) : from_(from) {
  for (std::size_t index = 0; index < samples.size(); ++index) {
    const double overlap =
        std::min(samples[index].time, to) - std::max(start_of(samples, index), from);
    if (overlap <= 0) continue;
    parts_.push_back({&samples[index], overlap});
    seconds_ += overlap;
  }
}

double Window::mean(Column column) const {
  double sum = 0;
  for (const Part& part : parts_) sum += part.sample->*column * part.seconds / seconds_;
  return sum;
}

double Window::most(Column column) const {
  double value = 0;
  for (const Part& part : parts_) value = std::max(value, part.sample->*column);
  return value;
}

double Window::least(Column column) const {
  double value = most(column);
  for (const Part& part : parts_) value = std::min(value, part.sample->*column);
  return value;
}

double Window::correlation(Column first, Column second) const {
  const double first_mean = mean(first);
  const double second_mean = mean(second);
  double both = 0;
  double first_spread = 0;
  double second_spread = 0;
  for (const Part& part : parts_) {
    const double a = part.sample->*first - first_mean;
    const double b = part.sample->*second - second_mean;
    both += a * b * part.seconds;
    first_spread += a * a * part.seconds;
    second_spread += b * b * part.seconds;
  }
  const double scale = std::sqrt(first_spread * second_spread);
  return scale > 1e-9 ? both / scale : 0;
}

}  // namespace sprat::doctor
