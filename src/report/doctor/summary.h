// A diagnosis in words, before it is laid out for a terminal or a page.
#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "report/doctor/outcomes.h"
#include "report/doctor/translator.h"
#include "report/html/plot.h"

namespace sprat::report {

constexpr Text time_title{"Where the time went", "时间花在哪里"};
constexpr Text use_title{"What it used", "资源使用"};
constexpr Text equivalent_title{"sprat can train the same network:", "sprat 可以训练同一个网络："};

/// Every string in it is printable.
struct DoctorSummary {
  struct Item {
    std::string_view cause;
    Severity severity{};
    std::string title;
    std::string evidence;
    std::string place;  ///< "train.py:12", or empty.
    std::string code;
    std::string fix;
    std::string command;  ///< Ends the fix, and is not to be broken across lines.
    std::string saving;
  };

  explicit DoctorSummary(const DoctorReport& report);

  Translator tr;
  std::string command;
  std::string ending;
  std::string all_clear;  ///< Empty if there is a warning.
  std::vector<Item> items;
  std::vector<Outcome> outcomes;
  std::vector<doctor::TimeSpent> time;  ///< Without the parts that are too small to show.
  TextRows use;                         ///< Names and values.
  std::vector<std::string> notes;
  std::string equivalent;  ///< The `sprat train` command, if no finding gives it.
};

/// The curves that TensorBoard shows too.
std::vector<Plot> timeline_plots(const DoctorReport& report);

}  // namespace sprat::report
