#include "report/html/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/language.h"
#include "report/html/markup.h"
#include "report/html/style.h"
#include "report/html/svg.h"
#include "system/files.h"

namespace sprat::report {
namespace {

std::string legend_entry(std::string_view classes, std::string_view name,
                         std::string_view detail = {}) {
  return fmt::format("<li><i class=\"{}\"></i><bdi>{}</bdi>{}</li>", classes, escaped(name),
                     detail.empty() ? "" : fmt::format(" <span>{}</span>", escaped(detail)));
}

// Not translated: a class.
std::string swatch(const std::string& colour) { return "swatch " + colour; }

std::string legend(const std::string& entries) {
  return entries.empty() ? "" : fmt::format("<ul class=\"legend\">{}</ul>\n", entries);
}

std::string cell(std::string_view tag, std::string_view text, bool numeric) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, numeric ? " class=\"numeric\"" : "", escaped(text));
}

/// Kept to one line. All of it shows under the pointer.
std::string name_cell(std::string_view number, std::string_view name) {
  return fmt::format(R"(<th class="name" title="{0}"><div>{1}<bdi>{0}</bdi></div></th>)",
                     escaped(name), number.empty() ? "" : fmt::format("<span>{}</span>", number));
}

}  // namespace

Page::Page(std::string_view title, std::string_view subtitle, Language language)
    : title_(title), language_(language) {
  element("h1", title);
  if (!subtitle.empty()) body_ += fmt::format("<p class=\"subtitle\">{}</p>\n", escaped(subtitle));
}

void Page::element(std::string_view tag, std::string_view text) {
  body_ += fmt::format("<{0}>{1}</{0}>\n", tag, escaped(text));
}

void Page::figure(std::string_view caption, std::string_view markup) {
  body_ +=
      fmt::format("<figure>\n<figcaption>{}</figcaption>\n{}</figure>\n", escaped(caption), markup);
}

void Page::heading(std::string_view text) { element("h2", text); }
void Page::subheading(std::string_view text) { element("h3", text); }
void Page::paragraph(std::string_view text) { element("p", text); }

void Page::preformatted(std::string_view text) {
  body_ += fmt::format("<pre><code>{}</code></pre>\n", escaped_lines(text));
}

void Page::callout(Tone tone, std::string_view title, const std::vector<std::string>& paragraphs,
                   std::string_view code) {
  body_ += fmt::format("<aside class=\"{}\">\n", tone_class(tone));
  if (!title.empty()) element("strong", title);
  for (const std::string& text : paragraphs) {
    if (!text.empty()) paragraph(text);
  }
  if (!code.empty()) preformatted(code);
  body_ += "</aside>\n";
}

void Page::warnings(const std::vector<Warning>& warnings) {
  for (const Warning& warning : warnings)
    callout(Tone::warning, tr("Warning: {}", warning.code), {warning.message});
}

void Page::facts(const std::vector<Fact>& facts) {
  body_ += "<dl>\n";
  for (const Fact& fact : facts)
    body_ +=
        fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", escaped(fact.name), escaped(fact.value));
  body_ += "</dl>\n";
}

void Page::table(const std::vector<Column>& columns, const TextRows& rows) {
  body_ += "<div class=\"scroll\"><table>\n";
  if (std::ranges::any_of(columns, [](const Column& column) { return !column.title.empty(); })) {
    body_ += "<tr>";
    for (const Column& column : columns) body_ += cell("th", column.title, column.numeric);
    body_ += "</tr>\n";
  }
  for (const auto& row : rows) {
    body_ += "<tr>";
    for (std::size_t i = 0; i < std::max(row.size(), columns.size()); ++i)
      body_ += cell("td", i < row.size() ? row[i] : "", i < columns.size() && columns[i].numeric);
    body_ += "</tr>\n";
  }
  body_ += "</table></div>\n";
}

void Page::plot(const Plot& plot) {
  std::string entries;
  for (std::size_t position = 0; position < plot.series.size(); ++position) {
    const Series& series = plot.series[position];
    if (!series.name.empty())
      entries += legend_entry(series_classes(series, position), series.name);
  }
  figure(plot.title,
         fmt::format("{}<div class=\"scroll\">{}</div>\n", legend(entries), as_svg(plot)));
}

