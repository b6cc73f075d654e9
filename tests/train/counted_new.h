#pragma once

#include <cstddef>

namespace sprat::test {

/// By this thread, so far.
std::size_t allocations();

}  // namespace sprat::test
