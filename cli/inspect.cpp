#include "commands.h"
#include "store/model_file.h"

namespace sprat::cli {
namespace {

class Inspect final : public Command {
 public:
  void declare(Flags flags) override {
    flags.argument("DATA", "A table or a model; - is a table on standard input", data_);
    flags.value("--preview", "N", "Show the raw cells of the first N rows [0]", preview_,
                &Value::whole);
  }

  int run(report::Console& console) override {
    const auto present = [&](const auto& result) {
      print(common.json ? report::as_json(result) : report::as_text(result));
    };
    if (store::is_model_file(data_)) {
      present(Model::load(data_).summary());
    } else {
      present(inspect(data_, preview_, common, &console));
    }
    return 0;
  }

 private:
  std::string data_;
  std::size_t preview_ = 0;
};

}  // namespace

std::unique_ptr<Command> inspect_command() { return std::make_unique<Inspect>(); }

}  // namespace sprat::cli
