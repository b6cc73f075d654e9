#include "store/model_file.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "store/model/description.h"
#include "system/files.h"
#include "system/machine.h"

namespace sprat::store {
namespace {

/// Layers are numbered as in an `nn.Sequential` with an activation between them.
std::string layer_prefix(int version, std::size_t bag, std::size_t member, std::size_t layer) {
  const std::string own = fmt::format("member{}.{}", member, 2 * layer);
  return version == 1 ? own : fmt::format("bag{}.{}", bag, own);
}

std::string metadata(const TensorFile& file, const std::string& key) {
  const auto found = file.metadata.find(key);
  return found == file.metadata.end() ? "" : found->second;
}

int version_of(const TensorFile& file, const std::string& name) {
  const std::string given = metadata(file, "format_version");
  for (int version = 1; version <= model_format_version; ++version) {
    if (given == std::to_string(version)) return version;
  }
  fail(tr("{}: the model has format version {}, and this sprat reads up to {}.", name, quote(given),
          model_format_version),
       tr("Upgrade sprat."));
}

}  // namespace

std::string model_checksum(const TensorFile& file) {
  uLong sum = 0;
  const auto add = [&](const void* bytes, std::size_t size) {
    if (size > 0) sum = crc32_z(sum, static_cast<const Bytef*>(bytes), size);
  };
  const std::string description = metadata(file, "model");
  add(description.data(), description.size());
  for (const auto& [key, tensor] : file.tensors)
    add(tensor.values.data(), tensor.values.size() * sizeof(float));
  return fmt::format("{:08x}", sum);
}

std::string serialize_model(const ModelData& model) {
  TensorFile file = {{{"format", "sprat"},
                      {"format_version", std::to_string(model_format_version)},
                      {"model", describe_model(model)}}};
  for (std::size_t bag = 0; bag < model.bags.size(); ++bag) {
    const std::vector<Parameters>& members = model.bags[bag].members;
    for (std::size_t member = 0; member < members.size(); ++member) {
      for (std::size_t layer = 0; layer < members[member].size(); ++layer)
        put_layer(file, layer_prefix(model_format_version, bag, member, layer),
                  members[member][layer]);
    }
  }
  if (!model.mean_input.empty())
    file.tensors["mean_input"] = {{model.mean_input.size()}, model.mean_input};
  file.metadata["crc32"] = model_checksum(file);
  return serialize_safetensors(file);
}

ModelData parse_model(std::string_view bytes, const std::string& name) {
  TensorFile file = parse_safetensors(bytes, name, tr("a sprat model"));
  if (metadata(file, "format") != "sprat") {
    fail(tr("{}: this is a safetensors file, but not a sprat model.", name),
         tr("To start from PyTorch's weights, use `sprat train --plain --init`."));
  }
  const int version = version_of(file, name);
  if (metadata(file, "crc32") != model_checksum(file)) {
    fail(tr("{}: the contents do not match their checksum. The file is damaged.", name),
         tr("Copy or save the file again."));
  }

  std::vector<std::size_t> members;
  ModelData model = parse_description(metadata(file, "model"), version, name, members);
  for (std::size_t bag = 0; bag < model.bags.size(); ++bag) {
    for (std::size_t member = 0; member < members[bag]; ++member) {
      Parameters& parameters = model.bags[bag].members.emplace_back();
      for (const LayerShape& shape : model.bags[bag].network.shapes()) {
        const std::string prefix = layer_prefix(version, bag, member, parameters.size());
        parameters.push_back(take_layer(file, prefix, shape.weight_rows, shape.outputs, name));
      }
    }
  }
  if (const auto mean = file.tensors.find("mean_input"); mean != file.tensors.end()) {
    std::vector<float>& values = mean->second.values;
    if (values.size() == model.bags[0].network.shapes()[0].weight_rows &&
        std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
      model.mean_input = std::move(values);
      file.tensors.erase(mean);
    }
  }
  if (!file.tensors.empty()) {
    fail(tr("{}: tensor {} is no part of the model. The file is damaged.", name,
            quote(file.tensors.begin()->first)));
  }
  return model;
}

void save_model(const ModelData& model, const std::string& path) {
  system::OutputFile file(path);
  file.write(serialize_model(model));
  file.commit();
}

ModelData load_model(const std::string& path) {
  return parse_model(system::InputFile(path, system::available_memory() / 4).bytes(),
                     system::input_name(path));
}

bool is_model_file(const std::string& path) {
  // A look at a pipe would take its bytes away.
  return path != "-" && system::is_regular_file(path) &&
         starts_as_safetensors(system::InputFile(path, system::available_memory() / 4).bytes());
}

}  // namespace sprat::store
