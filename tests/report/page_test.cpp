#include "report/html/page.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/random.h"
#include "report/html/axis.h"
#include "report/html/markup.h"
#include "report/html/svg.h"
#include "report/text/format.h"

namespace sprat::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<std::string> labels(const Axis& axis, const std::vector<double>& values) {
  const AxisLayout layout(axis, values, 5, true);
  std::vector<std::string> result;
  for (const AxisLayout::Tick& tick : layout.ticks()) result.push_back(tick.label);
  return result;
}

TEST(Markup, AnyBytesStayText) {
  EXPECT_EQ(escaped("<a b=\"c\">&'"), "&lt;a b=&quot;c&quot;&gt;&amp;&#39;");
  EXPECT_EQ(escaped(std::string("a\0\x1b\n\xff\xe2\x80", 7)), R"(a\x00\x1b\n\xff\xe2\x80)");
  // NOLINTNEXTLINE(misc-misleading-bidirectional): that is what is tested.
  EXPECT_EQ(escaped("\xe2\x80\xae-\xef\xbf\xbf"), R"(\u202e-\uffff)");
  EXPECT_EQ(escaped("\xe4\xb8\xad\xf0\x9f\x90\x9f"), "\xe4\xb8\xad\xf0\x9f\x90\x9f");
  EXPECT_EQ(escaped_lines("<\n\t\r"), "&lt;\n\t\\r");
}

TEST(Page, EveryPartEscapesItsText) {
  const std::string text = "\"><x>\xff";
  Page page(text, text);
  page.heading(text);
  page.subheading(text);
  page.paragraph(text);
  page.preformatted(text);
  page.callout(Page::Tone::critical, text, {text}, text);
  page.facts({{text, text}});
  page.table({{text}}, {{text, text}});
  page.plot({text, {text}, {text}, {{text, {{1, 2}}}}, {{1, text}}, {{2, text}}});
  page.share_bar(text, {{text, 1, text}});
  page.bars(text, {{text, 1, 1, text}});
  page.matrix({text, text, text, {text}, {{text, 1, text}}});
  page.listing({text, {{1, 0, text, 1, 1, 0, text, text, Tone::warning, text}}});
  page.flame_graph({text, text, {{text}}, {{0, 0, 1, {text}, text}}});
  const std::string html = page.html();
  EXPECT_THAT(html, Not(HasSubstr("<x")));
  EXPECT_THAT(html, Not(HasSubstr("\xff")));
  std::size_t shown = 0;
  for (std::size_t at = 0; (at = html.find(escaped(text), at + 1)) != std::string::npos;) ++shown;
  EXPECT_EQ(shown, 51);
}

TEST(Format, TextIsCutByItsWidthAndBetweenCharacters) {
  EXPECT_EQ(cut_to("abcdef", 6), "abcdef");
  EXPECT_EQ(cut_to("abcdefg", 6), "abc...");
  EXPECT_EQ(cut_to("训练循环", 8), "训练循环");
  EXPECT_EQ(cut_to("训练循环", 6), "训...");
  EXPECT_EQ(cut_to("训练循环", 4), "");
}

