// By AVX512-BF16, whose one instruction adds two products to each of 16 sums. Highway 1.0 does not
// have it. Where there is AMX, that takes the same rounded factors, and never skips zeros.
#include "backend/cpu/bfloat16.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "base/arithmetic.h"
#include "base/buffer.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>

#define SPRAT_BF16 [[gnu::target("avx512f,avx512bw,avx512vl,avx512dq,avx512bf16,bmi,popcnt")]]
#define SPRAT_EACH _Pragma("GCC unroll 32")

namespace sprat::cpu {
namespace {

using Half = std::uint16_t;
using Mask = std::uint64_t;

constexpr std::size_t lanes = 16;
constexpr std::size_t run = Runs<float>::length;
constexpr std::size_t run_vectors = run / lanes;
constexpr std::size_t tile_rows = 6;
static_assert(run == amx::width);

/// A bit for each of the first `count` columns of a run.
Mask first_columns(std::size_t count) { return count < run ? (Mask{1} << count) - 1 : ~Mask{0}; }

SPRAT_BF16 inline __m512 load_vector(const float* from, Mask columns, std::size_t vector) {
  return _mm512_maskz_loadu_ps(static_cast<__mmask16>(columns >> vector * lanes),
                               from + vector * lanes);
}

SPRAT_BF16 inline void put(__m512 sum, float* to, Mask columns, std::size_t vector,
                           Combine combine) {
  if (combine == Combine::add) sum += load_vector(to, columns, vector);
  if (combine == Combine::multiply) sum *= load_vector(to, columns, vector);
  _mm512_mask_storeu_ps(to + vector * lanes, static_cast<__mmask16>(columns >> vector * lanes),
                        sum);
}

SPRAT_BF16 inline __m512i round_both(__m512 low, __m512 high) {
  return reinterpret_cast<__m512i>(_mm512_cvtne2ps_pbh(high, low));
}

/// Into the second cache.
[[gnu::always_inline]] inline void prefetch_run(const float* from) {
  SPRAT_EACH
  for (std::size_t at = 0; at < run; at += lanes) __builtin_prefetch(from + at, 0, 2);
}

/// A word of `left` multiplies the same word of each lane of `right`.
SPRAT_BF16 inline __m512 add_pairs(__m512 sums, const Half* left, __m512i right) {
  std::int32_t pair = 0;
  std::memcpy(&pair, left, sizeof pair);
  return _mm512_dpbf16_ps(sums, reinterpret_cast<__m512bh>(_mm512_set1_epi32(pair)),
                          reinterpret_cast<__m512bh>(right));
}

class Avx512Product final : public Bfloat16Product {
 public:
  Avx512Product(std::size_t rows, std::size_t depth, amx::Kernel tiles)
      : tiles_(tiles),
        row_unit_(tiles != nullptr ? amx::block : tile_rows),
        masks_(round_up(rows, row_unit_) * divide_up(depth, run)),
        left_(masks_.size() * run),
        right_(std::max(round_up(depth, amx::block) * run, (run + 1) * group_columns)),
        sums_(tiles != nullptr ? round_up(rows, row_unit_) * run : 0) {}
  SPRAT_BF16 void load_left(Runs<const float> a, std::size_t rows, std::size_t depth,
                            bool sparse) override {
    rows_ = rows;
    depth_ = depth;
    padded_rows_ = round_up(rows, row_unit_);
    sparse_ = sparse && tiles_ == nullptr;
    // In the order of memory.
    if (a.run_stride < a.row_stride) {
      for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t done = 0; done < depth; done += run) pack_run(a, row, done);
      }
    } else {
      for (std::size_t done = 0; done < depth; done += run) {
        for (std::size_t row = 0; row < rows; ++row) pack_run(a, row, done);
      }
    }
  }

  SPRAT_BF16 void multiply(Runs<const float> b, std::size_t columns, Runs<float> c,
                           Combine combine) override {
    const std::size_t step = sparse_ ? group_columns : run;
    for (std::size_t column = 0; column < columns; column += step) {
      const Runs<const float> from = {b.at(0, column), b.row_stride, b.run_stride};
      const Runs<float> to = {c.at(0, column), c.row_stride, c.run_stride};
      const std::size_t count = std::min(step, columns - column);
      if (sparse_) {
        multiply_sparse(from, count, to);
      } else {
        multiply_dense(from, first_columns(count), to, combine);
      }
    }
  }

 private:
  /// The left factor has a slot for each run of each row, and the rows of a run lie together.
  std::size_t slot_of(std::size_t row, std::size_t column) const {
    return column / run * padded_rows_ + row;
  }

