#pragma once

#include <string>

namespace sprat::features {

/// The same for all spellings of one label or category: 1, 1.0 and TRUE. Zero-padded codes, and
/// those too long for a double to tell apart, stand for themselves.
std::string spelling_key(const std::string& text, char decimal = '.');

}  // namespace sprat::features
