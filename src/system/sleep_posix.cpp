#include <thread>

#include "system/sleep.h"

namespace sprat {

void sleep_briefly(std::chrono::nanoseconds time) { std::this_thread::sleep_for(time); }

}  // namespace sprat
