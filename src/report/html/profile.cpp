#include "report/html/profile.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/html/svg.h"
#include "report/text/format.h"

namespace sprat::report {
namespace {

constexpr double deepest_indent = 48;
constexpr std::size_t row_height = 19;
constexpr double cell_width = 6.7;  // Of the flame graph's monospaced type, a little above most.
constexpr double label_margin = 4;

std::string heat_bar(std::string_view kind, double share) {
  if (share <= 0) return "";
  return fmt::format(R"(<i class="{}" style="width:{:.1f}%"></i>)", kind,
                     std::clamp(share * 100, 1.0, 100.0));
}

std::string listing_row(const Listing::Line& line) {
  std::string classes = colour_class(line.colour);
  std::string below;
  if (!line.remark.empty()) below = fmt::format("<small>{}</small>", escaped(line.remark));
  if (line.tone) {
    classes += fmt::format(" marked {}", tone_class(*line.tone));
    below += fmt::format("<small><b>{}</b></small>", escaped(line.finding));
  } else if (line.share <= 0) {
    classes += " cold";
  }
  return fmt::format(
      R"(<tr class="{}" title="{}"><td class="numeric">{:.0f}</td><td class="numeric">{}</td>)"
      R"(<td class="track"><div>{}{}</div></td>)"
      "<td style=\"padding-left:{:.0f}ch\"><code>{}</code>{}</td></tr>\n",
      classes, escaped(line.tip), line.number,
      line.share > 0 ? escaped(fine_percent(line.share)) : "", heat_bar("faint", line.total),
      heat_bar("solid", line.share), 1 + std::min(line.indent, deepest_indent), escaped(line.code),
      below);
}

std::string flame_box(const FlameGraph::Box& box) {
  const double x = box.start * picture_width;
  const double width = box.width * picture_width;
  const std::size_t y = box.depth * row_height;
  const auto cells = static_cast<std::size_t>(std::max(width - 2 * label_margin, 0.0) / cell_width);
  std::string label;
  for (const std::string& each : box.labels) {
    label = printable(each);
    if (display_width(label) <= cells) break;
  }
  label = cut_to(label, cells);
  return fmt::format(
      R"(<g class="{}{}"><title>{}</title><rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" rx="2"/>)"
      "{}</g>\n",
      colour_class(box.colour), box.strong ? " strong" : "", escaped_lines(box.tip), x, y, width,
      row_height,
      label.empty() ? ""
                    : fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", x + label_margin,
                                  y + row_height - 6, escaped(label)));
}

}  // namespace

std::string fine_percent(double share) {
  if (share < 0.001) return "<0.1%";
  return fmt::format("{:.{}f}%", std::min(share, 1.0) * 100, share < 0.0995 ? 1 : 0);
}

std::string as_table(const Listing& listing) {
  std::string rows;
  for (std::size_t i = 0; i < listing.lines.size(); ++i) {
    if (i > 0 && listing.lines[i].number > listing.lines[i - 1].number + 1)
      rows += "<tr class=\"gap\"><td class=\"numeric\">&#8942;</td><td colspan=\"3\"></td></tr>\n";
    rows += listing_row(listing.lines[i]);
  }
  return "<table class=\"listing\">\n" + rows + "</table>";
}

std::string as_svg(const FlameGraph& graph) {
  std::size_t rows = 0;
  std::string boxes;
  for (const FlameGraph::Box& box : graph.boxes) {
    rows = std::max(rows, box.depth + 1);
    boxes += flame_box(box);
  }
  return fmt::format("<svg class=\"flames\" viewBox=\"0 0 {} {}\" aria-label=\"{}\">\n{}</svg>",
                     picture_width, rows * row_height, escaped(graph.title), boxes);
}

}  // namespace sprat::report
