// Plain values as bytes: a line that says what they are, the values, then the CRC-32 of it all.
// A number takes its own bytes, little-endian, and a list is its length and its items.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/function_ref.h"
#include "base/language.h"
#include "sprat/names.h"

namespace sprat::tuning {

/// The one version of sprat whose archives this one reads: its own.
std::string_view archive_version();

/// A struct is written and read by one function, `visit_fields(archive, value)`, which calls
/// `archive` with all its fields.
class ArchiveWriter {
 public:
  ArchiveWriter(std::string_view kind, FunctionRef<void(std::string_view)> write);

  template <typename... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  /// Without their length.
  void put_bytes(std::span<const std::byte> bytes);
  void finish();

 private:
  template <typename Value>
  void put(const Value& value) {
    if constexpr (std::is_same_v<Value, bool> || std::is_enum_v<Value>) {
      put(static_cast<std::uint8_t>(value));
    } else if constexpr (std::is_arithmetic_v<Value>) {
      put_bytes(std::as_bytes(std::span(&value, 1)));
    } else if constexpr (requires { typename Value::value_type; }) {
      put(std::uint64_t{value.size()});
      if constexpr (std::is_arithmetic_v<typename Value::value_type>) {
        put_bytes(std::as_bytes(std::span(value)));
      } else {
        for (const auto& item : value) put(item);
      }
    } else {
      visit_fields(*this, value);
    }
  }
  void flush();

  FunctionRef<void(std::string_view)> write_;
  std::string pending_;
  std::uint32_t checksum_ = 0;
};

class ArchiveReader {
 public:
  /// Fails if the bytes are of another kind or version, or damaged.
  ArchiveReader(std::string_view kind, std::string_view bytes);

  template <typename... Values>
  void operator()(Values&... values) {
    (take(values), ...);
  }
  void take_bytes(std::span<std::byte> bytes);
  std::size_t bytes_left() const { return rest_.size(); }
  /// Fails if any are left.
  void finish() const { require(rest_.empty(), tr_later("length")); }

  /// Fails, naming `what`, unless something `holds`.
  void require(bool holds, std::string_view what) const;

 private:
  std::uint8_t take_below(std::size_t count);

  template <typename Value>
  void take(Value& value) {
    if constexpr (std::is_same_v<Value, bool>) {
      value = take_below(2) == 1;
    } else if constexpr (std::is_enum_v<Value>) {
      value = static_cast<Value>(take_below(names_of<Value>.size()));
    } else if constexpr (std::is_arithmetic_v<Value>) {
      take_bytes(std::as_writable_bytes(std::span(&value, 1)));
    } else if constexpr (requires { typename Value::value_type; }) {
      using Item = std::iter_value_t<Value>;
      std::uint64_t length = 0;
      take(length);
      if constexpr (std::is_arithmetic_v<Item>) {
        require(length <= rest_.size() / sizeof(Item), tr_later("length"));
        value.resize(length);
        take_bytes(std::as_writable_bytes(std::span(value)));
      } else {
        while (value.size() < length) take(value.emplace_back());
      }
    } else {
      visit_fields(*this, value);
    }
  }

  std::string kind_;
  std::string_view rest_;
};

}  // namespace sprat::tuning
