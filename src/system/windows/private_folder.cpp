#include "system/windows/win32.h"

// It needs windows.h before it.
#include <sddl.h>

#include <fmt/core.h>

#include <memory>
#include <random>

#include "base/error.h"
#include "base/text.h"
#include "system/files.h"

namespace sprat::system {

PrivateFolder::PrivateFolder() {
  const std::wstring parent =
      win32::fetch_text([](wchar_t* text, DWORD size) { return ::GetTempPathW(size, text); });
  const auto fail_making = [&](const std::string& cause) {
    fail(tr("{}: cannot make a temporary folder: {}.", printable(win32::utf8(parent)), cause));
  };
  if (parent.find(L';') != std::wstring::npos) fail_making(tr("its name has a semicolon"));

  // For its owner, the system and administrators, with nothing inherited from above.
  SECURITY_ATTRIBUTES security{.nLength = sizeof security};
  if (!::ConvertStringSecurityDescriptorToSecurityDescriptorW(
          L"D:P(A;OICI;FA;;;OW)(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)", SDDL_REVISION_1,
          &security.lpSecurityDescriptor, nullptr)) {
    fail_making(win32::describe(::GetLastError()));
  }
  const std::unique_ptr<void, decltype(&::LocalFree)> owned(security.lpSecurityDescriptor,
                                                            ::LocalFree);
  while (true) {
    path_ = parent + win32::wide(fmt::format("sprat-{:08x}", std::random_device()()));
    if (::CreateDirectoryW(path_.c_str(), &security)) return;
    if (::GetLastError() != ERROR_ALREADY_EXISTS) fail_making(win32::describe(::GetLastError()));
  }
}

}  // namespace sprat::system