  SPRAT_BF16 [[gnu::always_inline]] void pack_run(Runs<const float> a, std::size_t row,
                                                  std::size_t done) {
    const Mask columns = first_columns(depth_ - done);
    const std::size_t slot = slot_of(row, done);
    if (sparse_) {
      masks_[slot] = pack_nonzeros(a.at(row, done), columns, &left_[slot * run]);
    } else {
      pack_all(a.at(row, done), columns, &left_[slot * run]);
    }
  }

  SPRAT_BF16 static void pack_all(const float* from, Mask columns, Half* to) {
    SPRAT_EACH
    for (std::size_t v = 0; v < run_vectors; v += 2) {
      _mm512_store_si512(to + v * lanes, round_both(load_vector(from, columns, v),
                                                    load_vector(from, columns, v + 1)));
    }
  }

  /// Returns where they were. An odd number of them is followed by a zero.
  SPRAT_BF16 static Mask pack_nonzeros(const float* from, Mask columns, Half* to) {
    Mask all = 0;
    std::size_t count = 0;
    SPRAT_EACH
    for (std::size_t v = 0; v < run_vectors; ++v) {
      const __m512 values = load_vector(from, columns, v);
      const __mmask16 kept = _mm512_cmp_ps_mask(values, _mm512_setzero_ps(), _CMP_NEQ_UQ);
      const __m256bh packed = _mm512_cvtneps_pbh(_mm512_maskz_compress_ps(kept, values));
      std::memcpy(to + count, &packed, sizeof packed);
      count += __builtin_popcount(kept);
      all |= Mask{kept} << v * lanes;
    }
    if (count < run) to[count] = 0;
    return all;
  }

