#include "report/doctor/shell.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace sprat::report {
namespace {

/// Whether it has nothing but letters, digits and `punctuation`.
bool is_plain(const std::string& word, std::string_view punctuation) {
  return !word.empty() && std::ranges::all_of(word, [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           punctuation.find(c) != std::string_view::npos;
  });
}

std::string posix_word(const std::string& word, bool first) {
  if (is_plain(word, first ? "_-./,:+@" : "_-./,:+@=") && word[0] != '=') return word;
  const bool escaped = printable(word) != word;
  std::string quoted = escaped ? "$'" : "'";
  for (const char c : word) {
    const auto byte = static_cast<unsigned char>(c);
    if (!escaped) {
      quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    } else if (byte < 0x20 || byte >= 0x7f || c == '\'' || c == '\\') {
      quoted += c == '\n' ? "\\n" : fmt::format("\\{:03o}", byte);
    } else {
      quoted += c;
    }
  }
  return quoted + "'";
}

/// PowerShell takes U+2018 to U+201E for quotation marks too.
bool starts_with_curly_quote(std::string_view text) {
  return text.size() >= 3 && text.starts_with("\xe2\x80") &&
         static_cast<unsigned char>(text[2]) >= 0x98 && static_cast<unsigned char>(text[2]) <= 0x9e;
}

/// Whether cmd and PowerShell both take it literally between double quotes.
bool suits_both_shells(const std::string& word) {
  for (std::size_t at = 0; at < word.size(); ++at) {
    if (starts_with_curly_quote(std::string_view(word).substr(at))) return false;
  }
  return word.find_first_of("\"%!$`") == std::string::npos && printable(word) == word &&
         !word.ends_with('\\');
}

bool is_plain_on_windows(const std::string& word) {
  // PowerShell splits -a.b in two.
  return is_plain(word, word.starts_with('-') ? "_-" : "_-./\\:");
}

std::string powershell_word(const std::string& word) {
  if (is_plain_on_windows(word)) return word;
  std::string quoted = "\"";
  for (std::size_t at = 0; at < word.size(); ++at) {
    const auto byte = static_cast<unsigned char>(word[at]);
    if (byte < 0x20 || byte == 0x7f) {
      quoted += fmt::format("$([char]{})", static_cast<int>(byte));
      continue;
    }
    if (byte == '"' || byte == '$' || byte == '`' ||
        starts_with_curly_quote(std::string_view(word).substr(at)))
      quoted += '`';
    quoted += word[at];
  }
  return printable(quoted) + '"';
}

}  // namespace

Shell local_shell() {
  return std::filesystem::path::preferred_separator == '/' ? Shell::posix : Shell::windows;
}

std::string shell_command(std::span<const std::string> words, Shell shell) {
  const bool for_both = std::ranges::all_of(words, [](const std::string& word) {
    return is_plain_on_windows(word) || suits_both_shells(word);
  });
  std::vector<std::string> spelled;
  if (shell == Shell::windows && !for_both) spelled.emplace_back("&");
  for (const std::string& word : words) {
    spelled.push_back(shell == Shell::posix ? posix_word(word, spelled.empty())
                                            : powershell_word(word));
  }
  return fmt::format("{}", fmt::join(spelled, " "));
}

}  // namespace sprat::report
