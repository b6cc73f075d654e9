#include "store/model_file.h"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "store/safetensors/safetensors.h"
#include "system/files.h"
#include "system/machine.h"

namespace sprat::store {

StateDict load_state_dict(const std::string& path) {
  const std::string name = system::input_name(path);
  TensorFile file =
      parse_safetensors(system::InputFile(path, system::available_memory() / 4).bytes(), name,
                        tr("a safetensors file"));
  std::set<std::size_t> modules;
  for (const auto& [key, tensor] : file.tensors) {
    std::size_t module = 0;
    std::from_chars(key.data(), key.data() + key.size(), module);
    const bool linear = tensor.shape.size() == 2 && !tensor.values.empty();
    if (linear && key == fmt::format("{}.weight", module)) modules.insert(module);
  }

  StateDict state;
  for (const std::size_t module : modules) {
    const std::vector<std::size_t> shape = file.tensors[fmt::format("{}.weight", module)].shape;
    if (state.widths.empty()) state.widths.push_back(shape[1]);
    state.parameters.push_back(
        take_layer(file, std::to_string(module), state.widths.back(), shape[0], name));
    state.widths.push_back(shape[0]);
  }
  const std::string hint =
      tr("--init takes the state dict of an nn.Sequential: 0.weight, 0.bias, 2.weight and so on.");
  if (!file.tensors.empty()) {
    fail(tr("{}: tensor {} is not part of a linear layer.", name,
            quote(file.tensors.begin()->first)),
         hint);
  }
  if (modules.empty()) fail(tr("{}: there are no tensors in the file.", name), hint);
  return state;
}

}  // namespace sprat::store