TEST(Page, SharesAreInProportion) {
  Page page("");
  page.share_bar("", {{"a", 3}, {"none", 0}, {"unknown", nan}, {"b", 1}});
  EXPECT_THAT(page.html(),
              testing::AllOf(HasSubstr(R"(width:75.00%" title="a")"),
                             HasSubstr(R"(width:25.00%" title="b")"), Not(HasSubstr("unknown"))));
}

TEST(Page, BarsShareAScaleAndAZero) {
  Page page("");
  page.bars("", {{"a", 2, 1}, {"b", -1, nan}, {"c", nan, 1}});
  EXPECT_THAT(page.html(),
              testing::AllOf(HasSubstr(R"("value" style="left:25.00%;width:50.00%")"),
                             HasSubstr(R"("whisker" style="left:50.00%;width:50.00%")"),
                             HasSubstr(R"("value" style="left:0.00%;width:25.00%")"),
                             Not(HasSubstr("nan"))));
}

TEST(Svg, DotsAreNeitherJoinedNorThinned) {
  Series cloud = {.stroke = Series::Stroke::dots};
  for (int i = 0; i < 100; ++i) cloud.points.push_back({0, std::sin(i)});
  const std::string svg = as_svg({.series = {cloud}});
  const std::string path = svg.substr(svg.find("series dots"));
  EXPECT_EQ(std::ranges::count(path, 'M'), 100);
  EXPECT_THAT(path, Not(HasSubstr("L")));
}

TEST(AxisLayout, TicksAreRoundInTheirOwnUnit) {
  EXPECT_THAT(labels({}, {0.03, 0.71}), ElementsAre("0", "0.2", "0.4", "0.6", "0.8"));
  EXPECT_THAT(labels({}, {0.6451, 0.6454}), ElementsAre("0.6451", "0.6452", "0.6453", "0.6454"));
  EXPECT_THAT(labels({}, {-1, 24000}), ElementsAre("-5k", "0", "5k", "10k", "15k", "20k", "25k"));
  EXPECT_THAT(labels({.unit = Axis::Unit::bytes, .include = {0}}, {0x1p20 * 250}),
              ElementsAre("0", "50 MiB", "100 MiB", "150 MiB", "200 MiB", "250 MiB"));
  EXPECT_THAT(labels({.unit = Axis::Unit::seconds, .scale = Axis::Scale::log}, {2e-3, 0, 3}),
              ElementsAre("1 ms", "10 ms", "100 ms", "1 s", "10 s"));
  EXPECT_THAT(labels({.scale = Axis::Scale::log}, {3, 40}),
              ElementsAre("2", "5", "10", "20", "50"));
  EXPECT_THAT(labels({.scale = Axis::Scale::log2}, {4096, 16384}),
              ElementsAre("4096", "8192", "16384"));
}

TEST(AxisLayout, AnyValuesFitAndGetDistinctTicks) {
  Random random(1);
  const std::vector<double> odd = {0, 1, nan, infinity, -infinity, 1e308, -1e308, 5e-324, 1e-150};
  for (int trial = 0; trial < 3000; ++trial) {
    const double centre = random.normal() * std::pow(10, 20 * random.normal());
    std::vector<double> values = {centre, centre * (1 + std::pow(10, 5 * random.normal()))};
    if (trial % 2 == 0) values[0] = odd[trial / 2 % odd.size()];
    if (trial % 5 == 0) values[1] = values[0];
    const Axis axis = {.unit = static_cast<Axis::Unit>(trial / 7 % 4),
                       .scale = static_cast<Axis::Scale>(trial / 11 % 3)};
    SCOPED_TRACE(testing::Message() << trial << ": " << values[0] << ", " << values[1]);
    const AxisLayout layout(axis, values, 5, trial / 13 % 2 == 0);
    for (const double value : values) ASSERT_FALSE(std::abs(layout.place(value) - 0.5) > 0.5001);
    const auto& ticks = layout.ticks();
    ASSERT_THAT(ticks.size(), testing::AllOf(testing::Ge(1), testing::Le(12)));
    for (const AxisLayout::Tick& tick : ticks) ASSERT_NEAR(layout.place(tick.value), 0.5, 0.5001);
    ASSERT_EQ(std::ranges::adjacent_find(ticks, {}, &AxisLayout::Tick::label), ticks.end());
  }
}

TEST(Svg, AValueThatCannotBeShownLeavesAGap) {
  const std::string svg =
      as_svg({.y = {.scale = Axis::Scale::log},
              .series = {{"", {{0, 1}, {1, 10}, {2, nan}, {3, 1}, {4, 0}, {5, 1}, {nan, 1}}}}});
  EXPECT_THAT(svg, HasSubstr("M82.0 244.0h0L232.4 18.0M533.2 244.0h0M834.0 244.0h0\""));
  EXPECT_THAT(svg, Not(HasSubstr("nan")));
}

TEST(Svg, ThinningKeepsPeaksAndGaps) {
  std::vector<Point> points(100000);
  for (int i = 0; i < 100000; ++i) points[i] = {i / 1000.0, std::sin(i)};
  points[12345].y = 9;
  points[54321].y = -9;
  points[77777].y = nan;
  const std::vector<Point> kept = thinned(points);
  EXPECT_LE(kept.size(), 401);
  EXPECT_TRUE(std::ranges::is_sorted(kept, {}, &Point::x));
  for (const std::size_t index : {0, 12345, 54321, 77777, 99999})
    EXPECT_EQ(std::ranges::count(kept, points[index].x, &Point::x), 1) << index;
}

}  // namespace
}  // namespace sprat::report
