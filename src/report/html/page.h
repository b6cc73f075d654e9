// One HTML page that needs nothing else: no script, no font and no network.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "report/html/plot.h"
#include "report/html/profile.h"
#include "sprat/error.h"

namespace sprat::report {

/// Parts appear in the order of the calls. Every string is text, never markup, and may hold any
/// bytes.
class Page {
 public:
  using Tone = report::Tone;

  struct Fact {
    std::string name;
    std::string value;
  };

  struct Column {
    std::string title;
    bool numeric = false;  ///< Set to the right.
  };

  struct Share {
    std::string name;
    double amount = 0;  ///< In any unit. One that is not positive and finite is left out.
    std::string detail;
    std::optional<std::size_t> colour;  ///< Else that of its position.
  };

  struct Bar {
    std::string name;
    double value = 0;
    double spread = 0;  ///< Drawn as a whisker to either side.
    std::string detail;
  };

  struct Cell {
    std::string text;
    double shade = 0;  ///< From 0 to 1.
    std::string tip;   ///< Shown under the pointer.
  };

  /// Square, with the same names along both sides. The diagonal has a colour of its own.
  struct Matrix {
    std::string title;
    std::string rows_are;
    std::string columns_are;
    std::vector<std::string> names;
    std::vector<Cell> cells;  ///< Row-major.
  };

  explicit Page(std::string_view title, std::string_view subtitle = {},
                Language language = current_language());

  void heading(std::string_view text);
  void subheading(std::string_view text);
  void paragraph(std::string_view text);
  /// Keeps lines and spaces: for code, commands and logs.
  void preformatted(std::string_view text);
  /// A box that stands out, with `code` preformatted below its paragraphs.
  void callout(Tone tone, std::string_view title, const std::vector<std::string>& paragraphs,
               std::string_view code = {});
  /// A callout for each.
  void warnings(const std::vector<Warning>& warnings);
  /// A row of headline figures.
  void facts(const std::vector<Fact>& facts);
  /// If no column has a title, there is no row of titles.
  void table(const std::vector<Column>& columns, const TextRows& rows);
  void plot(const Plot& plot);
  /// One bar, divided in proportion: where the time went.
  void share_bar(std::string_view title, const std::vector<Share>& shares);
  /// Level bars on one scale, from a common zero. A value that is not finite has no bar.
  void bars(std::string_view title, const std::vector<Bar>& bars);
  /// A heat map. The page fits 26 short names, and scrolls for more.
  void matrix(const Matrix& matrix);
  /// Source code, with a bar beside each line. Lines that are left out show as a gap.
  void listing(const Listing& listing);
  /// With its roots at the top.
  void flame_graph(const FlameGraph& graph);

  std::string html() const;
  void save(const std::string& path) const;

 private:
  void element(std::string_view tag, std::string_view text);
  void figure(std::string_view caption, std::string_view markup);

  std::string title_;
  Language language_;
  std::string body_;
};

}  // namespace sprat::report
