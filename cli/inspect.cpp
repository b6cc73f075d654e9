#include "commands.h"
#include "store/model_file.h"

namespace sprat::cli {

int run_inspect(const Arguments& given, report::Console& console) {
  const auto present = [&](const auto& result) {
    print(given.json ? report::as_json(result) : report::as_text(result));
  };
  if (given.data.size() == 1 && store::is_model_file(given.data[0])) {
    present(Model::load(given.data[0]).summary());
  } else {
    present(inspect(given.data, given.preview, given, &console));
  }
  return 0;
}

}  // namespace sprat::cli
