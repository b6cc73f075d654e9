// Tells a stack that learns from one that loads, and from the rest.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "doctor/diagnose.h"

namespace sprat::doctor {

/// The outermost first.
using Frames = std::span<const Frame* const>;

std::vector<const Frame*> stack_of(const Profile& profile, std::size_t call);
/// What follows the innermost of the user's frames. All of it, if there is none.
Frames beneath_own(Frames stack);

/// Whether one of the parts occurs, and not as the end of a longer word.
bool has_word(std::string_view text, std::initializer_list<std::string_view> parts);
/// The same, for the name of a library's frame or a native call, with "(" after it.
bool has_call(Frames stack, std::initializer_list<std::string_view> parts);
bool is_loader(const Frame* frame);
/// Of a framework that runs the loop: its validation; and that, or a callback.
bool is_validation(const Frame* frame);
bool is_side_job(const Frame* frame);

class Phases {
 public:
  explicit Phases(const Recording& recording, bool on_gpu);

  Phase of(Frames stack) const;

  /// An empty one, for a line that is not listed.
  const SourceLine& line(const std::string& file, double number) const;
  const SourceLine& line(const Frame& frame) const { return line(frame.file, frame.line); }
  /// Whether learning goes on in the line, or in what it calls.
  bool trains(const SourceLine& line) const { return line.learns || drivers_.contains(&line); }
  /// The same, for any line of the block that it heads.
  bool heads_training(const SourceLine& line) const { return headers_.contains(&line); }

 private:
  bool is_forward(Frames stack) const;
  bool is_update(const SourceLine& own) const;
  bool waits_for_gpu(const SourceLine& own, Frames beneath) const;

  const Recording& recording_;
  bool on_gpu_;
  std::map<std::pair<std::string_view, double>, const SourceLine*> lines_;
  std::set<const SourceLine*> drivers_;  ///< Backward passes and updates were seen beneath them.
  std::set<const SourceLine*> headers_;
  std::set<const SourceLine*> updates_;  ///< Lines and blocks that update weights by hand.
};

}  // namespace sprat::doctor
