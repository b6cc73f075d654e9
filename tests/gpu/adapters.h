// For tests that take each device, or that stand between the GPU back end and its driver.
#pragma once

#include "backend/gpu/drivers/driver.h"
#include "support/backends.h"

namespace sprat::gpu {
inline void PrintTo(const Adapter& adapter, std::ostream* out) { *out << test::test_name(adapter); }
}  // namespace sprat::gpu

namespace sprat::test {

/// Passes on every call that a subclass does not take.
class ForwardingQueue : public gpu::Queue {
 public:
  explicit ForwardingQueue(std::unique_ptr<Queue> queue) : queue_(std::move(queue)) {}

  std::size_t free_memory() override { return queue_->free_memory(); }
  std::unique_ptr<gpu::Memory> allocate(std::size_t bytes) override {
    return queue_->allocate(bytes);
  }
  std::unique_ptr<gpu::Kernel> compile(const gpu::Source& source) override {
    return queue_->compile(source);
  }
  void write(gpu::Memory& memory, std::size_t offset, std::span<const std::byte> bytes) override {
    queue_->write(memory, offset, bytes);
  }
  void read(const gpu::Memory& memory, std::size_t offset, std::span<std::byte> bytes) override {
    queue_->read(memory, offset, bytes);
  }
  void fill(gpu::Memory& memory, Range words, std::uint32_t value) override {
    queue_->fill(memory, words, value);
  }
  void launch(const gpu::Launch& launch) override { queue_->launch(launch); }
  std::unique_ptr<gpu::Fence> fence() override { return queue_->fence(); }
  double time(std::span<const gpu::Launch> launches) override { return queue_->time(launches); }
  std::unique_ptr<gpu::Graph> record(std::span<const gpu::Launch> launches) override {
    return queue_->record(launches);
  }
  std::unique_ptr<gpu::Blas> blas() override { return queue_->blas(); }

 protected:
  std::unique_ptr<Queue> queue_;
};

}  // namespace sprat::test
