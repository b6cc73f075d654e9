#include "system/cpu_clock.h"
#include "system/windows/win32.h"

namespace sprat {

// Windows has nothing finer than its ticks of 16 ms, except cycles at an unknown rate.
double own_cpu_seconds() { return win32::cpu_seconds(::GetCurrentProcess()); }

}  // namespace sprat
