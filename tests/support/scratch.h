// Temporary files and expected errors.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <string_view>

#include "sprat/error.h"
#include "system/files.h"

namespace sprat::test {

/// A temporary folder that is removed with its contents.
class Scratch {
 public:
  Scratch() {
    do {
      folder_ = std::filesystem::temp_directory_path() /
                ("sprat-test-" + std::to_string(std::random_device()()));
    } while (!std::filesystem::create_directory(folder_));
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string path(std::string_view name = {}) const {
    return system::path_text(folder_ / system::as_path(name));
  }

  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view bytes) const {
    std::filesystem::create_directories((folder_ / system::as_path(name)).parent_path());
    std::ofstream(folder_ / system::as_path(name), std::ios::binary) << bytes;
    return path(name);
  }

 private:
  std::filesystem::path folder_;
};

inline std::string read_file(const std::string& path) {
  std::ifstream file(system::as_path(path), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// The message and hint of the Error that `action` must throw.
template <typename Action>
std::string error_from(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return std::string(error.what()) + "\n" + error.hint();
  }
  ADD_FAILURE() << "expected a sprat::Error";
  return {};
}

}  // namespace sprat::test
