#include <fmt/format.h>

#include <bit>
#include <utility>

#include "backend/gpu/drivers/nvrtc.h"
#include "base/language.h"
#include "system/files.h"
#include "system/library.h"

namespace sprat::gpu::cuda {
namespace {

/// A card's primary context, which is shared with any other user of CUDA in the process.
class Card {
 public:
  Card(std::string id, int handle) : id_(std::move(id)), handle_(handle) {
    check(id_, "cuDevicePrimaryCtxRetain",
          driver_api().cuDevicePrimaryCtxRetain(&context_, handle));
  }
  Card(const Card&) = delete;
  Card& operator=(const Card&) = delete;
  ~Card() { driver_api().cuDevicePrimaryCtxRelease_v2(handle_); }

  const std::string& id() const { return id_; }

  /// Calls `function` in this context, and leaves the thread's own as it was.
  template <typename... Parameters, typename... Arguments>
  int attempt(int (*function)(Parameters...), Arguments... arguments) const noexcept {
    if (const int status = driver_api().cuCtxPushCurrent_v2(context_); status != 0) return status;
    const int status = function(arguments...);
    Context popped = nullptr;
    driver_api().cuCtxPopCurrent_v2(&popped);
    return status;
  }

 private:
  std::string id_;
  int handle_;
  Context context_ = nullptr;
};

#define SPRAT_CUDA(card, name, ...) \
  check((card).id(), #name, (card).attempt(driver_api().name, __VA_ARGS__))

/// Is made by a call that takes `&id`.
template <typename Id, auto release>
struct Owned {
  explicit Owned(const Card& owner) : card(owner) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (id) card.attempt(driver_api().*release, id);
  }

  const Card& card;
  Id id{};
};

struct CudaMemory final : Memory, Owned<Address, &DriverApi::cuMemFree_v2> {
  using Owned::Owned;
};

Address address_of(const Memory* memory) {
  return memory != nullptr ? static_cast<const CudaMemory*>(memory)->id : 0;
}

struct CudaKernel final : Kernel, Owned<Module, &DriverApi::cuModuleUnload> {
  using Owned::Owned;
  Function function = nullptr;
  unsigned threads = 0;
};

struct CudaFence final : Fence, Owned<Event, &DriverApi::cuEventDestroy_v2> {
  CudaFence(const Card& owner, Stream stream) : Owned(owner) {
    // Without this flag a wait spins a core.
    SPRAT_CUDA(card, cuEventCreate, &id, unsigned{sleeping_event | untimed_event});
    SPRAT_CUDA(card, cuEventRecord, id, stream);
    // Under Windows' driver model, work is held back until someone asks after it.
    card.attempt(driver_api().cuStreamQuery, stream);
  }

  void wait() override { SPRAT_CUDA(card, cuEventSynchronize, id); }
};

struct CudaGraph final : Graph, Owned<Executable, &DriverApi::cuGraphExecDestroy> {
  CudaGraph(const Card& owner, Capture capture, Stream target) : Owned(owner), stream(target) {
    SPRAT_CUDA(card, cuGraphInstantiateWithFlags, &id, capture, 0U);
  }

  void replay() override { SPRAT_CUDA(card, cuGraphLaunch, id, stream); }

  Stream stream;
};

class Cublas final : public Blas {
 public:
  Cublas(const Card& card, const BlasApi& api, Stream stream)
      : card_(card), api_(api), stream_(stream) {
    check_blas("cublasCreate", card_.attempt(api_.cublasCreate_v2, &handle_));
  }
  ~Cublas() override { card_.attempt(api_.cublasDestroy_v2, handle_); }

  std::string name() const override { return "cuBLAS"; }

  void multiply(const Memory& a, const Memory& b, Memory& c, std::size_t side) override {
    const auto floats = [](const Memory& memory) {
      return std::bit_cast<float*>(address_of(&memory));
    };
    const auto size = static_cast<int>(side);
    const float one = 1;
    const float zero = 0;
    check_blas("cublasSetStream", card_.attempt(api_.cublasSetStream_v2, handle_, stream_));
    // cuBLAS is column-major, so it is asked for Cᵀ = Bᵀ × Aᵀ.
    check_blas("cublasSgemm",
               card_.attempt(api_.cublasSgemm_v2, handle_, 0, 0, size, size, size, &one, floats(b),
                             size, floats(a), size, &zero, floats(c), size));
  }

 private:
  void check_blas(std::string_view call, int status) const {
    if (status != 0) fail_in_driver(card_.id(), Fault::other, call, tr("error {}", status));
  }

  const Card& card_;
  BlasApi api_;
  Stream stream_;
  BlasHandle handle_ = nullptr;
};

class CudaQueue final : public Queue {
 public:
  CudaQueue(const Device& device, int handle, Compiler compiler)
      : card_(device.id, handle), compiler_(std::move(compiler)) {
    SPRAT_CUDA(card_, cuStreamCreate, &stream_.id, unsigned{independent_stream});
    SPRAT_CUDA(card_, cuStreamCreate, &copies_.id, unsigned{independent_stream});
  }

