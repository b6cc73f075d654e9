#include <array>

#include "base/text.h"
#include "system/processor.h"
#include "system/windows/win32.h"

namespace sprat {

std::string processor_name() {
  std::array<wchar_t, 256> name{};
  DWORD size = sizeof name;
  if (::RegGetValueW(HKEY_LOCAL_MACHINE, LR"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)",
                     L"ProcessorNameString", RRF_RT_REG_SZ, nullptr, name.data(),
                     &size) != ERROR_SUCCESS) {
    return "CPU";
  }
  return std::string(trim(win32::utf8(name.data())));
}

}  // namespace sprat
