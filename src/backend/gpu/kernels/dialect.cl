// The few words in which OpenCL C 1.2 and CUDA differ. The host defines THREADS, a group's size.
// Kernels assume no warp width and no order among groups, and fuse a product only by saying fma.

#ifdef __OPENCL_VERSION__

#pragma OPENCL FP_CONTRACT OFF
#define KERNEL __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local __attribute__((aligned(16)))
#define RESTRICT restrict
#define THREAD ((uint)get_local_id(0))
#define GROUP ((uint)get_group_id(0))
#define LOCAL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define FULL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define LEADING_ZEROS(bits) clz(bits)
#define ATOMIC_MIN(word, value) atomic_min(word, value)
#define ATOMIC_OR(word, value) atomic_or(word, value)

#else

typedef unsigned int uint;
typedef unsigned long long ulong;
#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS, 1)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__ __align__(16)
#define RESTRICT __restrict__
#define THREAD threadIdx.x
#define GROUP blockIdx.x
#define LOCAL_BARRIER() __syncthreads()
#define FULL_BARRIER() __syncthreads()
#define LEADING_ZEROS(bits) __clz(bits)
#define ATOMIC_MIN(word, value) atomicMin(word, value)
#define ATOMIC_OR(word, value) atomicOr(word, value)
#define as_uint(value) __float_as_uint(value)
#define as_float(bits) __uint_as_float(bits)

#endif

#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

// Every kernel takes these buffers, as `Buffers` in driver.h orders them, and then four numbers.
#define BUFFERS                                                                              \
  GLOBAL const uint *RESTRICT plan, GLOBAL const float *RESTRICT table,                      \
      GLOBAL const uint *RESTRICT rows, GLOBAL float *RESTRICT weights,                      \
      GLOBAL float *RESTRICT means, GLOBAL float *RESTRICT squares,                          \
      GLOBAL float *RESTRICT gradients, GLOBAL float *work, GLOBAL uint *RESTRICT turns,     \
      GLOBAL const float *RESTRICT schedule, GLOBAL float *RESTRICT results
