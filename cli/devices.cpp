#include "report/text.h"

#include "commands.h"
#include "common.h"
#include "output.h"
#include "report/json.h"

namespace sprat::cli {
namespace {

class Devices final : public Command {
 public:
  void declare(Flags flags) override { common_.declare_running(flags, RunningHelp::none()); }

  int run(report::Console& /*console*/) override {
    const std::vector<Device> found = devices();
    print(common_.json ? report::as_json(found) : report::as_text(found));
    return 0;
  }

 private:
  Common common_;
};

}  // namespace

std::unique_ptr<Command> devices_command() { return std::make_unique<Devices>(); }

}  // namespace sprat::cli