void Page::share_bar(std::string_view title, const std::vector<Share>& shares) {
  const auto counts = [](const Share& share) {
    return std::isfinite(share.amount) && share.amount > 0;
  };
  double total = 0;
  for (const Share& share : shares) total += counts(share) ? share.amount : 0;
  if (total == 0) return;

  std::string bar;
  std::string entries;
  for (std::size_t position = 0; position < shares.size(); ++position) {
    const Share& share = shares[position];
    if (!counts(share)) continue;
    const double percent = share.amount / total * 100;
    const std::string colour = colour_class(share.colour.value_or(position));
    bar += fmt::format(R"(<div class="{}" style="width:{:.2f}%" title="{}"></div>)", colour,
                       percent, escaped(share.name));
    entries += legend_entry(swatch(colour), share.name,
                            (percent < 1 ? "<1%" : fmt::format("{:.0f}%", percent)) +
                                (share.detail.empty() ? "" : ", " + share.detail));
  }
  figure(title, fmt::format("<div class=\"bar\">{}</div>\n{}", bar, legend(entries)));
}

void Page::bars(std::string_view title, const std::vector<Bar>& bars) {
  const auto reach = [](const Bar& bar) { return std::isfinite(bar.spread) ? bar.spread : 0; };
  double low = 0;
  double high = 0;
  for (const Bar& bar : bars) {
    if (!std::isfinite(bar.value)) continue;
    low = std::min(low, bar.value - reach(bar));
    high = std::max(high, bar.value + reach(bar));
  }
  const double scale = high > low ? 100 / (high - low) : 0;
  const auto stretch = [&](std::string_view kind, double from, double to) {
    return fmt::format(R"(<i class="{}" style="left:{:.2f}%;width:{:.2f}%"></i>)", kind,
                       (std::min(from, to) - low) * scale, std::abs(to - from) * scale);
  };
  std::string rows;
  for (const Bar& bar : bars) {
    std::string shapes = stretch("zero", 0, 0);
    if (std::isfinite(bar.value)) {
      shapes += stretch("value", 0, bar.value);
      if (reach(bar) > 0)
        shapes += stretch("whisker", bar.value - reach(bar), bar.value + reach(bar));
    }
    rows += fmt::format("<tr>{}<td class=\"track\"><div>{}</div></td>{}</tr>\n",
                        name_cell({}, bar.name), shapes, cell("td", bar.detail, true));
  }
  figure(title, "<table class=\"bars\">\n" + rows + "</table>\n");
}

void Page::matrix(const Matrix& matrix) {
  const std::vector<std::string>& names = matrix.names;
  // Long names would not fit above the columns, which then go by the numbers of the rows.
  const bool numbered = std::ranges::any_of(names, [&](const std::string& name) {
    return name.size() > std::max<std::size_t>(72 / names.size(), 3);
  });
  std::string grid = fmt::format(
      "<div class=\"scroll\"><table class=\"matrix\">\n<tr><th></th><th colspan=\"{}\">{}</th></tr>"
      "\n<tr><th class=\"name\">{}</th>",
      names.size(), escaped(matrix.columns_are), escaped(matrix.rows_are));
  for (std::size_t column = 0; column < names.size(); ++column) {
    grid += fmt::format("<th title=\"{}\">{}</th>", escaped(names[column]),
                        numbered ? std::to_string(column + 1) : escaped(names[column]));
  }
  for (std::size_t row = 0; row < names.size(); ++row) {
    grid += "</tr>\n<tr>" + name_cell(numbered ? std::to_string(row + 1) : "", names[row]);
    for (std::size_t column = 0; column < names.size(); ++column) {
      const Cell& entry = matrix.cells.at(row * names.size() + column);
      grid += fmt::format(R"(<td class="{}" style="--heat:{:.0f}%" title="{}">{}</td>)",
                          colour_class(row == column ? 0 : 1),
                          entry.shade > 0 ? 60 * std::min(entry.shade, 1.0) : 0, escaped(entry.tip),
                          escaped(entry.text));
    }
  }
  figure(matrix.title, grid + "</tr>\n</table></div>\n");
}

void Page::listing(const Listing& listing) {
  figure(listing.title, fmt::format("<div class=\"scroll\">{}</div>\n", as_table(listing)));
}

void Page::flame_graph(const FlameGraph& graph) {
  std::string entries;
  for (const FlameGraph::Key& key : graph.legend)
    entries += legend_entry(swatch(colour_class(key.colour)), key.name);
  figure(graph.title, fmt::format("<p class=\"help\">{}</p>\n{}<div class=\"scroll\">{}</div>\n",
                                  escaped(graph.help), legend(entries), as_svg(graph)));
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="{}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}</style>
</head>
<body>
<main>
{}</main>
</body>
</html>
)",
                     language_ == Language::chinese ? "zh-Hans" : "en", escaped(title_), page_style,
                     body_);
}

void Page::save(const std::string& path) const { system::write_file(path, html()); }

}  // namespace sprat::report
