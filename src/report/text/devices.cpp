#include "report/text.h"

#include <fmt/format.h>

#include "base/text.h"

namespace sprat::report {

std::string as_text(const std::vector<Device>& devices) {
  std::string text;
  for (const Device& device : devices) {
    std::vector<std::string> facts = {device.capability, device.driver};
    if (device.memory > 0) {
      const std::string size = byte_size(static_cast<double>(device.memory));
      facts.insert(facts.begin(), device.id == "cpu" ? size + " free" : size);
    }
    std::erase(facts, "");
    std::vector<std::string> lines = {device.name, fmt::format("{}", fmt::join(facts, ", "))};
    if (!device.usable) {
      lines.push_back("cannot be used: " + device.reason);
    } else if (!device.gpu && device.id != "cpu") {
      lines.emplace_back("not a GPU, so it is used only if --device names it");
    }
    std::erase(lines, "");
    text += fmt::format("{:<10}{}\n", device.id, fmt::join(lines, "\n          "));
  }
  return text;
}

}  // namespace sprat::report
