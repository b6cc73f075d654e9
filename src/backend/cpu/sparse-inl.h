// Products that skip the zeros of their left factor. What remains is summed in the same order as in
// a dense product, so the choice between the two changes no result.

#include "backend/cpu/pattern-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// The columns that are summed at once, or 0 where skipping is not known to pay. Each multiply-add
/// loads its own operand, so a square of the right factor, `mask_bits` deep and this wide, must
/// stay in the first cache. Yet there must be enough sums to hide their latency.
inline std::size_t sparse_width() {
#if HWY_ARCH_X86 && !defined(_MSC_VER)
  if constexpr (lanes == 16) {
    // Zen 4's cache has 32 KiB, and it takes one multiply-add a cycle. Zen 5's has 48 KiB, and it
    // takes two.
    if (__builtin_cpu_is("amd") != 0) return __builtin_cpu_is("amdfam19h") != 0 ? 64 : 128;
  }
#endif
  return lanes == 8 ? 64 : 0;
}

/// One group of columns of `c = a × b`.
struct SparseProduct {
  ConstPanels a;
  Pattern pattern;  ///< Of `a`.
  ConstPanels b;
  Panels c;
  std::size_t rows;
  std::size_t depth;
  Epilogue epilogue;  ///< Not `Finish::multiply`: `c` holds the sums meanwhile.
};

/// Adds a word's worth of depth, from `done` on, to all rows. `start` is `c`, or one row for all.
template <std::size_t width, Finish finish>
HWY_NOINLINE void add_square(const SparseProduct& product, std::size_t done, const float* start,
                             std::size_t start_step, std::size_t start_stride, const float* next) {
  constexpr std::size_t panels = width / panel_width;
  const Mask* masks = product.pattern.at(0, done);
  const float* a = product.a.at(0, done);
  const std::size_t a_jump = product.a.stride - panel_width;
  const float* b[panels];
  for (std::size_t p = 0; p < panels; ++p) b[p] = product.b.at(done, p * panel_width);
  const Panels c = product.c;
  const float* gate = product.epilogue.gate;
  const float gain = product.epilogue.gain;
  for (std::size_t at = 0, end = product.rows * panel_width; at < end;
       at += panel_width, a += panel_width, start += start_step) {
    if (at < mask_bits * panel_width) {
      SPRAT_UNROLL
      for (std::size_t line = 0; line < width; line += 16)
        prefetch(next + at + line / panel_width * product.b.stride + line % panel_width);
    }
    Vector sums[panels][tile_vectors];
    SPRAT_UNROLL
    for (std::size_t v = 0; v < width / lanes; ++v) {
      sums[v / tile_vectors][v % tile_vectors] =
          load(start + v / tile_vectors * start_stride + v % tile_vectors * lanes);
    }
    for (Mask mask = *masks++; mask != 0; mask &= mask - 1) {
      const std::size_t k = hwy::Num0BitsBelowLS1Bit_Nonzero64(mask);
      const Vector left = splat(a[k + k / panel_width * a_jump]);
      SPRAT_UNROLL
      for (std::size_t v = 0; v < width / lanes; ++v) {
        Vector& sum = sums[v / tile_vectors][v % tile_vectors];
        sum = hn::MulAdd(
            left, load(b[v / tile_vectors] + k * panel_width + v % tile_vectors * lanes), sum);
      }
    }
    finish_tile<finish>(sums, c.data + at, c.stride, finish == Finish::gate ? gate + at : nullptr,
                        gain);
  }
}

template <std::size_t width>
void multiply_sparse(const SparseProduct& product) {
  alignas(64) float bias[width] = {};
  if (product.epilogue.bias != nullptr) std::copy_n(product.epilogue.bias, width, bias);
  for (std::size_t done = 0; done < product.depth; done += mask_bits) {
    const bool last = done + mask_bits >= product.depth;
    const Finish finish = last ? product.epilogue.finish : Finish::store;
    const auto add = finish == Finish::relu   ? add_square<width, Finish::relu>
                     : finish == Finish::gate ? add_square<width, Finish::gate>
                                              : add_square<width, Finish::store>;
    const float* next = last ? product.b.at(0, width) : product.b.at(done + mask_bits, 0);
    if (done == 0) {
      add(product, done, bias, 0, panel_width, next);
    } else {
      add(product, done, product.c.data, panel_width, product.c.stride, next);
    }
  }
}

/// For `sparse_width()` columns.
inline void multiply_sparse(const SparseProduct& product) {
  if constexpr (lanes == 16) {
    if (sparse_width() == 128) return multiply_sparse<128>(product);
  }
  if constexpr (lanes >= 8) multiply_sparse<64>(product);
}

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
