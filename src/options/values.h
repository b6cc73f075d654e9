// Flags' values. Each parser takes the whole text or fails with a usage error that names the flag.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sprat::options {

using Widths = std::vector<std::size_t>;
using Weights = std::map<std::string, double>;

struct Value {
  std::string flag;
  std::string text;

  std::uint64_t whole() const;
  double number() const;
  /// "512M": bytes, or K, M, G or T of 1024 each.
  std::size_t bytes() const;
  /// "30s": seconds, or ms, s, m or h.
  double seconds() const;
  /// The same, or 0.
  double interval() const;
  /// One ASCII character, or its name: "tab".
  char character() const;
  char decimal_mark() const;
  /// Items between commas. One that contains a comma goes in double quotes.
  std::vector<std::string> list() const;
  /// "64,64", or "none".
  Widths widths() const;
  /// "yes=3,no=1"
  Weights weights() const;
  /// The index of the text among `names`.
  std::size_t choice(std::span<const std::string_view> names) const;

  [[noreturn]] void reject(std::string_view expected) const;
};

}  // namespace sprat::options
