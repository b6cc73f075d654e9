#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "backend/gpu/drivers/opencl_api.h"
#include "base/error.h"
#include "system/files.h"
#include "system/library.h"
#include "system/machine.h"

namespace sprat::gpu {
namespace {

template <typename Id, auto release>
struct Releaser {
  void operator()(Id id) const { (opencl_api().*release)(id); }
};

template <typename Id, auto release>
using Unique = std::unique_ptr<std::remove_pointer_t<Id>, Releaser<Id, release>>;

using OwnedEvent = Unique<cl_event, &OpenclApi::clReleaseEvent>;
using OwnedProgram = Unique<cl_program, &OpenclApi::clReleaseProgram>;
using OwnedQueue = Unique<cl_command_queue, &OpenclApi::clReleaseCommandQueue>;

struct OpenclMemory final : Memory {
  Unique<cl_mem, &OpenclApi::clReleaseMemObject> id;
  std::uint64_t serial = 0;  ///< Unlike `id`, it is never used again.
};

cl_mem id_of(const Memory* memory) {
  return memory != nullptr ? static_cast<const OpenclMemory*>(memory)->id.get() : nullptr;
}

struct OpenclKernel final : Kernel {
  Unique<cl_kernel, &OpenclApi::clReleaseKernel> id;
  std::size_t threads = 0;
  /// Each argument as it was last set: a buffer's serial, or a number.
  mutable std::array<std::optional<std::uint64_t>, Buffers::count + 4> arguments;
};

class OpenclFence final : public Fence {
 public:
  OpenclFence(const std::string& device, cl_event event) : device_(device), event_(event) {}

  /// NVIDIA's own waits spin a core. Each sleep is an eighth of the wait so far, within bounds.
  void wait() override {
    using namespace std::chrono_literals;
    const auto start = std::chrono::steady_clock::now();
    while (true) {
      cl_int status = CL_COMPLETE;
      check_opencl(device_, "clGetEventInfo",
                   opencl_api().clGetEventInfo(event_.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                               sizeof status, &status, nullptr));
      if (status == CL_COMPLETE) return;
      if (status < 0) check_opencl(device_, tr("a queued command"), status);
      const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
      system::sleep_briefly(std::clamp<std::chrono::nanoseconds>(waited / 8, 30us, 1ms));
    }
  }

 private:
  const std::string& device_;
  OwnedEvent event_;
};

class Clblast final : public Blas {
 public:
  using Sgemm = int(int, int, int, std::size_t, std::size_t, std::size_t, float, cl_mem,
                    std::size_t, std::size_t, cl_mem, std::size_t, std::size_t, float, cl_mem,
                    std::size_t, std::size_t, cl_command_queue*, cl_event*);

  Clblast(const std::string& device, cl_command_queue queue, Sgemm* sgemm)
      : device_(device), queue_(queue), sgemm_(sgemm) {}

  std::string name() const override { return "CLBlast"; }

  void multiply(const Memory& a, const Memory& b, Memory& c, std::size_t side) override {
    constexpr int row_major = 101;
    constexpr int as_it_is = 111;
    check_opencl(device_, "CLBlastSgemm",
                 sgemm_(row_major, as_it_is, as_it_is, side, side, side, 1, id_of(&a), 0, side,
                        id_of(&b), 0, side, 0, id_of(&c), 0, side, &queue_, nullptr));
  }