  /// One run of columns. A lane of the right factor holds a column's numbers of two rows.
  SPRAT_BF16 void multiply_dense(Runs<const float> b, Mask columns, Runs<float> c,
                                 Combine combine) {
    const __m512i weave =
        _mm512_set_epi16(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8, 23, 7, 22, 6,
                         21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
    for (std::size_t k = 0; k < depth_; k += 2) {
      const bool paired = k + 1 < depth_;
      SPRAT_EACH
      for (std::size_t v = 0; v < run_vectors; ++v) {
        const __m512i both =
            round_both(load_vector(b.at(k, 0), columns, v),
                       load_vector(b.at(paired ? k + 1 : k, 0), paired ? columns : 0, v));
        _mm512_store_si512(&right_[k * run + 2 * v * lanes], _mm512_permutexvar_epi16(weave, both));
      }
    }
    if (tiles_ == nullptr) {
      for (std::size_t row = 0; row < rows_; row += tile_rows)
        multiply_tile(row, columns, c, combine, b);
      return;
    }
    const std::size_t depth = round_up(depth_, amx::block);
    std::fill(right_.data() + round_up(depth_, 2) * run, right_.data() + depth * run, Half{0});
    tiles_({left_.data(), right_.data(), sums_.data(), padded_rows_, depth});
    for (std::size_t at = 0; at < rows_ * run_vectors; ++at) {
      put(_mm512_load_ps(&sums_[at * lanes]), c.at(at / run_vectors, 0), columns, at % run_vectors,
          combine);
    }
  }

  /// Rows past the last are multiplied too, as whatever their slots hold, and then dropped.
  /// Meanwhile it fetches its share of the next run of `b`.
  SPRAT_BF16 void multiply_tile(std::size_t first, Mask columns, Runs<float> c, Combine combine,
                                Runs<const float> b) const {
    const std::size_t each = divide_up(depth_ * tile_rows, padded_rows_);
    const float* next = b.at(first / tile_rows * each, run);
    std::size_t to_fetch = each;
    __m512 sums[tile_rows * run_vectors];
    SPRAT_EACH
    for (__m512& sum : sums) sum = _mm512_setzero_ps();
    const Half* right = right_.data();
    for (std::size_t done = 0; done < depth_; done += run) {
      for (std::size_t count = 0; count < 4 && to_fetch > 0; ++count, --to_fetch)
        prefetch_run(std::exchange(next, next + b.row_stride));
      const Half* left = &left_[slot_of(first, done) * run];
      for (const Half* end = left + std::min(run, depth_ - done); left < end;
           left += 2, right += 2 * run) {
        SPRAT_EACH
        for (std::size_t at = 0; at < tile_rows * run_vectors; ++at) {
          sums[at] = add_pairs(sums[at], left + at / run_vectors * run,
                               _mm512_load_si512(right + at % run_vectors * 2 * lanes));
        }
      }
    }
    const std::size_t rows = rows_ - first;
    SPRAT_EACH
    for (std::size_t at = 0; at < tile_rows * run_vectors; ++at) {
      if (at / run_vectors < rows)
        put(sums[at], c.at(first + at / run_vectors, 0), columns, at % run_vectors, combine);
    }
  }

  /// Any two rows of the right factor may be wanted together, so they are kept apart, and woven in
  /// the registers. A square of it stays in the first cache while all rows pass.
  template <std::size_t runs = group_columns / run>
  SPRAT_BF16 void multiply_sparse(Runs<const float> b, std::size_t columns, Runs<float> c) {
    constexpr std::size_t width = runs * run;
    if constexpr (runs > 1) {
      if (columns <= width - run) return multiply_sparse<runs - 1>(b, columns, c);
    }
    // Weaving takes four words from each quarter of a vector. This order makes them 16 in a row.
    const __m512i order = _mm512_set_epi64(7, 3, 6, 2, 5, 1, 4, 0);
    std::fill_n(&right_[run * width], width, Half{0});
    for (std::size_t done = 0; done < depth_; done += run) {
      Mask wanted = 0;  // Units that are off for all rows need no rounding.
      for (std::size_t row = 0; row < rows_; ++row) wanted |= masks_[slot_of(row, done)];
      for (std::size_t column = 0; column < width; column += run) {
        const Mask present = first_columns(columns - column);
        for (Mask left = wanted; left != 0; left = _blsr_u64(left)) {
          const std::size_t k = _tzcnt_u64(left);
          const float* from = b.at(done + k, column);
          SPRAT_EACH
          for (std::size_t v = 0; v < run_vectors; v += 2) {
            const __m512i both =
                round_both(load_vector(from, present, v), load_vector(from, present, v + 1));
            _mm512_store_si512(&right_[k * width + column + v * lanes],
                               _mm512_maskz_permutexvar_epi64(0xff, order, both));
          }
        }
      }
      const float* next = done + run < depth_ ? b.at(done + run, 0) : b.at(0, width);
      add_square<width>(done, c, {next, b.row_stride, b.run_stride});
    }
  }

  template <std::size_t width>
  SPRAT_BF16 [[gnu::noinline]] void add_square(std::size_t done, Runs<float> c,
                                               Runs<const float> next) const {
    const Half* right = right_.data();
    const Mask* masks = &masks_[slot_of(0, done)];
    const Half* slots = &left_[slot_of(0, done) * run];
    for (std::size_t row = 0, rows = rows_; row < rows; ++row) {
      if (row < width) prefetch_run(next.at(row % run, row / run * run));
      if (masks[row] == 0 && done > 0) continue;
      __m512 sums[width / lanes];
      SPRAT_EACH
      for (std::size_t v = 0; v < width / lanes; ++v)
        sums[v] = done == 0 ? _mm512_setzero_ps() : _mm512_loadu_ps(c.at(row, v * lanes));
      const Half* left = slots + row * run;
      for (Mask mask = masks[row]; mask != 0; left += 2) {
        const Half* first = right + _tzcnt_u64(mask) * width;
        mask = _blsr_u64(mask);
        // If no bit is left this is row 64, which is zero.
        const Half* second = right + _tzcnt_u64(mask) * width;
        mask = _blsr_u64(mask);
        SPRAT_EACH
        for (std::size_t v = 0; v < width / lanes; v += 2) {
          __m512i low = _mm512_load_si512(first + v * lanes);
          __m512i high = _mm512_load_si512(second + v * lanes);
          asm("" : "+v"(low), "+v"(high));  // Or each is loaded twice.
          sums[v] = add_pairs(sums[v], left, _mm512_unpacklo_epi16(low, high));
          sums[v + 1] = add_pairs(sums[v + 1], left, _mm512_unpackhi_epi16(low, high));
        }
      }
      SPRAT_EACH
      for (std::size_t v = 0; v < width / lanes; ++v)
        _mm512_storeu_ps(c.at(row, v * lanes), sums[v]);
    }
  }

  amx::Kernel tiles_;
  std::size_t row_unit_;
  Buffer<Mask> masks_;
  Buffer<Half> left_;
  Buffer<Half> right_;
  Buffer<float> sums_;  ///< For AMX.
  std::size_t rows_ = 0;
  std::size_t padded_rows_ = 0;
  std::size_t depth_ = 0;
  bool sparse_ = false;
};

}  // namespace

bool has_bfloat16() { return __builtin_cpu_supports("avx512bf16") != 0; }

std::unique_ptr<Bfloat16Product> make_bfloat16_product(std::size_t rows, std::size_t depth,
                                                       amx::Kernel tiles) {
  return std::make_unique<Avx512Product>(rows, depth, tiles);
}

}  // namespace sprat::cpu
#else
namespace sprat::cpu {

bool has_bfloat16() { return false; }

std::unique_ptr<Bfloat16Product> make_bfloat16_product(std::size_t, std::size_t, amx::Kernel) {
  return nullptr;
}

}  // namespace sprat::cpu
#endif
