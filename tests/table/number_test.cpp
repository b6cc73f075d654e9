#include "table/values.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "base/random.h"
#include "table/csv/quick_number.h"

namespace sprat::table {
namespace {

TEST(Number, ReadsWhatPeopleWrite) {
  const std::pair<const char*, double> cases[] = {{"12", 12},
                                                  {"-3.25", -3.25},
                                                  {"+7", 7},
                                                  {".5", 0.5},
                                                  {"5.", 5},
                                                  {"1e3", 1000},
                                                  {"2.5E-1", 0.25},
                                                  {" 4 ", 4},
                                                  {"007", 7},
                                                  {"1,234", 1234},
                                                  {"1,234,567.5", 1234567.5},
                                                  {"12,34,567", 1234567},
                                                  {"1 234.5", 1234.5},
                                                  {"1\u00a0234", 1234},
                                                  {"1\u202f234", 1234},
                                                  {"1'234.5", 1234.5},
                                                  {"12%", 12},
                                                  {"12.5 %", 12.5},
                                                  {"$1,200", 1200},
                                                  {"-$5", -5},
                                                  {"$-5", -5},
                                                  {"9 €", 9},
                                                  {"R$ 3", 3},
                                                  {"(1,200.50)", -1200.5},
                                                  {"($8)", -8},
                                                  {"$(8)", -8},
                                                  {"4.5-", -4.5},
                                                  {"\u22122", -2},
                                                  {"１２．５", 12.5},
                                                  {"５％", 5}};
  for (const auto& [text, value] : cases) EXPECT_EQ(parse_number(text, '.'), value) << text;
}

TEST(Number, ReadsDecimalCommas) {
  EXPECT_EQ(parse_number("1,5", ','), 1.5);
  EXPECT_EQ(parse_number("1,234", ','), 1.234);
  EXPECT_EQ(parse_number("1.234", ','), 1234);
  EXPECT_EQ(parse_number("-1.234.567,25 €", ','), -1234567.25);
  EXPECT_EQ(parse_number("1,5e2", ','), 150);
  EXPECT_EQ(parse_number("1.5", ','), std::nullopt);
  EXPECT_EQ(parse_number("12,-", ','), std::nullopt);
}

TEST(Number, RefusesTheRest) {
  for (const char* text : {"",
                           "-",
                           ".",
                           "e5",
                           "1e",
                           "1e999",
                           "inf",
                           "-Infinity",
                           "nan",
                           "true",
                           "0x1F",
                           "1,5",
                           "1,23",
                           "1,2345",
                           "0,123",
                           "1234,567",
                           "1,234 567",
                           "1.2.3",
                           "192.168.100.200",
                           "--1",
                           "-(1)",
                           "1-2",
                           "$",
                           "$5%",
                           "'-1'",
                           "12 kg",
                           "2024-03-05",
                           "555 1234",
                           "1,234e5",
                           "(1"}) {
    EXPECT_EQ(parse_number(text, '.'), std::nullopt) << text;
  }
}

TEST(Cell, FormSaysWhichDecimalMarkFits) {
  const std::pair<const char*, Form> cases[] = {{"12", Form::whole},
                                                {"1 234", Form::whole},
                                                {"0", Form::whole},
                                                {"007", Form::code},
                                                {"1234567890123456", Form::code},
                                                {"1.5", Form::point},
                                                {"0.123", Form::point},
                                                {"1234.567", Form::point},
                                                {"1,234.5", Form::point},
                                                {"1,234,567", Form::point},
                                                {"1,5", Form::comma},
                                                {"1.234.567", Form::comma},
                                                {"1.234", Form::point_or_group},
                                                {"-$1,234", Form::comma_or_group},
                                                {"TRUE", Form::boolean},
                                                {"NA", Form::missing},
                                                {"2025-04-03", Form::date},
                                                {"04/04/2025", Form::date},
                                                {"13/04/2025", Form::day_first},
                                                {"04/13/2025", Form::month_first},
                                                {"03/04/2025", Form::either_date},
                                                {"yes", Form::word}};
  const MissingValues missing({});
  for (const auto& [text, form] : cases) {
    EXPECT_EQ(classify(text, '.', missing).form, form) << text;
    EXPECT_EQ(classify(text, ',', missing).form, form) << text;
  }
}

/// Returns whether the quick scan took all of `text`. If so, it must agree with `classify`.
bool quick_scan_agrees(const std::string& text) {
  static const MissingValues missing({});
  const std::string padded = text + std::string(quick_number_reach, ';');
  Cell quick;
  if (scan_quick_number(padded.data(), '.', quick) != padded.data() + text.size()) return false;
  const Cell exact = classify(text, '.', missing);
  EXPECT_EQ(quick.form, exact.form) << text;
  EXPECT_EQ(static_cast<float>(quick.value), static_cast<float>(exact.value)) << text;
  EXPECT_EQ(std::signbit(quick.value), std::signbit(exact.value)) << text;
  if (text.size() <= exact_digits) {
    EXPECT_EQ(quick.value, exact.value) << text;
  }
  return true;
}

TEST(QuickNumber, AgreesOnRandomSpellings) {
  Random random(1);
  const auto digits = [&](std::size_t most) {
    std::string text(random.below(most + 1), '0');
    for (char& c : text) c = static_cast<char>('0' + random.below(10));
    return text;
  };
  int taken = 0;
  for (int trial = 0; trial < 50'000; ++trial) {
    std::string text = (random.below(2) == 0 ? "-" : "") + digits(9);
    if (random.below(4) != 0) text += "." + digits(26);
    if (random.below(4) == 0) text += (random.below(2) == 0 ? "e-" : "E") + digits(2);
    if (random.below(20) == 0)
      text.insert(random.below(text.size() + 1), 1, "/:-.\xba"[random.below(5)]);
    taken += quick_scan_agrees(text);
  }
  EXPECT_GT(taken, 15'000);
}

TEST(QuickNumber, AgreesHalfwayBetweenFloats) {
  Random random(2);
  for (int trial = 0; trial < 5'000; ++trial) {
    const auto low = static_cast<float>(random.uniform(0.1, 100));
    double value = (static_cast<double>(low) + std::nextafter(low, 1000.0F)) / 2;
    value += std::ldexp(value, -53) * std::round(random.uniform(-12, 12));
    quick_scan_agrees(fmt::format("{:.17f}", value));
    quick_scan_agrees(fmt::format("{:.18e}", value));
  }
}

}  // namespace
}  // namespace sprat::table
