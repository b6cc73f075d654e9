#include "store/safetensors/safetensors.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/half.h"
#include "base/text.h"

namespace sprat::store {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t length_bytes = sizeof(std::uint64_t);
constexpr float infinity = std::numeric_limits<float>::infinity();

template <typename T>
T item_at(std::string_view bytes, std::size_t index) {
  T value;
  std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
  return value;
}

float from_double(double value) {
  return std::abs(value) <= std::numeric_limits<float>::max() ? static_cast<float>(value)
                                                              : infinity;
}

std::vector<std::size_t> sizes_in(const json& list, const std::string& place) {
  if (!list.is_array() || !std::ranges::all_of(list, &json::is_number_unsigned)) {
    fail(tr("{} has a size that is not a whole number. The file is damaged.", place));
  }
  return list.get<std::vector<std::size_t>>();
}

/// `bytes` are exactly the tensor's own.
Tensor decode(const json& entry, std::string_view bytes, const std::string& place) {
  const auto type = entry.at("dtype").get<std::string>();
  const std::size_t width = type == "F64"                     ? 8
                            : type == "F32"                   ? 4
                            : type == "F16" || type == "BF16" ? 2
                                                              : 0;
  if (width == 0) fail(tr("{} has the type {}, which is not floating point.", place, quote(type)));
  Tensor tensor = {sizes_in(entry.at("shape"), place)};
  auto needed = static_cast<double>(width);
  for (const std::size_t size : tensor.shape) needed *= static_cast<double>(size);
  if (needed != static_cast<double>(bytes.size())) {
    fail(tr("{} has {}, which does not fit its shape. The file is damaged.", place,
            count_of(bytes.size(), "byte")));
  }
  tensor.values.resize(bytes.size() / width);
  for (std::size_t i = 0; i < tensor.values.size(); ++i) {
    tensor.values[i] =
        width == 4   ? item_at<float>(bytes, i)
        : width == 8 ? from_double(item_at<double>(bytes, i))
        : type == "F16"
            ? from_half(item_at<std::uint16_t>(bytes, i))
            : std::bit_cast<float>(std::uint32_t{item_at<std::uint16_t>(bytes, i)} << 16);
  }
  return tensor;
}

TensorFile parse_contents(const json& header, std::string_view data, std::size_t data_start,
                          const std::string& name) {
  TensorFile file;
  std::vector<std::pair<std::vector<std::size_t>, std::string>> extents;
  for (const auto& item : header.items()) {
    if (item.key() == "__metadata__") {
      file.metadata = item.value().get<std::map<std::string, std::string>>();
    } else {
      extents.emplace_back(
          sizes_in(item.value().at("data_offsets"), tr("{}: tensor {}", name, quote(item.key()))),
          item.key());
    }
  }
  // The format allows no gaps and no overlaps, which also bounds what a small file can allocate.
  std::ranges::sort(extents);
  std::size_t position = 0;
  for (const auto& [extent, key] : extents) {
    const std::string place = tr("{}: tensor {}", name, quote(key));
    if (extent.size() != 2 || extent[0] != position || extent[1] < position) {
      fail(tr("{} does not start at byte {}, where it should. The file is damaged.", place,
              data_start + position));
    }
    if (extent[1] > data.size()) {
      fail(tr("{} is cut short: the file ends at byte {}.", place,
              grouped(data_start + data.size())),
           tr("Copy or save the file again."));
    }
    file.tensors[key] = decode(header.at(key), data.substr(position, extent[1] - position), place);
    position = extent[1];
  }
  if (position != data.size()) {
    fail(tr("{}: unexpected bytes from byte {} on. The file is damaged.", name,
            grouped(data_start + position)));
  }
  return file;
}

std::vector<float> transposed(const std::vector<float>& values, std::size_t rows,
                              std::size_t columns) {
  std::vector<float> result(values.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column)
      result[column * rows + row] = values[row * columns + column];
  }
  return result;
}

