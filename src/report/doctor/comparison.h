// A comparison of two runs in words, before it is laid out for a terminal or a page.
#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "report/doctor/translator.h"

namespace sprat::report {

constexpr Text findings_title{"Findings", "诊断发现"};

/// "went", "came" or "stayed". The English is also its name in JSON.
Text fate_of(const doctor::FindingPair& pair);

/// Every string in it is printable.
struct ComparisonSummary {
  struct Row {
    std::string title;
    std::string before;
    std::string after;
    std::string difference;  ///< "-12%" or "3.4x".
    std::string judgement;   ///< "better", "worse" or empty.
    doctor::Measure::Change change{};
  };

  struct Item {
    const doctor::FindingPair& pair;
    std::string fate;
    std::string title;  ///< With the severity, or both if it changed.
    std::string place;
    std::string code;
  };

  explicit ComparisonSummary(const ComparisonReport& report);

  Translator tr;
  std::string subject;
  std::string verdict;
  std::vector<Row> rows;  ///< The first has the titles.
  std::vector<Item> items;
  std::vector<std::string> notes;
};

}  // namespace sprat::report
