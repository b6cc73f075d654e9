// What a coprocess says: a line "sprat VERB SUBJECT SIZE", and then a body of that size.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "system/child.h"

namespace sprat::system {

struct Message {
  std::string verb;
  std::uint64_t subject = 0;  ///< Which of several things it is about.
  std::string body;
};

/// Waits up to `seconds`. `received` keeps what has been read and not yet taken. When the process
/// has ended, the verb is "gone" and the body says why, in the process's own raw words.
std::optional<Message> receive_message(Coprocess& process, std::string& received, double seconds);

}  // namespace sprat::system
