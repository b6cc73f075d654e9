#include "commands.h"

namespace sprat::cli {

int run_devices(const Arguments& given, report::Console& /*console*/) {
  const std::vector<Device> found = devices();
  print(given.json ? report::as_json(found) : report::as_text(found));
  return 0;
}

}  // namespace sprat::cli