  std::size_t free_memory() override {
    std::size_t free = 0;
    std::size_t total = 0;
    SPRAT_CUDA(card_, cuMemGetInfo_v2, &free, &total);
    return free / 10 * 9;  // Kernels and graphs take some too.
  }

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    auto memory = std::make_unique<CudaMemory>(card_);
    SPRAT_CUDA(card_, cuMemAlloc_v2, &memory->id, bytes);
    return memory;
  }

  std::unique_ptr<Kernel> compile(const Source& source) override {
    const std::string key =
        fmt::format("NVRTC {} {} {}\n{}", compiler_.nvrtc->version, compiler_.target,
                    fmt::join(arithmetic_options, " "), source.text);
    std::optional<std::string> image = system::read_cached(key);
    if (!image) {
      image = cuda::compile(compiler_, card_.id(), source).image;
      system::write_cached(key, *image);
    }
    auto kernel = std::make_unique<CudaKernel>(card_);
    SPRAT_CUDA(card_, cuModuleLoadData, &kernel->id, image->c_str());
    SPRAT_CUDA(card_, cuModuleGetFunction, &kernel->function, kernel->id, source.name.c_str());
    kernel->threads = static_cast<unsigned>(source.threads);
    return kernel;
  }

  void write(Memory& memory, std::size_t offset, std::span<const std::byte> bytes) override {
    SPRAT_CUDA(card_, cuMemcpyHtoDAsync_v2, address_of(&memory) + offset, bytes.data(),
               bytes.size(), copies_.id);
    CudaFence(card_, copies_.id).wait();
  }

  void read(const Memory& memory, std::size_t offset, std::span<std::byte> bytes) override {
    SPRAT_CUDA(card_, cuMemcpyDtoHAsync_v2, bytes.data(), address_of(&memory) + offset,
               bytes.size(), copies_.id);
    CudaFence(card_, copies_.id).wait();
  }

  void fill(Memory& memory, Range words, std::uint32_t value) override {
    SPRAT_CUDA(card_, cuMemsetD32Async, address_of(&memory) + words.begin * sizeof value, value,
               words.size(), stream_.id);
  }

  void launch(const Launch& launch) override {
    check(card_.id(), "cuLaunchKernel", try_launch(launch));
  }

  std::unique_ptr<Fence> fence() override { return std::make_unique<CudaFence>(card_, stream_.id); }

  double time(std::span<const Launch> launches) override {
    const std::unique_ptr<Graph> graph = record(launches);
    return least_seconds([&] {
      graph->replay();
      fence()->wait();
    });
  }

  std::unique_ptr<Graph> record(std::span<const Launch> launches) override {
    SPRAT_CUDA(card_, cuStreamBeginCapture_v2, stream_.id, capture_this_thread);
    int status = 0;
    for (const Launch& launch : launches) {
      if (status == 0) status = try_launch(launch);
    }
    // A capture must end even if a launch has failed.
    Owned<Capture, &DriverApi::cuGraphDestroy> capture(card_);
    const int ended = card_.attempt(driver_api().cuStreamEndCapture, stream_.id, &capture.id);
    check(card_.id(), "cuLaunchKernel", status);
    check(card_.id(), "cuStreamEndCapture", ended);
    return std::make_unique<CudaGraph>(card_, capture.id, stream_.id);
  }

  std::unique_ptr<Blas> blas() override {
    // The version that came with the NVRTC in use suits both the card and the driver.
    const int major = compiler_.nvrtc->version / 1000;
    const system::Library library(
        {fmt::format("libcublas.so.{}", major), fmt::format("cublas64_{}.dll", major)});
    BlasApi api;
    bool whole = true;
    SPRAT_CUBLAS_FUNCTIONS(SPRAT_CUDA_FIND)
    return whole ? std::make_unique<Cublas>(card_, api, stream_.id) : nullptr;
  }

 private:
  int try_launch(const Launch& launch) const {
    const auto& kernel = *static_cast<const CudaKernel*>(launch.kernel);
    const auto buffers = launch.buffers.in_order();
    std::array<Address, Buffers::count> addresses{};
    auto numbers = launch.numbers;
    std::array<void*, Buffers::count + std::tuple_size_v<decltype(numbers)>> arguments{};
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      addresses[i] = address_of(buffers[i]);
      arguments[i] = &addresses[i];
    }
    for (std::size_t i = 0; i < numbers.size(); ++i) arguments[buffers.size() + i] = &numbers[i];
    return card_.attempt(driver_api().cuLaunchKernel, kernel.function,
                         static_cast<unsigned>(launch.groups), 1U, 1U, kernel.threads, 1U, 1U, 0U,
                         stream_.id, arguments.data(), nullptr);
  }

  Card card_;
  Compiler compiler_;
  Owned<Stream, &DriverApi::cuStreamDestroy_v2> stream_{card_};
  Owned<Stream, &DriverApi::cuStreamDestroy_v2> copies_{card_};
};

}  // namespace

std::unique_ptr<Queue> open_queue(const Device& device, int handle, const Compiler& compiler) {
  return std::make_unique<CudaQueue>(device, handle, compiler);
}

}  // namespace sprat::gpu::cuda
