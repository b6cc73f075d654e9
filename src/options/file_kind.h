// The kinds of file that sprat writes, and how one that is already there is recognised.
#pragma once

#include <cstdint>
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
void require_replaceable(const std::string& path, FileKind kind);

}  // namespace sprat::options
