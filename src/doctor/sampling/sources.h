// Which code is the user's own, and what it says.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "doctor/profile.h"
#include "doctor/sampling/announcement.h"
#include "doctor/sampling/line_table.h"

namespace sprat::doctor {

/// A file is read when it is first asked for, so an edit during a long run changes nothing.
class Sources {
 public:
  void take(const Announcement& said);

  /// `outermost` is the path of the stack's first frame, which may be "<string>" or "<stdin>".
  bool is_own(const std::string& path, const std::string& outermost) const;
  /// What a library's file is imported as.
  std::string module_of(const std::string& path) const;
  /// One of the user's files as it is shown: from the first script's folder, or a cell's label.
  std::string name_of(const std::string& path) const;

  /// The function that the expression there calls, as it is written. Empty if it is no call.
  std::string callee_at(const std::string& path, const Position& position);
  /// With its text, indentation and header.
  SourceLine line_at(const std::string& path, double number);

 private:
  const std::vector<std::string>& lines_of(const std::string& path);

  std::string folder_;
  std::vector<std::string> libraries_;
  std::map<std::string, std::string> labels_;
  std::map<std::string, std::vector<std::string>> texts_;
};

/// A line of code to be shown or saved, with "…" for each string that is long, and for every one if
/// the line speaks of a password, a key or an address.
std::string without_secrets(std::string_view code);

/// "gc.collect" for `gc.collect()`, and ".sum" for `(a > b).sum()`. The arguments need not end.
std::string callee_of(std::string_view expression);

}  // namespace sprat::doctor
