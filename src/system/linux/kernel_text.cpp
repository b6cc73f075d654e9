#include "system/linux/kernel_text.h"

#include <array>
#include <cstdio>
#include <memory>

#include "base/text.h"

namespace sprat::system {

std::string read_small_file(const std::string& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "re"), close);
  std::string text;
  if (!file) return text;
  std::setvbuf(file.get(), nullptr, _IONBF, 0);
  std::array<char, 8192> block;
  for (std::size_t count = block.size(); count == block.size();) {
    count = std::fread(block.data(), 1, block.size(), file.get());
    text.append(block.data(), count);
  }
  return text;
}

std::optional<double> keyed_number(const std::string& text, const std::string& key) {
  const std::size_t at = ("\n" + text).find("\n" + key + " ");
  if (at == std::string::npos) return {};
  return leading_number(std::string_view(text).substr(at + key.size()));
}

}  // namespace sprat::system
