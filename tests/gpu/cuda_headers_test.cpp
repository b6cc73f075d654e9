// Our declarations of CUDA's functions and constants, against NVIDIA's headers.
#include <cublas_v2.h>
#include <cuda.h>
#include <gtest/gtest.h>
#include <nvrtc.h>

#include <type_traits>

#include "backend/gpu/drivers/cuda_api.h"

namespace sprat::gpu::cuda {
namespace {

/// A type as the calling convention sees it: an enumeration is an int, and all handles are alike.
template <typename T>
struct Plain {
  using Type = std::conditional_t<std::is_enum_v<T>, int, T>;
};
template <typename T>
struct Plain<T*> {
  using Type = std::conditional_t<std::is_class_v<T>, void, typename Plain<T>::Type>*;
};
template <typename T>
requires std::is_class_v<T>
struct Plain<T> {
  using Type = void;
};
template <typename Result, typename... Parameters>
struct Plain<Result(Parameters...)> {
  using Type = typename Plain<Result>::Type(typename Plain<Parameters>::Type...);
};

template <typename Ours, typename Theirs>
constexpr bool alike = std::is_same_v<typename Plain<Ours>::Type, typename Plain<Theirs>::Type>;

static_assert(!alike<int(unsigned*, size_t), decltype(cuMemAlloc_v2)>);
static_assert(!alike<int(Stream, unsigned), decltype(cuStreamCreate)>);

#define SPRAT_TEXT(name) #name
// Where a function has a newer version, the header turns the old name into the new one.
#define SPRAT_CHECK(name, ...)                                       \
  EXPECT_TRUE((alike<int(__VA_ARGS__), decltype(::name)>)) << #name; \
  EXPECT_STREQ(#name, SPRAT_TEXT(name));

TEST(CudaHeaders, TheDriversFunctions){
    SPRAT_CUDA_FUNCTIONS(SPRAT_CHECK)} TEST(CudaHeaders, TheCompilersFunctions){
    SPRAT_NVRTC_FUNCTIONS(SPRAT_CHECK)}

TEST(CudaHeaders, TheConstants) {
#define SPRAT_COMPARE(ours, theirs, value) EXPECT_EQ(ours, theirs);
  SPRAT_CUDA_CONSTANTS(SPRAT_COMPARE)
}

TEST(CudaHeaders, TheFunctionsOfCublas) {
  SPRAT_CUBLAS_FUNCTIONS(SPRAT_CHECK)
  EXPECT_EQ(CUBLAS_OP_N, 0);
}

}  // namespace
}  // namespace sprat::gpu::cuda
