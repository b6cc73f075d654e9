// Finding where fields and lines end, 64 bytes at a time.

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sprat::table::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A bit for each byte of a block, the first lowest.
using Bits = std::uint64_t;
constexpr std::size_t block_size = 64;
/// The processor's own prefetching stops at the end of each page.
constexpr std::size_t prefetch_distance = 2048;

HWY_INLINE Bits bytes_equal(const char* block, char wanted) {
  const hn::CappedTag<std::uint8_t, block_size> tag;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(block);
  Bits all = 0;
  for (std::size_t at = 0; at < block_size; at += hn::Lanes(tag)) {
    const auto equal =
        hn::Eq(hn::LoadU(tag, bytes + at), hn::Set(tag, static_cast<std::uint8_t>(wanted)));
    Bits some = 0;
    hn::StoreMaskBits(tag, equal, reinterpret_cast<std::uint8_t*>(&some));
    all |= some << at;
  }
  return all;
}

/// Writes the offset of each set bit, and up to a vector more. No branch depends on their number.
HWY_INLINE void list_offsets(Bits bits, std::uint32_t first, std::uint32_t* out) {
  const hn::CappedTag<std::uint32_t, 16> tag;
  const auto step = static_cast<std::uint32_t>(hn::Lanes(tag));
  auto offsets = hn::Add(hn::Iota(tag, 0), hn::Set(tag, first));
  for (std::size_t at = 0; at < block_size; at += step) {
    const Bits some = bits >> at & ((Bits{1} << step) - 1);
    hn::StoreU(hn::CompressBits(offsets, reinterpret_cast<const std::uint8_t*>(&some)), tag, out);
    out += hwy::PopCount(some);
    offsets = hn::Add(offsets, hn::Set(tag, step));
  }
}

/// Each bit becomes the parity of itself and all below it.
HWY_INLINE Bits running_parity(Bits bits) {
  for (std::size_t shift = 1; shift < block_size; shift *= 2) bits ^= bits << shift;
  return bits;
}

/// Tells the separators of one block after another.
class BlockScanner {
 public:
  BlockScanner(char delimiter, bool with_fields)
      : delimiter_(delimiter), refuses_runs_(with_fields && delimiter == ' ') {}

  Bits ends = 0;       ///< Of fields.
  Bits line_ends = 0;  ///< Among those.
  Bits irregular = 0;  ///< Only its first bit means anything.

  HWY_INLINE void scan(const char* block) {
    const Bits quotes = bytes_equal(block, '"');
    const Bits feeds = bytes_equal(block, '\n');
    const Bits returns = bytes_equal(block, '\r');
    const Bits breaks = feeds | returns;
    Bits separators = bytes_equal(block, delimiter_) | breaks;
    if ((quotes | still_quoted_ | last_closing_ >> last_bit) != 0) {
      const Bits quoted = running_parity(quotes) ^ still_quoted_;  // With the opening quote only.
      const Bits closing = quotes & ~quoted;
      separators &= ~quoted;
      irregular = (quotes & quoted & ~following(separators, last_separators_)) |
                  (following(closing, last_closing_) & ~separators) | (breaks & quoted);
      still_quoted_ = 0 - (quoted >> last_bit);
      last_closing_ = closing;
    }
    ends = separators & ~(feeds & following(returns, last_returns_));
    line_ends = ends & breaks;
    if (refuses_runs_)
      irregular |= bytes_equal(block, '\t') | (ends & following(separators, last_separators_));
    last_separators_ = separators;
    last_returns_ = returns;
  }

 private:
  static constexpr std::size_t last_bit = block_size - 1;

  /// The bytes that come after one of `bits`, or after the last of the block before.
  static HWY_INLINE Bits following(Bits bits, Bits before) {
    return bits << 1 | before >> last_bit;
  }

  char delimiter_;
  bool refuses_runs_;
  Bits still_quoted_ = 0;
  Bits last_separators_ = ~Bits{0};
  Bits last_closing_ = 0;
  Bits last_returns_ = 0;
};

template <bool with_fields>
HWY_INLINE std::size_t list_separators(std::string_view text, char delimiter, LineEnd* line_ends,
                                       std::uint32_t* field_ends) {
  const auto count = [](Bits bits)
                         HWY_ATTR { return static_cast<std::uint32_t>(hwy::PopCount(bits)); };
  BlockScanner block(delimiter, with_fields);
  std::size_t lines = 0;
  std::uint32_t fields = 0;
  std::uint32_t at = 0;
  const auto list = [&](Bits wanted) HWY_ATTR {
    // Whether a block has a line end is hard to predict, so one is written in any case.
    Bits rest = block.line_ends & wanted;
    do {
      const Bits through = rest ^ (rest - 1);
      line_ends[lines] = {at + count(through) - 1,
                          with_fields ? fields + count(block.ends & through) : 0};
      lines += rest != 0;
      rest &= ~through;
    } while (rest != 0);
    if constexpr (with_fields) list_offsets(block.ends, at, field_ends + fields);
    fields += count(block.ends);
  };
  const auto before_first = [](Bits bits) { return (bits - 1) & ~bits; };

  for (; at + block_size <= text.size(); at += block_size) {
    hwy::Prefetch(text.data() + at + prefetch_distance);
    block.scan(text.data() + at);
    if (block.irregular != 0) {
      list(before_first(block.irregular));
      return lines;
    }
    list(~Bits{0});
  }
  std::array<char, block_size> last{};
  const std::size_t size = text.copy(last.data(), block_size, at);
  block.scan(last.data());
  list(before_first(block.irregular | Bits{1} << size));
  return lines;
}

inline std::size_t find_separators(std::string_view text, char delimiter, LineEnd* line_ends,
                                   std::uint32_t* field_ends) {
  return field_ends != nullptr ? list_separators<true>(text, delimiter, line_ends, field_ends)
                               : list_separators<false>(text, delimiter, line_ends, nullptr);
}

}  // namespace sprat::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