 private:
  const std::string& device_;
  cl_command_queue queue_;
  Sgemm* sgemm_;
};

#define SPRAT_CALL(name, ...) check_opencl(device_.id, #name, api_.name(__VA_ARGS__))
/// For a function that returns an object, and its status through a last argument.
#define SPRAT_CREATE(name, ...)                           \
  [&] {                                                   \
    cl_int status = CL_SUCCESS;                           \
    const auto created = api_.name(__VA_ARGS__, &status); \
    check_opencl(device_.id, #name, status);              \
    return created;                                       \
  }()

class OpenclQueue final : public Queue {
 public:
  OpenclQueue(Device device, cl_platform_id platform, cl_device_id id)
      : device_(std::move(device)), id_(id) {
    const std::array<cl_context_properties, 3> properties = {
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
    context_.reset(SPRAT_CREATE(clCreateContext, properties.data(), 1, &id_, nullptr, nullptr));
    queue_.reset(SPRAT_CREATE(clCreateCommandQueue, context_.get(), id_, 0));
    copies_.reset(SPRAT_CREATE(clCreateCommandQueue, context_.get(), id_, 0));
  }

  /// After a failure there may be work left, which must not run on into the program's exit.
  ~OpenclQueue() override { api_.clFinish(queue_.get()); }

  /// OpenCL does not say what is free, and a desktop may be using the card too.
  std::size_t free_memory() override { return device_.memory / 4 * 3; }

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    auto memory = std::make_unique<OpenclMemory>();
    memory->id.reset(
        SPRAT_CREATE(clCreateBuffer, context_.get(), CL_MEM_READ_WRITE, bytes, nullptr));
    memory->serial = ++allocations_;
    return memory;
  }

  std::unique_ptr<Kernel> compile(const Source& source) override {
    const std::string key = fmt::format("{}\n{}\n{}", device_.name, device_.driver, source.text);
    // PoCL has a cache of its own, and would compile a second time to give us a binary.
    OwnedProgram program = device_.gpu ? from_cache(key) : nullptr;
    if (!program) {
      program = from_source(source);
      if (device_.gpu) to_cache(key, program.get());
    }
    auto kernel = std::make_unique<OpenclKernel>();
    kernel->id.reset(SPRAT_CREATE(clCreateKernel, program.get(), source.name.c_str()));
    kernel->threads = source.threads;
    return kernel;
  }

  void write(Memory& memory, std::size_t offset, std::span<const std::byte> bytes) override {
    SPRAT_CALL(clEnqueueWriteBuffer, copies_.get(), id_of(&memory), CL_TRUE, offset, bytes.size(),
               bytes.data(), 0, nullptr, nullptr);
    // A blocking write only promises that the host's bytes have been taken.
    SPRAT_CALL(clFinish, copies_.get());
  }

  void read(const Memory& memory, std::size_t offset, std::span<std::byte> bytes) override {
    SPRAT_CALL(clEnqueueReadBuffer, copies_.get(), id_of(&memory), CL_TRUE, offset, bytes.size(),
               bytes.data(), 0, nullptr, nullptr);
  }

  void fill(Memory& memory, Range words, std::uint32_t value) override {
    SPRAT_CALL(clEnqueueFillBuffer, queue_.get(), id_of(&memory), &value, sizeof value,
               words.begin * sizeof value, words.size() * sizeof value, 0, nullptr, nullptr);
  }

  void launch(const Launch& launch) override {
    const auto& kernel = *static_cast<const OpenclKernel*>(launch.kernel);
    cl_uint index = 0;
    // Setting them all every time would cost the host more than the launch itself.
    const auto set = [&](std::uint64_t identity, std::size_t size, const void* value) {
      if (kernel.arguments[index] != identity)
        SPRAT_CALL(clSetKernelArg, kernel.id.get(), index, size, value);
      kernel.arguments[index++] = identity;
    };
    for (const Memory* memory : launch.buffers.in_order()) {
      cl_mem id = id_of(memory);
      set(id != nullptr ? static_cast<const OpenclMemory*>(memory)->serial : 0, sizeof(cl_mem),
          &id);
    }
    for (const std::uint32_t& number : launch.numbers) set(number, sizeof number, &number);
    const std::size_t threads = launch.groups * kernel.threads;
    SPRAT_CALL(clEnqueueNDRangeKernel, queue_.get(), kernel.id.get(), 1, nullptr, &threads,
               &kernel.threads, 0, nullptr, nullptr);
  }

  std::unique_ptr<Fence> fence() override {
    cl_event event = nullptr;
    SPRAT_CALL(clEnqueueMarkerWithWaitList, queue_.get(), 0, nullptr, &event);
    auto fence = std::make_unique<OpenclFence>(device_.id, event);
    SPRAT_CALL(clFlush, queue_.get());
    return fence;
  }

  /// A fence's sleeps would blur the timing by an eighth.
  double time(std::span<const Launch> launches) override {
    return least_seconds([&] {
      for (const Launch& each : launches) launch(each);
      SPRAT_CALL(clFinish, queue_.get());
    });
  }

  std::unique_ptr<Blas> blas() override {
    Clblast::Sgemm* sgemm = nullptr;
    if (!system::Library({"libclblast.so.1", "clblast.dll"}).find("CLBlastSgemm", sgemm))
      return nullptr;
    return std::make_unique<Clblast>(device_.id, queue_.get(), sgemm);
  }

 private:
  cl_int build(cl_program program) {
    return api_.clBuildProgram(program, 1, &id_, "-cl-std=CL1.2 -w", nullptr, nullptr);
  }

  OwnedProgram from_source(const Source& source) {
    const char* text = source.text.c_str();
    OwnedProgram program(
        SPRAT_CREATE(clCreateProgramWithSource, context_.get(), 1, &text, nullptr));
    const cl_int status = build(program.get());
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      std::size_t size = 0;
      api_.clGetProgramBuildInfo(program.get(), id_, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
      std::string log(size + 1, '\0');
      api_.clGetProgramBuildInfo(program.get(), id_, CL_PROGRAM_BUILD_LOG, size, log.data(),
                                 nullptr);
      fail_compiling(device_.id, source, log.substr(0, log.find('\0')));
    }
    check_opencl(device_.id, "clBuildProgram", status);
    return program;
  }

  /// Null if there is no binary, or the driver no longer takes it.
  OwnedProgram from_cache(const std::string& key) {
    const std::optional<std::string> binary = system::read_cached(key);
    if (!binary) return nullptr;
    const std::size_t size = binary->size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary->data());
    OwnedProgram program(
        api_.clCreateProgramWithBinary(context_.get(), 1, &id_, &size, &bytes, nullptr, nullptr));
    if (program && build(program.get()) != CL_SUCCESS) program.reset();
    return program;
  }

  void to_cache(const std::string& key, cl_program program) {
    std::size_t size = 0;
    api_.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    std::string binary(size, '\0');
    char* bytes = binary.data();
    if (size > 0 && api_.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes,
                                          nullptr) == CL_SUCCESS) {
      system::write_cached(key, binary);
    }
  }

  const OpenclApi& api_ = opencl_api();
  Device device_;
  cl_device_id id_;
  Unique<cl_context, &OpenclApi::clReleaseContext> context_;
  OwnedQueue queue_;
  OwnedQueue copies_;
  std::uint64_t allocations_ = 0;
};

}  // namespace

std::unique_ptr<Queue> open_opencl(const Device& device, cl_platform_id platform, cl_device_id id) {
  return std::make_unique<OpenclQueue>(device, platform, id);
}

}  // namespace sprat::gpu
