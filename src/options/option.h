// What the table says of an option. Flags, help, completion, Python's keywords, validation,
// checkpoints and a trial's command line all follow from it. The rows are in table.cpp.
#pragma once

#include "base/language.h"
#include "options/field.h"
#include "options/file_kind.h"

namespace sprat::options {

/// Those that take an option, as a set of bits. The last three exist only in Python.
using Commands = unsigned;
inline constexpr Commands train = 1, tune = 2, predict = 4, evaluate = 8, inspect = 16,
                          export_model = 32, devices = 64, bench = 128, doctor = 256,
                          completion = 512, read_csv = 1024, classifier = 2048, regressor = 4096;

/// What is done to the file that a value names.
enum class Access { none, reads, writes };

struct Type {
  std::string_view name;         ///< Picks the conversion in sprat/_options.py.
  std::string_view placeholder;  ///< In the help, a word for each value. Empty for a switch.
  std::string_view annotation;   ///< In Python.
  Setting (*parse)(const Value&);
  Access access = Access::none;
  FileKind writes{};
};

/// Of a number, or of each in a list.
struct Bounds {
  double least = 0;
  double most = 1e30;
  bool open_below = false;
  bool open_above = false;
};

enum class OnResume {
  may_differ,
  /// It is recorded, to explain a mismatch. What must match is its effect on the table or the plan.
  same_effect,
  same_value,
};

struct Help {
  std::string_view text;   ///< If empty, the choices.
  std::string_view usual;  ///< The default, in words. A switch has none.
  std::string_view plain;  ///< The default with --plain, if that is another.
};

struct Option {
  /// Fails if the option, which is given, does not go with the others.
  using Check = void (*)(const Arguments&);

  std::string_view name;  ///< The keyword.
  Type type;
  Field<Arguments> field;
  Commands commands = 0;
  Help help;
  std::string_view heading;
  bool in_python = true;
  std::string flag;         ///< "--lr", or for an argument "DATA".
  std::string_view letter;  ///< "-o"

  std::optional<Bounds> bounds;
  Check check = nullptr;
  OnResume on_resume = OnResume::may_differ;
  Field<Recipe> recipe;                          ///< Empty unless each trial of a search has it.
  bool (*in_recipe)(const Recipe&) = nullptr;    ///< If only some do.
  std::vector<std::pair<Commands, Help>> helps;  ///< For commands in which it means something else.
  std::string_view negation;                     ///< The help of a switch's --no- form.
  std::string_view suggestions;                  ///< For completion, between spaces.
  std::string_view not_for_tune;                 ///< The hint, if a search is given it.

  bool is_switch() const { return type.placeholder.empty(); }
  std::string negated_flag() const { return "--no-" + flag.substr(2); }

  /// Fails with a usage error that names the flag.
  Setting parse(const std::string& text) const;
  Setting initial() const;
  bool is_given(const Arguments& arguments) const { return field.get(arguments) != initial(); }
};

const std::vector<Option>& table();

inline constexpr std::size_t most_trials = 100000;

/// Commands accept all the options under this heading, and ignore those that they do not take.
inline constexpr std::string_view running_heading = tr_later("Running");

}  // namespace sprat::options
