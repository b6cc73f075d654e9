#include "table/values.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>

namespace sprat::table {
namespace {

constexpr double march_5 = 1'709'596'800;  // 2024-03-05, a Tuesday.
constexpr double hour = 3600;

std::optional<double> parse(std::string_view text) {
  return parse_date(text, DateOrder::day_first);
}

TEST(Date, ReadsManySpellingsOfOneDay) {
  for (const char* text :
       {"2024-03-05", "2024/3/5", "2024.03.05", "20240305", "2024-Mar-05", "5/3/2024", "05.03.2024",
        "05-03-24", "5/3/24", "5 Mar 2024", "05-MAR-24", "05MAR2024", "5th March 2024",
        "March 5, 2024", "Mar. 5th 2024", "Tue, 5 Mar 2024", "2024年3月5日"}) {
    EXPECT_EQ(parse(text), march_5) << text;
  }
  EXPECT_EQ(parse_date("3/5/2024", DateOrder::month_first), march_5);
  EXPECT_EQ(parse_date("2024-03-05", DateOrder::month_first), march_5);
}

TEST(Date, MonthAloneIsItsFirstDay) {
  for (const char* text : {"2024-03", "Mar 2024", "2024年3月"}) {
    EXPECT_EQ(parse(text), march_5 - 4 * 24 * hour) << text;
  }
}

TEST(Date, ReadsTimesAndOffsets) {
  EXPECT_EQ(parse("2024-03-05 14:30"), march_5 + 14.5 * hour);
  EXPECT_EQ(parse("2024-03-05T00:00:01.25Z"), march_5 + 1.25);
  EXPECT_EQ(parse("2024-03-05T02:00:00+02:00"), march_5);
  EXPECT_EQ(parse("2024-03-05 00:00:00 -0530"), march_5 + 5.5 * hour);
  EXPECT_EQ(parse("Tue, 05 Mar 2024 01:00:00 GMT"), march_5 + hour);
  EXPECT_EQ(parse("5/3/2024 12:00 AM"), march_5);
  EXPECT_EQ(parse("5/3/2024 12:00 pm"), march_5 + 12 * hour);
  EXPECT_EQ(parse("1:30 PM"), 13.5 * hour);
  EXPECT_EQ(parse("00:00:59"), 59);
}

TEST(Date, ReadsWhatLogsAndDatabasesWrite) {
  for (const char* text :
       {"20240305T143000", "20240305T1430", "20240305T143000.000Z", "20240305143000",
        "202403051430", "20240305_1430", "20240305 14:30", "05/Mar/2024:14:30:00 +0000",
        "2024-03-05 14:30 EST", "Tue Mar  5 14:30:00 2024", "Tue Mar 05 15:30:00 +0100 2024"}) {
    EXPECT_EQ(parse(text), march_5 + 14.5 * hour) << text;
  }
}

TEST(Date, APeriodIsItsFirstDay) {
  for (const char* text : {"Apr-24", "Apr '24", "04/2024", "2024Q2", "2024-Q2", "Q2 2024"})
    EXPECT_EQ(parse(text), parse("2024-04-01")) << text;
  for (const char* text : {"2024Q5", "13/2024", "1/1000", "Q2", "Apr 24", "20240305T25"})
    EXPECT_EQ(parse(text), std::nullopt) << text;
}

TEST(Date, TwoDigitYearsSpan1969To2068) {
  EXPECT_EQ(parse("1/1/69"), parse("1969-01-01"));
  EXPECT_EQ(parse("1/1/68"), parse("2068-01-01"));
}

TEST(Date, RefusesTheRest) {
  for (const char* text :
       {"",         "2023-02-29", "2024-13-01", "2024-04-31",  "2024-03-05x",   "2024-03/05",
        "0/1/2024", "1.2.10",     "10-14",      "2024",        "March",         "May 5",
        "25:00",    "10:60",      "13:00 PM",   "09:00-11:00", "2024-03-05 10", "2024年300月1日",
        "1234-05",  "7590-VHVEG"}) {
    EXPECT_EQ(parse(text), std::nullopt) << text;
  }
}

TEST(CivilTime, GivesEveryPart) {
  const CivilTime time = civil_time(march_5 + 90.5);
  EXPECT_EQ(time.year, 2024);
  EXPECT_EQ(time.month, 3);
  EXPECT_EQ(time.day, 5);
  EXPECT_EQ(time.weekday, 1);
  EXPECT_EQ(time.day_of_year, 65);
  EXPECT_EQ(time.second_of_day, 90.5);
}

TEST(CivilTime, InvertsParsingOnBothSidesOf1970) {
  for (int day = -60'000; day < 60'000; day += 37) {
    const double seconds = day * 24 * hour + hour;
    const CivilTime time = civil_time(seconds);
    ASSERT_EQ(parse(fmt::format("{}-{}-{} 01:00", time.year, time.month, time.day)), seconds);
    ASSERT_EQ(time.second_of_day, hour);
  }
}

TEST(CivilTime, ClampsWhatIsOutOfRange) {
  EXPECT_EQ(civil_time(1e300).year, 9999);
  EXPECT_EQ(civil_time(-1e300).year, 0);
  EXPECT_EQ(civil_time(std::nan("")).year, 0);
}

}  // namespace
}  // namespace sprat::table
