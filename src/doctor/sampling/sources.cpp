#include "doctor/sampling/sources.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "doctor/run.h"
#include "system/files.h"

namespace sprat::doctor {
namespace {

constexpr std::size_t most_sources = 256;
constexpr std::size_t longest_source = std::size_t{1} << 20;
constexpr std::size_t longest_code = 200;

/// Empty lines count, and a line may end as on any system.
std::vector<std::string> source_lines(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
  }
  return lines;
}

double indent_of(std::string_view line) {
  const std::string_view blank = line.substr(0, line.find_first_not_of(" \t"));
  return static_cast<double>(std::ssize(blank) + 3 * std::ranges::count(blank, '\t'));
}

/// Where the name of an installed module begins, or 0.
std::size_t past_packages(const std::string& path) {
  for (const std::string_view folder : {"site-packages", "dist-packages"}) {
    if (const std::size_t at = path.rfind(folder); at != std::string::npos) {
      return std::min(at + folder.size() + 1, path.size());
    }
  }
  return 0;
}

}  // namespace

std::string without_secrets(std::string_view code) {
  constexpr std::size_t longest_shown = 32;
  std::string lower(code);
  for (char& each : lower) each = static_cast<char>(std::tolower(static_cast<unsigned char>(each)));
  const bool is_private = mentions(
      lower, {"passw", "pwd", "secret", "token", "key", "auth", "login", "connect", "://"});
  std::string shown;
  while (!code.empty()) {
    const std::size_t open = code.find_first_of("\"'#");
    shown += code.substr(0, open);
    if (open == std::string_view::npos) break;
    const char mark = code[open];
    if (mark == '#') return shown + std::string(is_private ? "# …" : code.substr(open));
    std::size_t close = open + 1;
    while (close < code.size() && code[close] != mark) close += code[close] == '\\' ? 2 : 1;
    const std::string_view literal = code.substr(open, close + 1 - open);
    const bool is_hidden = literal.size() > (is_private ? 2 : longest_shown + 2);
    shown += is_hidden ? mark + std::string("…") + mark : std::string(literal);
    code.remove_prefix(open + literal.size());
  }
  return shown;
}

std::string callee_of(std::string_view expression) {
  std::string name;
  std::string callee;
  int depth = 0;
  for (const char each : expression) {
    if (each == '(' || each == '[') {
      if (depth++ == 0) callee = each == '(' ? name : "";
      name.clear();
    } else if (each == ')' || each == ']') {
      --depth;
    } else if (depth == 0) {
      const auto byte = static_cast<unsigned char>(each);
      if (std::isalnum(byte) == 0 && each != '_' && each != '.' && byte < 128) return {};
      name += each;
    }
  }
  return name.empty() ? callee : "";
}

void Sources::take(const Announcement& said) {
  if (folder_.empty()) folder_ = said.folder;
  for (const std::string& folder : said.libraries) {
    if (libraries_.size() < most_sources && std::ranges::count(libraries_, folder) == 0) {
      libraries_.push_back(folder);
    }
  }
  for (const Cell& cell : said.cells) {
    labels_[cell.path] = cell.label;
    texts_[cell.path] = source_lines(cell.text);
  }
}

bool Sources::is_own(const std::string& path, const std::string& outermost) const {
  if (labels_.contains(path)) return true;
  if (path.starts_with('<')) return path == outermost && !path.starts_with("<frozen");
  const auto holds = [&](const std::string& folder) { return path.starts_with(folder); };
  // torch.compile and TensorFlow write code to temporary files.
  const bool is_generated = path.find("torchinductor_") != std::string::npos ||
                            path.find("__autograph_generated") != std::string::npos;
  return past_packages(path) == 0 && !is_generated && std::ranges::none_of(libraries_, holds);
}

std::string Sources::module_of(const std::string& path) const {
  if (path.starts_with("<frozen ")) return path.substr(8, path.size() - 9);
  std::size_t start = past_packages(path);
  for (const std::string& folder : libraries_) {
    if (start > 0 || !path.starts_with(folder) || folder.size() < 2) continue;
    // A package's folder gives its name, and the standard library's does not.
    const std::size_t last = folder.find_last_of("/\\", folder.size() - 2) + 1;
    const std::string name = folder.substr(last, folder.size() - 1 - last);
    start = name == "torch" || name == "sprat" || name == "_sprat_probe" ? last : folder.size();
  }
  std::string name = path.substr(start > 0 ? start : path.find_last_of("/\\") + 1);
  std::ranges::replace_if(
      name, [](char each) { return each == '/' || each == '\\'; }, '.');
  for (const std::string_view ending : {".py", ".__init__"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  return name.empty() ? "?" : name;
}

std::string Sources::name_of(const std::string& path) const {
  if (labels_.contains(path)) return labels_.at(path);
  const bool is_within = !folder_.empty() && path.starts_with(folder_) &&
                         path.find_first_of("/\\", folder_.size()) == folder_.size();
  return is_within ? path.substr(folder_.size() + 1) : path;
}

const std::vector<std::string>& Sources::lines_of(const std::string& path) {
  static const std::vector<std::string> none;
  if (const auto known = texts_.find(path); known != texts_.end()) return known->second;
  if (texts_.size() >= most_sources + labels_.size()) return none;
  std::vector<std::string>& lines = texts_[path];
  try {
    const std::string whole = system::path_text(system::as_path(folder_) / system::as_path(path));
    if (!system::is_regular_file(whole)) return lines;
    lines =
        source_lines(system::InputFile(whole, longest_source).bytes().substr(0, longest_source));
  } catch (const std::exception&) {
    return lines;  // Its lines are still known by their numbers.
  }
  return lines;
}

std::string Sources::callee_at(const std::string& path, const Position& position) {
  const std::vector<std::string>& lines = lines_of(path);
  if (position.line < 1 || position.line > std::ssize(lines)) return {};
  const std::string_view text = lines[static_cast<std::size_t>(position.line - 1)];
  if (position.column >= std::min(text.size(), position.end_column)) return {};
  return callee_of(text.substr(position.column, position.end_column - position.column));
}

SourceLine Sources::line_at(const std::string& path, double number) {
  SourceLine line{.file = name_of(path), .line = number};
  const std::vector<std::string>& lines = lines_of(path);
  if (number < 1 || number > static_cast<double>(lines.size())) return line;
  auto index = static_cast<std::size_t>(number) - 1;
  line.indent = indent_of(lines[index]);
  const std::string whole = without_secrets(trim(lines[index]));
  for (std::string_view rest = whole; !rest.empty();) {
    const std::size_t size = std::max<std::size_t>(utf8_sequence_length(rest), 1);
    if (line.code.size() + size > longest_code) break;
    line.code += rest.substr(0, size);
    rest.remove_prefix(size);
  }
  while (index-- > 0 && line.indent > 0 && line.header == 0) {
    const std::string_view above = trim(lines[index]);
    const bool opens = !above.empty() && above.find_first_of("#)]}") != 0;
    if (opens && indent_of(lines[index]) < line.indent)
      line.header = static_cast<double>(index + 1);
  }
  return line;
}

}  // namespace sprat::doctor
