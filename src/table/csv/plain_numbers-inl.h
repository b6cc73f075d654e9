// Reading plain numbers, one in each lane.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sprat::table::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

/// Without vectors, `scan_quick_number` is the quicker.
inline void read_plain_numbers(std::span<const Token> /*tokens*/, char /*decimal*/,
                               PlainNumbers& numbers) {
  numbers = {};
  numbers.values.fill(no_value);
}

#else

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::uint64_t, 8> words;
constexpr hn::Repartition<std::uint8_t, decltype(words)> bytes;
constexpr hn::Repartition<std::uint16_t, decltype(words)> pairs;
constexpr hn::Repartition<std::uint32_t, decltype(words)> quads;
constexpr hn::Repartition<std::int64_t, decltype(words)> counts;
constexpr hn::Repartition<double, decltype(words)> doubles;
constexpr std::size_t lanes = hn::MaxLanes(words);
using Words = hn::Vec<decltype(words)>;
using Counts = hn::Vec<decltype(counts)>;
using Doubles = hn::Vec<decltype(doubles)>;
using Lanes = hn::Mask<decltype(counts)>;

/// Sixteen bytes for each lane, the first lowest.
struct Heads {
  Words low;
  Words high;
};

HWY_INLINE Words word(std::uint64_t value) { return hn::Set(words, value); }
HWY_INLINE Counts number(std::int64_t value) { return hn::Set(counts, value); }
HWY_INLINE Lanes is_zero(Words value) { return hn::Eq(hn::BitCast(counts, value), number(0)); }
HWY_INLINE Words all_bits(Lanes chosen) {
  return hn::BitCast(words, hn::VecFromMask(counts, chosen));
}

HWY_INLINE Heads intersect(Heads a, Heads b) {
  return {hn::And(a.low, b.low), hn::And(a.high, b.high)};
}
HWY_INLINE Heads differ(Heads a, Heads b) {
  return {hn::Xor(a.low, b.low), hn::Xor(a.high, b.high)};
}
HWY_INLINE Heads repeated(char byte) {
  const Words all = hn::BitCast(words, hn::Set(bytes, static_cast<std::uint8_t>(byte)));
  return {all, all};
}

/// Each byte moves to the next place, and `first` comes in.
HWY_INLINE Heads move_up(Heads heads, std::uint8_t first) {
  return {hn::Or(hn::ShiftLeft<8>(heads.low), word(first)),
          hn::Or(hn::ShiftLeft<8>(heads.high), hn::ShiftRight<56>(heads.low))};
}

/// Sets the bytes that are below 10.
HWY_INLINE Words mark_digits(Words values) {
  const auto each = hn::BitCast(bytes, values);
  const auto small = hn::Eq(hn::Min(each, hn::Set(bytes, 9)), each);
  return hn::BitCast(words, hn::VecFromMask(bytes, small));
}

/// Keeps the set bytes before the first that is clear.
HWY_INLINE Heads leading(Heads marks) {
  const auto of = [](Words some) HWY_ATTR { return hn::AndNot(hn::Add(some, word(1)), some); };
  return {of(marks.low), hn::And(of(marks.high), all_bits(is_zero(hn::Not(marks.low))))};
}

HWY_INLINE Counts count_marks(Heads marks) {
  const Heads ones = intersect(marks, repeated(1));
  return hn::BitCast(counts, hn::SumsOf8(hn::BitCast(bytes, hn::Add(ones.low, ones.high))));
}

