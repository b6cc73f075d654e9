#include "table/cells/units.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>

#include "base/text.h"
#include "table/values.h"

namespace sprat::table {
namespace {

/// Units of one dimension convert by a factor. Those that are `apart` convert to no other.
enum class Dimension : std::uint8_t {
  apart,
  count,
  length,
  area,
  volume,
  mass,
  time,
  speed,
  power,
  energy,
  frequency,
  pressure,
  voltage,
  data
};

struct Unit {
  Dimension dimension;
  double size;
  std::string_view spellings;  ///< The first is its name. A plural's "s" is left out.
};

constexpr double unit_day = 86'400;

/// "m" and "B" each have two meanings, and a column's other cells choose between them.
constexpr auto known_units = std::to_array<Unit>({
    {Dimension::length, 1e-6, "µm|μm|um|micron"},
    {Dimension::length, 1e-3, "mm"},
    {Dimension::length, 1e-2, "cm|厘米"},
    {Dimension::length, 1, "m|metre|meter|米"},
    {Dimension::length, 1e3, "km|公里"},
    {Dimension::length, 0.0254, R"(in|inch|inches|″|"|"")"},
    {Dimension::length, 0.3048, "ft|feet|foot"},
    {Dimension::length, 0.9144, "yd|yard"},
    {Dimension::length, 1609.344, "mi|mile"},
    {Dimension::area, 1, "m²|m2|sqm|sq m|sq. m|sq.m|㎡|平米|平方米"},
    {Dimension::area, 0.09290304, "sq ft|sqft|sq. ft|sq.ft|ft²|ft2"},
    {Dimension::area, 4046.8564224, "acre"},
    {Dimension::area, 1e4, "ha|hectare"},
    {Dimension::area, 1e6, "km²|km2|sq km"},
    {Dimension::volume, 1e-3, "ml"},
    {Dimension::volume, 1e-3, "cc|cm³|cm3"},
    {Dimension::volume, 1e-2, "cl"},
    {Dimension::volume, 1, "L|l|ltr|litre|liter"},
    {Dimension::volume, 1e3, "m³|m3"},
    {Dimension::mass, 1e-6, "µg|μg|ug|mcg"},
    {Dimension::mass, 1e-3, "mg"},
    {Dimension::mass, 1, "g|gm|gram|克"},
    {Dimension::mass, 1e3, "kg|kilo|kilogram|公斤|千克"},
    {Dimension::mass, 1e6, "t|tonne"},
    {Dimension::mass, 28.349523125, "oz|ounce"},
    {Dimension::mass, 453.59237, "lb"},
    {Dimension::time, 1e-6, "µs|μs|us"},
    {Dimension::time, 1e-3, "ms"},
    {Dimension::time, 1, "s|sec|second|秒"},
    {Dimension::time, 60, "min|minute|分钟"},
    {Dimension::time, 3600, "h|hr|hour|小时"},
    {Dimension::time, unit_day, "day|天"},
    {Dimension::time, 7 * unit_day, "week|wk"},
    {Dimension::time, 365.25 / 12 * unit_day, "month|mo|个月"},
    {Dimension::time, 365.25 * unit_day, "year|yr|岁"},
    {Dimension::speed, 1, "km/h|kmh|kph|kmph"},
    {Dimension::speed, 1.609344, "mph"},
    {Dimension::speed, 3.6, "m/s"},
    {Dimension::power, 1e-3, "mW"},
    {Dimension::power, 1, "W|watt"},
    {Dimension::power, 1e3, "kW"},
    {Dimension::power, 1e6, "MW"},
    {Dimension::power, 745.69987158227, "hp|bhp"},
    {Dimension::energy, 3.6, "Wh"},
    {Dimension::energy, 3.6e3, "kWh"},
    {Dimension::energy, 3.6e6, "MWh"},
    {Dimension::energy, 1, "kJ"},
    {Dimension::energy, 4.184, "kcal"},
    {Dimension::frequency, 1, "Hz"},
    {Dimension::frequency, 1e3, "kHz"},
    {Dimension::frequency, 1e6, "MHz"},
    {Dimension::frequency, 1e9, "GHz"},
    {Dimension::pressure, 1, "Pa"},
    {Dimension::pressure, 1e2, "hPa|mbar"},
    {Dimension::pressure, 1e3, "kPa"},
    {Dimension::pressure, 1e5, "bar"},
    {Dimension::pressure, 1e6, "MPa"},
    {Dimension::pressure, 6894.757293168, "psi"},
    {Dimension::pressure, 133.322387415, "mmHg"},
    {Dimension::voltage, 1e-3, "mV"},
    {Dimension::voltage, 1, "V|volt"},
    {Dimension::voltage, 1e3, "kV"},
    {Dimension::data, 1, "B|byte"},
    {Dimension::data, 1e3, "kB"},
    {Dimension::data, 1e6, "MB"},
    {Dimension::data, 1e9, "GB"},
    {Dimension::data, 1e12, "TB"},
    {Dimension::data, 0x1p10, "KiB"},
    {Dimension::data, 0x1p20, "MiB"},
    {Dimension::data, 0x1p30, "GiB"},
    {Dimension::apart, 1, "°C|℃|° C|ºC"},
    {Dimension::apart, 1, "°F|℉|° F|ºF"},
    {Dimension::apart, 1, "°|deg|degree"},
    {Dimension::count, 1e3, "k|K|thousand|千"},
    {Dimension::count, 1e4, "万"},
    {Dimension::count, 1e5, "lakh|lac"},
    {Dimension::count, 1e6, "M|mn|mil|mio|million"},
    {Dimension::count, 1e6, "m"},
    {Dimension::count, 1e7, "crore"},
    {Dimension::count, 1e7, "Cr"},  // Or a credit.
    {Dimension::count, 1e8, "亿"},
    {Dimension::count, 1e9, "bn|billion"},
    {Dimension::count, 1e9, "B"},
});

/// As above. A sign may stand for several currencies, so most codes keep their own name.
constexpr auto known_currencies =
    std::to_array<std::string_view>({"$|US$|USD",    "€|EUR|Euro|euros",
                                     "£|GBP",        "¥|￥|元",
                                     "₹|INR|Rs.|Rs", "₩|KRW",
                                     "₽|RUB",      "₺|TRY|TL",
                                     "₪|ILS",        "R$|BRL",
                                     "A$|AU$|AUD",   "C$|CA$|CAD",
                                     "HK$|HKD",      "NZ$|NZD",
                                     "S$|SGD",       "NT$|TWD",
                                     "zł|PLN",       "Kč|CZK",
                                     "₱|PHP",        "฿|THB",
                                     "₫|VND",        "₴|UAH",
                                     "₦|NGN",        "Rp|IDR",
                                     "JPY|円",       "CNY|RMB",
                                     "CHF|Fr.",      "kr|kr.|Kr",
                                     "SEK",          "NOK",
                                     "DKK",          "MXN",
                                     "ZAR",          "AED",
                                     "HUF",          "MYR",
                                     "SAR",          "QAR",
                                     "EGP",          "KES",
                                     "GHS",          "PKR",
                                     "BDT",          "LKR",
                                     "NPR",          "ARS",
                                     "CLP",          "COP",
                                     "RON",          "BGN",
                                     "ISK"});

constexpr std::size_t longest_currency = 5;  // In bytes.

/// A few bytes as a number, which is quicker to look up.
std::uint64_t packed(std::string_view text) {
  std::uint64_t key = 1;
  for (const char c : text) key = key << 8 | static_cast<unsigned char>(c);
  return key;
}

std::string_view name_in(std::string_view spellings) {
  return spellings.substr(0, spellings.find('|'));
}

/// Each spelling as it is, and in lower case unless it is a single letter.
const std::unordered_map<std::string, std::string_view>& unit_names() {
  static const auto names = [] {
    std::unordered_map<std::string, std::string_view> all;
    for (const bool lowered : {false, true}) {
      for (const Unit& unit : known_units) {
        for (const std::string_view spelling : split(unit.spellings, '|')) {
          all.emplace(lowered && spelling.size() > 1 ? lower_case(spelling) : spelling,
                      name_in(unit.spellings));
        }
      }
    }
    return all;
  }();
  return names;
}

const Unit* find_unit(std::string_view name, bool multiplier) {
  static const auto index = [] {
    std::array<std::unordered_map<std::string_view, const Unit*>, 2> all;
    for (const Unit& unit : known_units)
      all[unit.dimension == Dimension::count].emplace(name_in(unit.spellings), &unit);
    return all;
  }();
  const auto found = index[multiplier].find(name);
  return found == index[multiplier].end() ? nullptr : found->second;
}

/// The longest currency that `text` starts or ends with, unless it is part of a word.
std::string_view take_currency(std::string_view& text, bool leading) {
  if (text.empty() || is_digit(leading ? text.front() : text.back())) return {};
  for (std::size_t size = std::min(longest_currency, text.size()); size > 0; --size) {
    const std::size_t cut = leading ? size : text.size() - size;
    if (is_digit(text[leading ? cut - 1 : cut]) ||
        (cut > 0 && cut < text.size() && is_letter(text[cut - 1]) && is_letter(text[cut])))
      continue;
    const std::string_view name = currency_name(leading ? text.substr(0, cut) : text.substr(cut));
    if (name.empty()) continue;
    text = trim_cell(leading ? text.substr(cut) : text.substr(0, cut));
    return name;
  }
  return {};
}

}  // namespace

std::string unit_name(std::string_view spelling) {
  take_suffix(spelling, ".");
  const auto& names = unit_names();
  std::string key(spelling);
  auto found = names.find(key);
  if (found == names.end() && key.size() > 1) found = names.find(key = lower_case(key));
  if (found == names.end() && key.size() > 2 && key.ends_with('s')) {
    key.pop_back();
    found = names.find(key);
  }
  return found == names.end() ? key : std::string(found->second);
}

bool is_measure(std::string_view name) { return find_unit(name, false) != nullptr; }

std::optional<double> unit_factor(std::string_view from, std::string_view to) {
  if (from == to) return 1;
  const Unit* source = find_unit(from, to.empty());
  if (source == nullptr) return std::nullopt;
  if (to.empty()) return source->size;
  const Unit* goal = find_unit(to, false);
  if (goal == nullptr || goal->dimension != source->dimension ||
      goal->dimension == Dimension::apart)
    return std::nullopt;
  return source->size / goal->size;
}

std::string_view currency_name(std::string_view spelling) {
  static const auto names = [] {
    std::unordered_map<std::uint64_t, std::string_view> all;
    for (const std::string_view spellings : known_currencies) {
      for (const std::string_view each : split(spellings, '|'))
        all[packed(each)] = name_in(spellings);
    }
    return all;
  }();
  if (spelling.size() > longest_currency || (spelling.size() == 1 && spelling != "$")) return {};
  const auto found = names.find(packed(spelling));
  return found == names.end() ? std::string_view() : found->second;
}

std::string_view take_leading_currency(std::string_view& text) { return take_currency(text, true); }

std::string_view take_trailing_currency(std::string_view& text) {
  return take_currency(text, false);
}

}  // namespace sprat::table
