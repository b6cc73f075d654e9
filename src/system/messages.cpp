#include "system/messages.h"

#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace sprat::system {
namespace {

std::optional<Message> take_message(std::string& received) {
  for (std::size_t end = 0; (end = received.find('\n')) != std::string::npos;) {
    std::istringstream line(received.substr(0, end));
    std::string sender;
    Message message;
    std::size_t size = 0;
    if (line >> sender >> message.verb >> message.subject >> size && sender == "sprat") {
      if (received.size() - end - 1 < size) return std::nullopt;
      message.body = received.substr(end + 1, size);
      received.erase(0, end + 1 + size);
      return message;
    }
    received.erase(0, end + 1);  // What a wrapper or a start-up file printed.
  }
  return std::nullopt;
}

}  // namespace

std::optional<Message> receive_message(Coprocess& process, std::string& received, double seconds) {
  if (std::optional<Message> message = take_message(received)) return message;
  const bool running = process.read(received, seconds);
  std::optional<Message> message = take_message(received);
  if (message || running) return message;
  const std::string_view errors = trim(process.error_output());
  return Message{"gone", 0,
                 errors.empty() ? tr("it ended without a word.")
                                : std::string(trim(errors.substr(errors.rfind('\n') + 1)))};
}

}  // namespace sprat::system
