#include "commands.h"

namespace sprat::cli {
namespace {

class Devices final : public Command {
 public:
  int run(report::Console& /*console*/) override {
    const std::vector<Device> found = devices();
    print(common.json ? report::as_json(found) : report::as_text(found));
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> devices_command() { return std::make_unique<Devices>(); }

}  // namespace sprat::cli
