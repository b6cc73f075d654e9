// Reading and writing a struct's field without knowing its type.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <type_traits>
#include <variant>

#include "options/values.h"
#include "sprat/assessment.h"
#include "sprat/names.h"
#include "sprat/tune.h"

namespace sprat::options {

/// What only the command takes.
struct CommandOptions {
  std::vector<std::string> data;
  std::string model, benchmark, shell;
  std::optional<std::string> output, onnx, replay, save;
  std::optional<std::size_t> pid;
  std::size_t preview = 0;
  std::vector<std::size_t> sizes;
  std::vector<std::string> compare;
  bool json = false, quiet = false, raw_labels = false, quick = false;
  bool try_workers = false, apply = false;

  std::vector<std::string> watched;  ///< The words after the doctor's `--`.
  std::set<std::string_view> named;  ///< The options on the command line, whatever their values.
};

/// A field for every option of the table.
struct Arguments : TuneOptions, CommandOptions {
  AssessOptions assess;
  std::optional<std::string> log_steps, tensorboard, report, out_of_fold_file;
  PredictOptions predicting;

  // `assess` and `predicting`, with the options that they have in common with the others.
  AssessOptions assess_options() const;
  PredictOptions predict_options() const;
};

/// An option's value, or nothing if it is unset. An enumerator or a character is a string.
using Setting = std::variant<std::monostate, bool, std::uint64_t, double, std::string,
                             std::vector<std::string>, Widths, Weights>;

template <typename T>
Setting as_setting(const T& field) {
  if constexpr (requires { field.has_value(); }) {
    return field ? as_setting(*field) : Setting();
  } else if constexpr (std::is_enum_v<T>) {
    return std::string(name_of(field));
  } else if constexpr (std::is_same_v<T, char>) {
    return std::string(1, field);
  } else {
    return field;
  }
}

template <typename T>
void assign(T& field, const Setting& setting) {
  if constexpr (requires { field.has_value(); }) {
    assign(field.emplace(), setting);
  } else if constexpr (std::is_enum_v<T>) {
    field = from_name<T>(std::get<std::string>(setting)).value();
  } else if constexpr (std::is_same_v<T, char>) {
    field = std::get<std::string>(setting).at(0);
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    // A list may be given in several parts.
    for (const std::string& item : std::get<T>(setting)) field.push_back(item);
  } else {
    field = std::get<std::conditional_t<std::is_same_v<T, std::size_t>, std::uint64_t, T>>(setting);
  }
}

template <typename Struct>
struct Field {
  using Get = std::function<Setting(const Struct&)>;
  using Set = std::function<void(Struct&, const Setting&)>;

  Field() = default;
  Field(Get getter, Set setter) : get(std::move(getter)), set(std::move(setter)) {}

  template <typename T, typename Owner>
  Field(T Owner::*member)
      : get([member](const Struct& whole) { return as_setting(part<Owner>(whole).*member); }),
        set([member](Struct& whole, const Setting& to) {
          assign(part<Owner>(whole).*member, to);
        }) {
    if constexpr (requires { typename T::value_type; }) names = names_of<typename T::value_type>;
    if constexpr (std::is_enum_v<T>) names = names_of<T>;
  }

  Get get;
  Set set;
  std::span<const std::string_view> names;  ///< Of the enumerators, if it holds one.

 private:
  template <typename Owner>
  static auto& part(auto& whole) {
    if constexpr (std::is_same_v<Owner, ReadOptions>) {
      return whole.read;
    } else if constexpr (std::is_same_v<Owner, AssessOptions>) {
      return whole.assess;
    } else if constexpr (std::is_same_v<Owner, PredictOptions>) {
      return whole.predicting;
    } else {
      return whole;
    }
  }
};

}  // namespace sprat::options
