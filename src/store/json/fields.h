// A struct's keys are listed once, in a function `fields(io, value)` that both a JsonWriter and a
// JsonReader can be given.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "base/function_ref.h"
#include "sprat/names.h"

namespace sprat::store {

using nlohmann::json;

struct JsonWriter {
  json result = json::object();

  static json write(const auto& value, const auto& fields) {
    JsonWriter writer;
    fields(writer, value);
    return std::move(writer.result);
  }

  template <typename T>
  void operator()(const char* key, const T& value, const auto&... /*limits*/) {
    if constexpr (std::is_enum_v<T>) {
      result[key] = name_of(value);
    } else if constexpr (std::is_same_v<T, char>) {
      result[key] = std::string(1, value);
    } else if constexpr (requires { value.has_value(); }) {
      result[key] = json();
      if (value) (*this)(key, *value);
    } else {
      result[key] = value;
    }
  }
  /// For a key that older files lack: it is left out, and read, as `fallback`.
  template <typename T>
  void optional(const char* key, const T& value, const std::type_identity_t<T>& fallback = {}) {
    if (value != fallback) (*this)(key, value);
  }
  void object(const char* key, const auto& value, const auto& fields) {
    result[key] = write(value, fields);
  }
  void list(const char* key, const auto& items, const auto& fields) {
    json& array = result[key] = json::array();
    for (const auto& item : items) array.push_back(write(item, fields));
  }
  void optional_list(const char* key, const auto& items, const auto& fields) {
    if (!items.empty()) list(key, items, fields);
  }
  /// The alternatives have a `name`, and `fields` of their own.
  void variant(const char* key, const auto& value) {
    const auto write_fields = [&](const auto& own) {
      result[key] = own.name;
      own.fields(own, std::ref(*this));
    };
    std::visit(write_fields, value);
  }
  void require(bool /*holds*/, std::string_view /*key*/) {}
};

/// A key that is absent, or of the wrong type, throws a `json::exception`.
struct JsonReader {
  const json& source;
  FunctionRef<void(std::string_view key)> refuse;  ///< Throws, for a value that cannot be.

  template <typename T>
  void operator()(const char* key, T& value) const {
    read(source.at(key), key, value);
  }
  template <typename T>
  void operator()(const char* key, T& value, std::type_identity_t<T> low,
                  std::type_identity_t<T> high) const {
    read(source.at(key), key, value);
    require(value >= low && value <= high, key);
  }
  void operator()(const char* key, std::vector<std::size_t>& values, std::size_t low,
                  std::size_t high) const {
    for (const json& entry : array(key)) {
      read(entry, key, values.emplace_back());
      require(values.back() >= low && values.back() <= high, key);
    }
  }
  template <typename T>
  void optional(const char* key, T& value, const std::type_identity_t<T>& fallback = {}) const {
    value = fallback;
    if (source.contains(key)) read(source.at(key), key, value);
  }
  void object(const char* key, auto& value, const auto& fields) const {
    const JsonReader inner = {source.at(key), refuse};
    fields(inner, value);
  }
  void list(const char* key, auto& items, const auto& fields) const {
    for (const json& entry : array(key)) {
      const JsonReader inner = {entry, refuse};
      fields(inner, items.emplace_back());
    }
  }
  void optional_list(const char* key, auto& items, const auto& fields) const {
    if (source.contains(key)) list(key, items, fields);
  }
  template <typename... Kinds>
  void variant(const char* key, std::variant<Kinds...>& value) const {
    const auto name = source.at(key).get<std::string>();
    require(((name == Kinds::name && (value = Kinds(), true)) || ...), key);
    std::visit([&](auto& own) { own.fields(own, *this); }, value);
  }
  void require(bool holds, std::string_view key) const {
    if (!holds) refuse(key);
  }

 private:
  const json& array(const char* key) const {
    require(source.at(key).is_array(), key);
    return source.at(key);
  }

  template <typename T>
  void read(const json& entry, const char* key, T& value) const {
    if constexpr (std::is_enum_v<T>) {
      const std::optional<T> named = from_name<T>(entry.get<std::string>());
      require(named.has_value(), key);
      value = named.value_or(T{});
    } else if constexpr (std::is_same_v<T, char>) {
      require(entry.get<std::string>().size() == 1, key);
      value = entry.get<std::string>()[0];
    } else if constexpr (requires { value.has_value(); }) {
      if (!entry.is_null()) read(entry, key, value.emplace());
    } else {
      if (std::is_unsigned_v<T> && !std::is_same_v<T, bool>)
        require(entry.is_number_unsigned(), key);
      entry.get_to(value);
    }
  }
};

}  // namespace sprat::store