/// As `join_digits` does.
HWY_INLINE Words join_eight(Words digits) {
  const auto twos =
      hn::ShiftRight<8>(hn::Mul(hn::BitCast(pairs, digits), hn::Set(pairs, 1 + (10 << 8))));
  const auto fours =
      hn::ShiftRight<16>(hn::Mul(hn::BitCast(quads, twos), hn::Set(quads, 1 + (100 << 16))));
  return hn::Add(hn::MulEven(fours, hn::Set(quads, 10'000)),
                 hn::ShiftRight<32>(hn::BitCast(words, fours)));
}

/// For one below 2^52, whose bits are then those of a double's fraction.
HWY_INLINE Doubles to_doubles(Words integers) {
  const Doubles offset = hn::Set(doubles, 0x1p52);
  return hn::Sub(hn::Or(hn::BitCast(doubles, integers), offset), offset);
}

HWY_INLINE Doubles join_sixteen(Heads digits) {
  const auto first = hn::BitCast(quads, join_eight(digits.low));
  return to_doubles(
      hn::Add(hn::MulEven(first, hn::Set(quads, 100'000'000)), join_eight(digits.high)));
}

/// The eight bytes after the head, with zeros after the token's last.
HWY_INLINE std::uint64_t tail_of(const Token& token) {
  constexpr std::size_t reach = Token::head_size + sizeof(std::uint64_t);
  const std::size_t size = std::min(token.size(), reach);
  const bool has_tail = size > Token::head_size;
  std::uint64_t last = 0;
  std::memcpy(&last, has_tail ? token.data + size - sizeof last : "\0\0\0\0\0\0\0", sizeof last);
  return last >> 8 * (reach - size) % 64;
}

/// As `is_near_float_tie` does.
HWY_INLINE Lanes are_near_float_ties(Doubles values) {
  const Counts bits = hn::Add(hn::BitCast(counts, values), number(tie_margin - float_step / 2));
  return hn::Lt(hn::And(bits, number(float_step - 1)), number(2 * tie_margin));
}

HWY_INLINE PlainNumbers::Set as_set(Lanes chosen) {
  PlainNumbers::Set set = 0;
  hn::StoreMaskBits(counts, chosen, reinterpret_cast<std::uint8_t*>(&set));
  return set;
}

/// A token's *stop* is its first byte after the sign that is no digit: the decimal mark, or the
/// zero after its end. The digits of the head before it move up into its place, which leaves an
/// integer of 15 digits. That is the number times the place value of the stop.
struct Digits {
  Heads scaled;
  Heads scale;
  Words sign;  ///< As a double has it.
};

/// Sorts the tokens into the sets by their heads alone.
HWY_INLINE Digits read_heads(const Token* tokens, char decimal, std::size_t first,
                             PlainNumbers& numbers) {
  static_assert(sizeof(Token) == 4 * sizeof(std::uint64_t));
  Heads text;
  Words extent;
  Words address;
  hn::LoadInterleaved4(words, reinterpret_cast<const std::uint64_t*>(tokens), text.low, text.high,
                       extent, address);
  const Counts size = hn::BitCast(counts, hn::ShiftRight<1>(extent));
  const auto starts_with = [&](std::uint64_t start, std::uint64_t mask) HWY_ATTR {
    return all_bits(is_zero(hn::And(hn::Xor(text.low, word(start)), word(mask))));
  };
  const Words spaced_minus = starts_with(' ' | '-' << 8, 0xffff);
  const Words negative = hn::Or(starts_with('-', 0xff), spaced_minus);
  const Words prefix = hn::Or(hn::And(hn::Or(starts_with(' ', 0xff), negative), word(0xff)),
                              hn::And(spaced_minus, word(0xff00)));

  const Heads values = differ(text, repeated('0'));
  const Heads digits = {mark_digits(values.low), mark_digits(values.high)};
  const Heads known = {hn::Or(digits.low, prefix), digits.high};
  const Heads before = leading(known);
  const Heads through = move_up(before, 0xff);
  const Heads stop = differ(before, through);
  const Heads kept = intersect(values, digits);

  const Heads unlike_mark = intersect(differ(text, repeated(decimal)), stop);
  const Lanes marked = is_zero(hn::Or(unlike_mark.low, unlike_mark.high));
  const Counts head_size = number(Token::head_size);
  const Counts stop_at = count_marks(before);
  const Counts whole = hn::Sub(stop_at, count_marks({prefix, word(0)}));
  const Counts accounted = hn::Add(count_marks(known), hn::IfThenElseZero(marked, number(1)));
  const Lanes plain = hn::And(hn::Eq(accounted, hn::Min(size, head_size)),
                              hn::And(hn::Gt(whole, number(0)), hn::Lt(stop_at, head_size)));

  // As `form_of` has it. What may be a code is declined.
  const Words first_digit = hn::Xor(prefix, move_up({prefix, prefix}, 0xff).low);
  const Lanes leading_zero = is_zero(hn::And(values.low, first_digit));
  const Lanes like_code = hn::And(leading_zero, hn::Gt(whole, number(1)));
  const Lanes like_group = hn::AndNot(
      leading_zero, hn::And(hn::Eq(size, hn::Add(stop_at, number(4))), hn::Lt(whole, number(4))));
  const Lanes fractions = hn::And(marked, plain);
  numbers.empty |= as_set(hn::Eq(size, number(0))) << first;
  numbers.whole |= as_set(hn::AndNot(hn::Or(marked, like_code), plain)) << first;
  numbers.fraction |= as_set(hn::AndNot(like_group, fractions)) << first;
  numbers.fraction_or_group |= as_set(hn::And(like_group, fractions)) << first;
  numbers.inexact |= as_set(hn::And(hn::Gt(size, head_size), fractions)) << first;

  return {differ(kept, intersect(differ(kept, move_up(kept, 0)), through)),
          intersect(stop, repeated(1)), hn::ShiftLeft<63>(negative)};
}

/// Adds the digits after the heads to `scaled`, as its fraction. Returns the lanes that have
/// anything else there.
HWY_INLINE Lanes read_tails(const Token* tokens, Doubles& scaled) {
  std::array<std::uint64_t, lanes> tails;
  std::array<std::int64_t, lanes> sizes;
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    tails[lane] = tail_of(tokens[lane]);
    sizes[lane] = static_cast<std::int64_t>(tokens[lane].size() - Token::head_size);
  }
  const Words values = hn::Xor(hn::LoadU(words, tails.data()), repeated('0').low);
  const Words digits = mark_digits(values);
  const Doubles rest = to_doubles(join_eight(hn::And(values, digits)));
  scaled = hn::Add(scaled, hn::Mul(rest, hn::Set(doubles, 1e-8)));
  return hn::Gt(hn::LoadU(counts, sizes.data()), count_marks({digits, word(0)}));
}

/// Without a tail both integers are exact in a double, so the one division rounds correctly.
HWY_INLINE void read_values(const Token* tokens, const Digits& digits, std::size_t first,
                            PlainNumbers& numbers) {
  const PlainNumbers::Set own = ((PlainNumbers::Set{1} << lanes) - 1) << first;
  const bool has_tails = (numbers.inexact & own) != 0;
  Doubles scaled = join_sixteen(digits.scaled);
  const PlainNumbers::Set faulty = has_tails ? as_set(read_tails(tokens, scaled)) : 0;
  const Doubles magnitude = hn::Div(scaled, join_sixteen(digits.scale));
  if (has_tails)
    numbers.fraction &=
        ~((faulty | as_set(are_near_float_ties(magnitude))) << first & numbers.inexact);

  const PlainNumbers::Set taken = (numbers.taken() & ~numbers.empty & own) >> first;
  const Doubles value = hn::Or(magnitude, hn::BitCast(doubles, digits.sign));
  hn::StoreU(
      hn::IfThenElse(hn::LoadMaskBits(doubles, reinterpret_cast<const std::uint8_t*>(&taken)),
                     value, hn::Set(doubles, no_value)),
      doubles, &numbers.values[first]);
}

/// In one loop, each vector's long chain of steps would leave the processor little to overlap.
inline void read_plain_numbers(std::span<const Token> tokens, char decimal, PlainNumbers& numbers) {
  const std::size_t full = tokens.size() / lanes * lanes;
  std::array<Token, lanes> last;
  if (full < tokens.size()) {
    last.fill(Token::of({"declined"}));
    std::ranges::copy(tokens.subspan(full), last.begin());
  }
  const auto from = [&](std::size_t first) { return first < full ? &tokens[first] : last.data(); };

  numbers.empty = numbers.whole = numbers.fraction = numbers.fraction_or_group = numbers.inexact =
      0;
  Digits digits[PlainNumbers::most / lanes];
  for (std::size_t first = 0; first < tokens.size(); first += lanes)
    digits[first / lanes] = read_heads(from(first), decimal, first, numbers);
  for (std::size_t first = 0; first < tokens.size(); first += lanes)
    read_values(from(first), digits[first / lanes], first, numbers);
  numbers.inexact &= numbers.fraction;
}

#endif

}  // namespace sprat::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
