#pragma once

#include <chrono>

namespace sprat {

/// For waits of about a millisecond, which Windows would otherwise round up to 16.
void sleep_briefly(std::chrono::nanoseconds time);

}  // namespace sprat
