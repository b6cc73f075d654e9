// Samples over time, in bounded memory.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "doctor/recording.h"

namespace sprat::doctor {

/// When it is full, neighbours are merged, and so are later samples until they are as long.
class Timeline {
 public:
  static constexpr std::size_t capacity = 1000;

  void add(const Sample& sample);
  /// Shares out `amount`, which accrued between two times, as a rate.
  void spread(Column column, double from, double to, double amount);

  const std::vector<Sample>& samples() const { return samples_; }

 private:
  std::vector<Sample> samples_;
  double shortest_ = 0;
};

/// The samples between two times.
class Window {
 public:
  struct Part {
    const Sample* sample;
    double seconds;
  };

  Window(std::span<const Sample> samples, double from, double to);

  double from() const { return from_; }
  double seconds() const { return seconds_; }
  const std::vector<Part>& parts() const { return parts_; }

  /// Each is 0 for an empty window.
  double mean(Column column) const;
  double most(Column column) const;
  double least(Column column) const;
  double correlation(Column first, Column second) const;

 private:
  std::vector<Part> parts_;
  double from_;
  double seconds_ = 0;
};

}  // namespace sprat::doctor
