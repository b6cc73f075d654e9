#include "doctor/rules/rule.h"

namespace sprat::doctor::frequent_plotting {

constexpr Text title{"The script draws too often", "绘图太频繁"};
constexpr Text plot_less{
    "Keep the numbers in a list, and draw once after training or every few seconds.",
    "把数值存进列表，训练结束后画一次，或者每隔几秒画一次。"};

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  const bool draws = suspect.calls(
      {"matplotlib", "seaborn", "plotly", "bokeh", "livelossplot", "visdom", "imshow"});
  if (!is_repeated(suspect, run) || !draws) return {};
  return waste(plot_less, suspect, run);
}

// Before logging and saving, whose names its calls have too.
const Rule rule{.title = title, .cure_line = cure, .tie_break = 900};

}  // namespace sprat::doctor::frequent_plotting
