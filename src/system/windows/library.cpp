#include <fmt/core.h>

#include "system/environment.h"
#include "system/files.h"
#include "system/library.h"
#include "system/windows/win32.h"

namespace sprat::system {

void Library::open(const std::string& path) {
  if (!path.ends_with(".dll")) return;
  const bool bare = path.find_first_of("/\\") == std::string::npos;
  const std::wstring name = bare ? win32::wide(path) : win32::long_path(path);
  // Neither search takes in the current folder, where a table's author may have left a DLL.
  const DWORD search =
      LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | (bare ? 0 : LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR);
  DWORD mode = 0;
  ::SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);  // Or a damaged file opens a dialog.
  HMODULE module = ::LoadLibraryExW(name.c_str(), nullptr, search);
  const DWORD error = ::GetLastError();
  ::SetThreadErrorMode(mode, nullptr);

  handle_ = module;
  if (module != nullptr) {
    folder_ = path_text(std::filesystem::path(win32::module_path(module)).parent_path());
    fault_.clear();
  } else if (error != ERROR_MOD_NOT_FOUND) {
    fault_ = fmt::format("{}: {}", path, win32::describe(error));
  } else if (!bare && win32::is_file(name)) {
    // Not translated, like the loader's own words: it outlives the call.
    fault_ = fmt::format("{}: a library that it needs is missing", path);
  }
}

void* Library::address(const char* name) const {
  if (handle_ == nullptr) return nullptr;
  return reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(handle_), name));
}

std::vector<std::string> usual_library_folders() {
  namespace fs = std::filesystem;
  std::vector<std::string> folders;
  const auto add_kit = [&](const fs::path& kit) {
    for (const fs::path& folder : {kit / "bin", kit / "bin" / "x64", kit / "bin" / "x86_64"}) {
      folders.push_back(path_text(folder));
    }
  };
  const fs::path prefix = fs::path(win32::module_path()).parent_path().parent_path();
  std::error_code ignored;
  for (const auto& wheel : fs::directory_iterator(prefix / "Lib/site-packages/nvidia", ignored)) {
    add_kit(wheel.path());
  }
  for (const std::string& toolkit : folders_in("CUDA_PATH")) add_kit(as_path(toolkit));
  // Older drivers keep NVML here rather than with the system's libraries.
  if (const auto programs = variable("ProgramW6432")) {
    folders.push_back(*programs + R"(\NVIDIA Corporation\NVSMI)");
  }
  for (const std::string& folder : folders_in("PATH")) {
    if (as_path(folder).is_absolute()) folders.push_back(folder);
  }
  return folders;
}

}  // namespace sprat::system
