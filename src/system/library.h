// Shared libraries that are loaded at run time, so that sprat also starts where they are missing.
#pragma once

#include <string>
#include <vector>

namespace sprat::system {

/// Once loaded, a library stays: drivers run threads and exit handlers of their own.
class Library {
 public:
  /// Tries each of `names` in turn: in the folders of SPRAT_LIBRARY_PATH, then where the system
  /// looks, then in `library_folders()`. A name may be one for another system.
  explicit Library(const std::vector<std::string>& names);

  explicit operator bool() const { return handle_ != nullptr; }
  /// Empty if the library is simply not there; otherwise why it could not be loaded.
  const std::string& fault() const { return fault_; }

  /// Sets `function`, to null if the library lacks it. Returns whether it is there.
  template <typename Function>
  bool find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(address(name));
    return function != nullptr;
  }

  /// The folder of the file that was loaded, if that is known.
  const std::string& folder() const { return folder_; }

 private:
  void open(const std::string& path);
  void* address(const char* name) const;

  void* handle_ = nullptr;
  std::string folder_;
  std::string fault_;
};

/// One more place to look, such as the folder of a Python wheel.
void add_library_folder(const std::string& folder);

/// Those of NVIDIA's wheels beside this program, then the toolkit's.
std::vector<std::string> usual_library_folders();

/// Those that were added, then the usual ones.
std::vector<std::string> library_folders();

}  // namespace sprat::system
