// The two pictures of a profile, and their markup. Every string is text, and may hold any bytes.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "report/html/markup.h"

namespace sprat::report {

/// Some lines of one file.
struct Listing {
  struct Line {
    double number = 0;
    double indent = 0;
    std::string code;
    double share = 0;  ///< The bar's length, from 0 to 1.
    double total = 0;  ///< That of a pale bar behind it.
    std::size_t colour = 0;
    std::string tip;
    std::string remark;  ///< Below the code.
    std::optional<Tone> tone;
    std::string finding;  ///< With a tone, which marks the line.
  };

  std::string title;
  std::vector<Line> lines;  ///< In order.
};

struct FlameGraph {
  struct Box {
    std::size_t depth = 0;
    double start = 0;  ///< Both are shares of the whole width.
    double width = 0;
    std::vector<std::string> labels;  ///< The first that fits is shown, or else the last is cut.
    std::string tip;                  ///< It may have several lines.
    std::size_t colour = 0;
    bool strong = false;
  };

  struct Key {
    std::string name;
    std::size_t colour = 0;
  };

  std::string title;
  std::string help;
  std::vector<Key> legend;
  std::vector<Box> boxes;
};

/// Neither has the title or the legend.
std::string as_table(const Listing& listing);
std::string as_svg(const FlameGraph& graph);

/// "81%", "2.5%" or "<0.1%".
std::string fine_percent(double share);

}  // namespace sprat::report
