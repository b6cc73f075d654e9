#pragma once

#include <gtest/gtest.h>

namespace sprat::test {

#ifdef _WIN32
inline constexpr bool on_windows = true;
#else
inline constexpr bool on_windows = false;
#endif

}  // namespace sprat::test

#define SPRAT_SKIP_ON_WINDOWS(why) \
  if (::sprat::test::on_windows) GTEST_SKIP() << (why)
