#pragma once

#include <string>
#include <string_view>

#include "system/files.h"

namespace sprat::table {

/// An `OutputFile` that is compressed if its name ends in .gz or .zst.
class PackedFile {
 public:
  explicit PackedFile(const std::string& path);

  void write(std::string_view bytes);
  void commit();

 private:
  system::OutputFile file_;
  /// Compresses a piece into a member or frame of its own. Readers take a series of them as one.
  std::string (*pack_)(std::string_view) = nullptr;
  std::string pending_;
};

}  // namespace sprat::table
