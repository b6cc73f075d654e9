// A diagnosis in words, before it is laid out for a terminal or a page.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "report/doctor/outcomes.h"
#include "report/doctor/translator.h"
#include "report/html/plot.h"

namespace sprat::report {

constexpr Text time_title{"Where the time went", "时间花在哪里"};
constexpr Text loop_title{"Within the loop", "训练循环之内"};
constexpr Text use_title{"What it used", "资源使用"};
constexpr Text equivalent_title{"sprat can train the same network:", "sprat 可以训练同一个网络："};

/// "finished in 11 s"
std::string ending_of(const Recording& recording, const Translator& tr);

/// Empty where no learning was seen, since nothing can then be told from it.
std::string name_of(doctor::Phase phase, const doctor::Diagnosis& diagnosis, const Translator& tr);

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

  struct Part {
    std::string title;
    double seconds = 0;
    double share = 0;
    std::optional<doctor::Phase> phase;
    bool is_detail = false;  ///< It is counted in the part before it.
  };

  struct Line {
    double share = 0;
    std::string place;
    std::string code;
    std::string phase;  ///< Either may be empty.
    std::string call;
  };

  explicit DoctorSummary(const DoctorReport& report);

  Translator tr;
  std::string command;
  std::string ending;
  std::string all_clear;  ///< Empty if there is a warning.
  std::string checked;    ///< Goes with it.
  std::vector<Item> items;
  std::vector<Outcome> outcomes;
  std::vector<Part> time;  ///< Of the run, without the parts that are too small to show.
  std::vector<Part> loop;  ///< If it has any, `time` has the loop in one piece.
  std::string hot_title;
  std::vector<Line> hot_lines;  ///< The first few.
  TextRows use;                 ///< Names and values.
  std::vector<std::string> notes;
  std::string equivalent;  ///< The `sprat train` command, if no finding gives it.
};

/// The curves that TensorBoard shows too.
std::vector<Plot> timeline_plots(const DoctorReport& report);

}  // namespace sprat::report
