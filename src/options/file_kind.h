// The kinds of file that sprat writes, and how one that is already there is recognised.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace sprat::options {

enum class FileKind : std::uint8_t {
  model,
  predictions,
  onnx,
  checkpoint,
  step_log,
  page,
  recording
};

/// Fails if writing `path` would replace anything but an empty file, or one of this kind that sprat
/// wrote. It judges by the first bytes, so a damaged or newer file may still be replaced.
/// New predictions will have the input's columns `carried`.
void require_replaceable(const std::string& path, FileKind kind,
                         std::span<const std::string> carried = {});

/// Whether a file is as `remember_predictions` last saw it, or else is a table with the columns of
/// predictions, after none but some of `carried`. Any other column could be a person's work.
bool holds_predictions(const std::string& path, std::span<const std::string> carried);
void remember_predictions(const std::string& path);

}  // namespace sprat::options
