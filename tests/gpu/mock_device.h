// A card that runs nothing, and notes what the real planner asks of it.
#pragma once

#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "backend/gpu/drivers/driver.h"

namespace sprat::test {

struct Card {
  const char* name;
  int capability;
  std::size_t units;
  std::size_t gibibytes;
};

inline constexpr Card gtx_1050_ti = {"GTX 1050 Ti", 61, 6, 4};
inline constexpr Card h100 = {"H100", 90, 132, 80};

/// The value of one of the constants that the host gives a kernel, or 0 if it has none.
inline std::size_t constant(const gpu::Source& source, const std::string& name) {
  const std::string line = "#define " + name + " ";
  const std::size_t at = source.text.find(line);
  return at == std::string::npos ? 0 : std::stoul(source.text.substr(at + line.size(), 16));
}

inline gpu::Tile tile_of(const gpu::Source& source) {
  return {constant(source, "DOWN"),        constant(source, "ACROSS"), constant(source, "ROW_SPAN"),
          constant(source, "COLUMN_SPAN"), constant(source, "DEPTH"),  constant(source, "VECTOR")};
}

/// It must outlive the back ends that are opened on it.
class MockDevice {
 public:
  struct Launch {
    gpu::Source source;
    std::size_t groups;
    std::array<std::uint32_t, 4> numbers;
  };

  explicit MockDevice(const Card& card) : card_(card) {}

  gpu::Adapter adapter() {
    const std::size_t memory = card_.gibibytes << 30;
    return {{.id = "mock", .name = card_.name, .gpu = true, .memory = memory, .usable = true},
            {memory, 49152, 1024, card_.units},
            [this](const Device& device) { return std::make_unique<Queue>(*this, device.memory); }};
  }

  /// What a timing finds for a launch. Without it, all ways take equally long.
  std::function<double(const Launch&)> seconds;

  std::vector<gpu::Source> compiled;
  std::vector<Launch> launches;     ///< Apart from those that were timed.
  std::vector<std::uint32_t> plan;  ///< Of the last launch that had one.
  std::size_t timings = 0;
  std::size_t fills = 0;

 private:
  struct Memory final : gpu::Memory {
    std::vector<std::uint32_t> words;  ///< The last that were written at its start.
  };

  struct Kernel final : gpu::Kernel {
    explicit Kernel(gpu::Source own) : source(std::move(own)) {}
    gpu::Source source;
  };

  struct Fence final : gpu::Fence {
    void wait() override {}
  };

  class Queue final : public gpu::Queue {
   public:
    Queue(MockDevice& device, std::size_t memory) : device_(device), memory_(memory) {}

    std::size_t free_memory() override { return memory_; }
    std::unique_ptr<gpu::Memory> allocate(std::size_t /*bytes*/) override {
      return std::make_unique<Memory>();
    }
    std::unique_ptr<gpu::Kernel> compile(const gpu::Source& source) override {
      return std::make_unique<Kernel>(device_.compiled.emplace_back(source));
    }

    void write(gpu::Memory& memory, std::size_t offset, std::span<const std::byte> bytes) override {
      if (offset > 0) return;
      std::vector<std::uint32_t>& words = static_cast<Memory&>(memory).words;
      words.resize(bytes.size() / 4);
      std::memcpy(words.data(), bytes.data(), bytes.size());
    }
    void read(const gpu::Memory& /*memory*/, std::size_t /*offset*/,
              std::span<std::byte> /*bytes*/) override {}
    void fill(gpu::Memory& /*memory*/, Range /*words*/, std::uint32_t /*value*/) override {
      ++device_.fills;
    }

    void launch(const gpu::Launch& launch) override {
      device_.launches.push_back(noted(launch));
      if (launch.buffers.plan != nullptr)
        device_.plan = static_cast<const Memory*>(launch.buffers.plan)->words;
    }
    double time(std::span<const gpu::Launch> timed) override {
      ++device_.timings;
      if (!device_.seconds) return 1e-3;
      double sum = 0;
      for (const gpu::Launch& launch : timed) sum += device_.seconds(noted(launch));
      return sum;
    }
    std::unique_ptr<gpu::Fence> fence() override { return std::make_unique<Fence>(); }
    std::unique_ptr<gpu::Blas> blas() override { return nullptr; }

   private:
    static Launch noted(const gpu::Launch& launch) {
      return {static_cast<const Kernel*>(launch.kernel)->source, launch.groups, launch.numbers};
    }

    MockDevice& device_;
    std::size_t memory_;
  };

  Card card_;
};

}  // namespace sprat::test
