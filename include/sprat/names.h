// The spelling of each enumerator in flags, JSON and model files.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "sprat/options.h"

namespace sprat {

/// In the order of the enumerators.
template <typename Enum>
inline constexpr std::array<std::string_view, 0> names_of{};
template <>
inline constexpr auto names_of<Task> = std::to_array<std::string_view>({"classification",
                                                                        "regression"});
template <>
inline constexpr auto names_of<Metric> = std::to_array<std::string_view>(
    {"log_loss", "auc", "average_precision", "f1", "accuracy", "rmse", "mae", "rmsle"});
template <>
inline constexpr auto names_of<Activation> = std::to_array<std::string_view>(
    {"sigmoid", "tanh", "relu", "silu", "gelu", "selu", "identity"});
template <>
inline constexpr auto names_of<Optimizer> = std::to_array<std::string_view>({"sgd", "adam",
                                                                             "adamw"});
template <>
inline constexpr auto names_of<Schedule> = std::to_array<std::string_view>({"constant", "cosine"});
template <>
inline constexpr auto names_of<Effort> = std::to_array<std::string_view>({"quick", "normal",
                                                                          "thorough"});
template <>
inline constexpr auto names_of<Precision> = std::to_array<std::string_view>({"float32", "bf16"});
template <>
inline constexpr auto names_of<ColumnKind> = std::to_array<std::string_view>({"number", "category",
                                                                              "date", "text"});
template <>
inline constexpr auto names_of<DateOrder> =
    std::to_array<std::string_view>({"day-first", "month-first", "year-first"});
template <>
inline constexpr auto names_of<Language> = std::to_array<std::string_view>({"en", "zh"});

template <typename Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of<Enum>.at(static_cast<std::size_t>(value));
}

template <typename Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (std::size_t index = 0; index < names_of<Enum>.size(); ++index) {
    if (names_of<Enum>[index] == name) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

}  // namespace sprat
