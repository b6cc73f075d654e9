// Queues training steps, by one of the two paths.
#pragma once

#include <memory>

#include "backend/gpu/layout.h"

namespace sprat::gpu {

class Stepper {
 public:
  virtual ~Stepper() = default;

  virtual Path path() const = 0;
  /// A cautious estimate for one step.
  virtual double seconds() const = 0;
  /// The steps to queue at a time, if one takes `seconds`.
  virtual std::size_t burst(double seconds) const = 0;

  /// Whenever the host has put weights on the device.
  virtual void start(const Buffers& /*buffers*/) {}
  virtual void queue(const Buffers& buffers, Range turns) = 0;
};

/// May add tasks to `layout`.
std::unique_ptr<Stepper> make_stepper(Session& session, Layout& layout, Optimizer optimizer);

/// The shape for the group path, if the network can take it.
std::optional<GroupShape> group_shape(const Network& network, std::size_t batch,
                                      const Limits& limits);

}  // namespace sprat::gpu
