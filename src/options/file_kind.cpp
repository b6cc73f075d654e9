#include "options/file_kind.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "system/files.h"
#include "system/machine.h"

namespace sprat::options {
namespace {

/// Whether the first bytes of a file hold `text`.
bool opens_with(std::string_view bytes, std::string_view text) {
  return bytes.substr(0, 1024).find(text) != std::string_view::npos;
}

/// A safetensors file, whose header starts with the metadata.
bool is_model(std::string_view bytes) {
  return bytes.find('{', 8) == 8 && opens_with(bytes, R"("format":"sprat")");
}

/// The field `ir_version`, and then `producer_name`.
bool is_onnx(std::string_view bytes) {
  return bytes.size() > 2 && bytes[0] == '\x08' && bytes.substr(2).starts_with("\x12\x05sprat");
}

bool is_checkpoint(std::string_view bytes) { return bytes.starts_with("sprat checkpoint"); }

/// Lines of "epoch step loss", each a step after the last.
bool is_step_log(std::string_view bytes) {
  std::vector<std::string_view> lines = split(bytes.substr(0, 1024), '\n');
  lines.resize(std::min<std::size_t>(lines.size(), 8));
  std::vector<std::array<double, 2>> steps;
  for (const std::string_view line : lines) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() != 3) return false;
    const auto epoch = leading_number(words[0]);
    const auto step = leading_number(words[1]);
    if (!epoch || !step || line != fmt::format("{:.0f} {:.0f} {}", *epoch, *step, words[2]))
      return false;
    steps.push_back({*epoch, *step});
  }
  const auto skips = [](const auto& last, const auto& next) {
    return next != std::array{last[0], last[1] + 1} && next != std::array{last[0] + 1, 0.0};
  };
  return !steps.empty() && std::ranges::adjacent_find(steps, skips) == steps.end();
}

bool is_page(std::string_view bytes) {
  return bytes.starts_with("<!DOCTYPE html>\n") &&
         opens_with(bytes, R"(content="default-src 'none'; style-src 'unsafe-inline'">)");
}

bool is_recording(std::string_view bytes) {
  return bytes.starts_with(R"({"format_version":)") &&
         (opens_with(bytes, R"(,"findings":[)") || opens_with(bytes, R"(,"recording":{)"));
}

struct Signature {
  FileKind kind;
  std::string_view name;
  bool (*matches)(std::string_view bytes);  ///< Null for predictions, which have many formats.
};

constexpr Signature signatures[] = {
    {FileKind::model, tr_later("a sprat model"), is_model},
    {FileKind::predictions, tr_later("sprat's predictions"), nullptr},
    {FileKind::onnx, tr_later("an exported sprat model"), is_onnx},
    {FileKind::checkpoint, tr_later("a sprat checkpoint"), is_checkpoint},
    {FileKind::step_log, tr_later("a log of steps"), is_step_log},
    {FileKind::page, tr_later("a sprat report"), is_page},
    {FileKind::recording, tr_later("a run of the doctor"), is_recording}};

}  // namespace

void require_replaceable(const std::string& path, FileKind kind,
                         std::span<const std::string> carried) {
  if (system::is_stream(path) || !system::is_regular_file(path)) return;
  const system::InputFile file(path, system::available_memory() / 4);
  const Signature& wanted = *std::ranges::find(signatures, kind, &Signature::kind);
  const auto matches = [&](const Signature& signature) {
    return signature.matches != nullptr ? signature.matches(file.bytes())
                                        : holds_predictions(path, carried);
  };
  if (file.bytes().empty() || matches(wanted)) return;
  std::string_view found = tr_later("something else");
  for (const Signature& other : signatures) {
    if (other.kind != kind && matches(other)) found = other.name;
  }
  fail_usage(tr("{}: {} would replace this file, which holds {}.", printable(path),
                translated(wanted.name), translated(found)),
             tr("Choose another path, or delete the file first."));
}

}  // namespace sprat::options
