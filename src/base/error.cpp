#include "base/error.h"

namespace sprat {

void fail(const std::string& message, const std::string& hint, const std::string& code) {
  throw Error(message, hint, Error::Kind::failure, code);
}

void fail_usage(const std::string& message, const std::string& hint, const std::string& code) {
  throw Error(message, hint, Error::Kind::usage, code);
}

}  // namespace sprat