std::vector<float> take(TensorFile& file, const std::string& key,
                        const std::vector<std::size_t>& shape, const std::string& name) {
  auto entry = file.tensors.extract(key);
  if (entry.empty()) fail(tr("{}: there is no tensor {}.", name, quote(key)));
  Tensor& tensor = entry.mapped();
  if (tensor.shape != shape) {
    fail(tr("{}: tensor {} has the shape [{}], but the network needs [{}].", name, quote(key),
            fmt::join(tensor.shape, ", "), fmt::join(shape, ", ")));
  }
  if (!std::ranges::all_of(tensor.values, [](float value) { return std::isfinite(value); })) {
    fail(tr("{}: tensor {} holds a value that is not a finite number.", name, quote(key)));
  }
  return std::move(tensor.values);
}

}  // namespace

bool starts_as_safetensors(std::string_view bytes) {
  return bytes.size() > length_bytes && bytes[length_bytes] == '{' &&
         item_at<std::uint64_t>(bytes, 0) >> 40 == 0;
}

TensorFile parse_safetensors(std::string_view bytes, const std::string& name,
                             std::string_view expected) {
  if (bytes.empty()) fail(tr("{}: the file is empty, not {}.", name, expected));
  if (!starts_as_safetensors(bytes)) {
    fail(tr("{}: this is not {}, or its first bytes are damaged.", name, expected));
  }
  const auto length = item_at<std::uint64_t>(bytes, 0);
  if (length > bytes.size() - length_bytes) {
    fail(tr("{}: the header is cut short: it needs {}, and the file ends at byte {}.", name,
            count_of(length, "byte"), grouped(bytes.size())),
         tr("Copy or save the file again."));
  }
  try {
    const std::size_t data_start = length_bytes + length;
    return parse_contents(json::parse(bytes.substr(length_bytes, length)), bytes.substr(data_start),
                          data_start, name);
  } catch (const json::parse_error& error) {
    fail(tr("{}: the header is damaged at byte {}.", name, grouped(length_bytes + error.byte)));
  } catch (const json::exception& error) {
    fail(tr("{}: the header is damaged: {}.", name, printable(error.what())));
  }
}

std::string serialize_safetensors(const TensorFile& file) {
  json header = json::object();
  if (!file.metadata.empty()) header["__metadata__"] = file.metadata;
  std::size_t size = 0;
  for (const auto& [key, tensor] : file.tensors) {
    const std::size_t begin = std::exchange(size, size + tensor.values.size() * sizeof(float));
    header[key] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {begin, size}}};
  }
  std::string text = header.dump();
  text.resize(round_up(text.size(), length_bytes), ' ');  // Aligns the tensors.
  const std::uint64_t length = text.size();

  std::string bytes(reinterpret_cast<const char*>(&length), length_bytes);
  bytes.reserve(length_bytes + text.size() + size);
  bytes += text;
  for (const auto& [key, tensor] : file.tensors) {
    bytes.append(reinterpret_cast<const char*>(tensor.values.data()),
                 tensor.values.size() * sizeof(float));
  }
  return bytes;
}

void put_layer(TensorFile& file, const std::string& prefix, const LayerParameters& layer) {
  const std::size_t outputs = layer.bias.size();
  const std::size_t inputs = layer.weight.size() / outputs;
  file.tensors[prefix + ".weight"] = {{outputs, inputs}, transposed(layer.weight, inputs, outputs)};
  file.tensors[prefix + ".bias"] = {{outputs}, layer.bias};
}

LayerParameters take_layer(TensorFile& file, const std::string& prefix, std::size_t inputs,
                           std::size_t outputs, const std::string& name) {
  LayerParameters layer = {
      transposed(take(file, prefix + ".weight", {outputs, inputs}, name), outputs, inputs)};
  layer.bias = take(file, prefix + ".bias", {outputs}, name);
  return layer;
}

}  // namespace sprat::store
