// A diagnosis in words, before it is laid out for a terminal or a page.
#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "report/doctor/words.h"

namespace sprat::doctor {

/// Every string in it is printable.
struct Account {
  struct Item {
    Severity severity{};
    std::string title;
    std::string evidence;
    std::string place;  ///< "train.py:12", or empty.
    std::string code;
    std::string fix;
    std::string command;  ///< Ends the fix, and is not to be broken across lines.
    std::string saving;
  };

  struct Row {
    std::string name;
    std::string value;
    double amount = 0;
  };

  /// What was measured on one loader, and what came of it.
  struct Trials {
    std::string title;
    TextRows table;  ///< The first row has the titles.
    std::string outcome;
  };

  Account(const Recording& recording, const Diagnosis& diagnosis, const Words& words);

  std::string command;
  std::string ending;
  std::string all_clear;  ///< Empty if there is a warning.
  std::vector<Item> items;
  std::vector<Trials> trials;
  std::string time_title;
  std::vector<Row> time;
  std::vector<Row> use;
  std::vector<std::string> notes;
  std::string equivalent;  ///< The `sprat train` command, if no finding gives it.
  std::string equivalent_title;
};

/// What a trial used, from the samples that fall within it.
struct TrialUse {
  double cores = 0;
  double memory = 0;
};

TrialUse use_of(const Trial& trial, const Recording& recording);

}  // namespace sprat::doctor
