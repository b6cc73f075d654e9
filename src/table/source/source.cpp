#include "table/source/source.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <utility>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"
#include "system/files.h"
#include "table/source/charset.h"
#include "table/source/compression.h"
#include "table/values.h"

namespace sprat::table {

namespace {

/// A regular file's size, and when it was last written.
std::optional<std::pair<std::uintmax_t, std::filesystem::file_time_type>> stamp_of(
    const std::string& path) {
  if (path.empty() || path == "-" || !system::is_regular_file(path)) return std::nullopt;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(system::as_path(path), error);
  if (error) return std::nullopt;
  return std::pair(size, std::filesystem::last_write_time(system::as_path(path), error));
}

}  // namespace

Source::Source(std::string name, const std::string& path, std::optional<std::string_view> contents,
               ThreadPool& pool, Budget budget)
    : name_(std::move(name)),
      pool_(pool),
      budget_(std::move(budget)),
      path_(contents ? "" : path),
      stamp_(stamp_of(path_)),
      bytes_(contents ? Bytes(*contents) : Bytes(path, budget_)),
      compression_(detect_compression(bytes_.view())) {
  if (compression_ != "none") bytes_ = decompress(name_, bytes_, budget_);
}

std::vector<Warning> Source::warnings() const {
  std::vector<Warning> warnings = warnings_;
  if (const auto now = stamp_of(path_); stamp_ && now && now != stamp_) {
    warnings.push_back(
        {"source_changed",
         tr("{}: it changed while it was being read, so the rows may be partly old and "
            "partly new. Run again once it is complete.",
            name_)});
  }
  return warnings;
}

void Source::for_each_part(std::span<const std::string_view> parts,
                           FunctionRef<void(std::size_t)> work,
                           FunctionRef<void(Range)> after) const {
  if (parts.empty()) return;
  // A part's text, and the cells and levels that it may yield.
  const double each = 8 * static_cast<double>(parts[0].size()) + 1;
  const auto wanted = static_cast<double>(std::min(parts.size(), 32 * pool_.size()));
  const std::size_t size =
      parts.size() == 1
          ? 1
          : std::max<std::size_t>(
                static_cast<std::size_t>(budget_.cap(wanted * each, part::chunks) / each), 1);
  for (std::size_t first = 0; first < parts.size(); first += size) {
    budget_.poll();
    const Range wave = {first, std::min(first + size, parts.size())};
    pool_.for_each(wave.size(), [&](std::size_t index) {
      work(first + index);
      bytes_.release(parts[first + index]);
    });
    after(wave);
    bytes_.passed({parts[first].data(), parts[wave.end - 1].data() + parts[wave.end - 1].size()});
  }
}

bool Source::is_utf8() const {
  const std::string_view text = bytes_.view();
  const auto boundary = [&](std::size_t index) {
    std::size_t at = std::min(index * piece_size, text.size());
    const std::size_t limit = index == 0 ? 0 : std::min(at + 3, text.size());
    while (at < limit && (text[at] & 0xc0) == 0x80) ++at;  // Past continuation bytes.
    return at;
  };
  std::vector<std::string_view> parts(divide_up(text.size(), piece_size));
  for (std::size_t index = 0; index < parts.size(); ++index)
    parts[index] = text.substr(index * piece_size, piece_size);
  std::atomic<bool> valid = true;
  for_each_part(
      parts,
      [&](std::size_t index) {
        if (!valid) return;
        const std::size_t begin = boundary(index);
        if (find_invalid_utf8(text.substr(begin, boundary(index + 1) - begin)) !=
            std::string_view::npos)
          valid = false;
      },
      [](Range) {});
  return valid;
}

std::string_view Source::decode(const ReadOptions& options,
                                std::span<const std::string_view> known) {
  constexpr std::size_t few_rows = 4096;  // So few bytes may be valid UTF-8 by chance.
  const std::optional<std::string>& requested = options.encoding;
  const std::optional<std::string> evident = evident_encoding(bytes_.view());
  if (!requested && !evident && looks_binary(bytes_.view())) {
    fail(tr("{}: this is binary data, not a table of delimited text.", name_),
         tr("Export the table as CSV. If it is text after all, give its --encoding."));
  }
  encoding_ = requested ? canonical_encoding(*requested) : evident.value_or("utf-8");
  if (encoding_ == "utf-16") encoding_ = evident == "utf-16be" ? "utf-16be" : "utf-16le";

  if (encoding_ == "utf-8" && !is_utf8()) {
    if (requested || evident) fail_as_utf8(name_, bytes_);
    EncodingGuess guess = guess_encoding(bytes_, {options.rules});
    if (const auto shown = encoding_with_words(bytes_, guess.name, known)) guess = {*shown, true};
    encoding_ = guess.name;
    if (encoding_ == "utf-8") fail_as_utf8(name_, bytes_);
    if (!guess.confident) {
      warnings_.push_back(
          {"encoding_guessed", tr("{}: it is not UTF-8, and was read as {}. If names or "
                                  "labels look wrong, give --encoding.",
                                  name_, encoding_)});
    }
  } else if (!requested && !evident && bytes_.view().size() <= few_rows) {
    encoding_ = encoding_with_words(bytes_, encoding_, known).value_or(encoding_);
  }
  if (encoding_ != "utf-8") bytes_ = to_utf8(name_, bytes_, encoding_, budget_);

  std::string_view text = bytes_.view();
  while (take_prefix(text, utf8_bom)) continue;
  take_suffix(text, "\x1a");  // The end-of-file mark that `copy` appends on Windows.
  if (text.empty()) fail(tr("{}: the file is empty.", name_));
  return text;
}

}  // namespace sprat::table
