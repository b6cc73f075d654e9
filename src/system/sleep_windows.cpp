#include <algorithm>

#include "system/sleep.h"
#include "system/windows/win32.h"

namespace sprat {

void sleep_briefly(std::chrono::nanoseconds time) {
  constexpr DWORD high_resolution = 2;  // CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, from Windows 1803.
  const win32::Handle timer(
      ::CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_ALL_ACCESS));
  LARGE_INTEGER due{};
  due.QuadPart = -std::max<LONGLONG>(time.count() / 100, 1);  // A negative time is relative.
  if (timer && ::SetWaitableTimer(timer.get(), &due, 0, nullptr, nullptr, FALSE)) {
    ::WaitForSingleObject(timer.get(), INFINITE);
  } else {
    ::Sleep(win32::milliseconds(std::chrono::duration<double>(time).count()));
  }
}

}  // namespace sprat
