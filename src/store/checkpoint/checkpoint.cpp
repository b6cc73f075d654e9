// The container: a fixed start, counted arrays, and a checksum of all that. It is not safetensors
// because some arrays need double precision, and all are written in one pass from where they lie.
#include "store/checkpoint.h"

#include <fmt/core.h>
#include <zlib.h>

#include <bit>
#include <cstring>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "store/checkpoint/header.h"
#include "store/safetensors/safetensors.h"
#include "system/files.h"
#include "system/machine.h"

namespace sprat::store {
namespace {

static_assert(std::endian::native == std::endian::little);

using Sink = FunctionRef<void(std::string_view)>;

// Not translated: the file starts with it.
constexpr std::string_view signature = "sprat checkpoint";

constexpr std::size_t length_at = signature.size() + sizeof checkpoint_format_version;
constexpr std::size_t contents_at = length_at + sizeof(std::uint64_t);
constexpr std::size_t checksum_size = sizeof(std::uint32_t);

template <typename T>
std::string_view bytes_of(const T* values, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

template <typename T>
T read_at(std::string_view bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

std::uint32_t checksum(std::string_view bytes, std::uint32_t before = 0) {
  if (bytes.empty()) return before;
  return static_cast<std::uint32_t>(
      crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

struct ArrayWriter {
  Sink write;

  void operator()(const auto& array, std::string_view /*what*/) const {
    const std::uint64_t count = array.size();
    write(bytes_of(&count));
    write(bytes_of(array.data(), array.size()));
  }
  void resize(const auto& /*list*/, std::size_t /*count*/) const {}
  void require(bool /*fits*/, std::string_view /*what*/) const {}
};

struct ArrayReader {
  std::string_view rest;
  const std::string& name;

  void operator()(auto& array, std::string_view what) {
    require(rest.size() >= sizeof(std::uint64_t), what);
    const auto count = read_at<std::uint64_t>(rest, 0);
    rest.remove_prefix(sizeof count);
    require(count <= rest.size() / sizeof array[0], what);
    array.resize(count);
    if (count > 0) std::memcpy(array.data(), rest.data(), count * sizeof array[0]);
    rest.remove_prefix(count * sizeof array[0]);
  }
  void resize(auto& list, std::size_t count) const { list.resize(count); }
  void require(bool fits, std::string_view what) const {
    if (!fits) fail_damaged_checkpoint(name, tr("{} has the wrong length", translated(what)));
  }
};

/// The arrays after the header, for either of those two.
void each_array(auto& io, auto& job, auto& state) {
  const auto exactly = [&](auto& array, std::size_t count, std::string_view what) {
    io(array, what);
    io.require(array.size() == count, what);
  };
  for (std::size_t index = 0; auto& basis : job.bases) {
    const std::size_t rows = job.network.embeddings()[index++].rows;
    io(basis.values, tr_later("a basis"));
    io.require(basis.values.empty()
                   ? basis.terms == rows
                   : !basis.is_sparse() && basis.values.size() == rows * basis.terms,
               tr_later("a basis"));
  }
  io(state.last_epoch, tr_later("the list of losses"));
  io.require(state.last_epoch.empty() == (state.done == 0), tr_later("the list of losses"));
  const std::size_t variables = variable_count(job);
  io.resize(state.members, job.members.size());
  for (auto& member : state.members) {
    constexpr std::string_view what = tr_later("a member's state");
    for (auto* array : {&member.values, &member.means, &member.squares})
      exactly(*array, variables, what);
    io(member.unrounded, what);
    io.require(member.unrounded.empty() || member.unrounded.size() == 3 * variables, what);
  }
  const std::size_t checked_members = state.checked > 0 ? job.members.size() : 0;
  exactly(state.validation.scores, checked_members, tr_later("the list of scores"));
  const auto& shapes = job.network.shapes();
  for (auto* networks : {&state.validation.averages, &state.validation.best}) {
    io.resize(*networks, checked_members);
    for (auto& layers : *networks) {
      io.resize(layers, shapes.size());
      for (std::size_t layer = 0; layer < layers.size(); ++layer) {
        exactly(layers[layer].weight, shapes[layer].weights(), tr_later("a weight"));
        exactly(layers[layer].bias, shapes[layer].outputs, tr_later("a bias"));
      }
    }
  }
}

void write_contents(const Checkpoint& checkpoint, const std::string& header, Sink write) {
  const ArrayWriter arrays = {write};
  arrays(header, tr_later("the header"));
  each_array(arrays, checkpoint.plan.job, checkpoint.state);
}

/// What lies between the start and the checksum, once both are known to be right.
std::string_view unwrap(std::string_view bytes, const std::string& name) {
  if (starts_as_safetensors(bytes)) {
    fail(tr("{}: this is a model, not a checkpoint.", name),
         tr("--resume takes the file that --checkpoint wrote."));
  }
  if (!signature.starts_with(bytes.substr(0, signature.size())))
    fail(tr("{}: this is not a sprat checkpoint, or its first bytes are damaged.", name));
  if (bytes.size() < contents_at + checksum_size)
    fail_damaged_checkpoint(name, tr("it has only {}", count_of(bytes.size(), "byte")));
  if (const auto length = read_at<std::uint64_t>(bytes, length_at); length != bytes.size()) {
    fail_damaged_checkpoint(
        name, tr("it has {} and should have {}", count_of(bytes.size(), "byte"), grouped(length)));
  }
  const std::size_t end = bytes.size() - checksum_size;
  if (checksum(bytes.substr(0, end)) != read_at<std::uint32_t>(bytes, end))
    fail_damaged_checkpoint(name, tr("its contents do not match their checksum"));
  if (const auto version = read_at<std::uint32_t>(bytes, signature.size());
      version < 1 || version > checkpoint_format_version) {
    fail(tr("{}: the checkpoint has format version {}, and this sprat reads up to {}.", name,
            version, checkpoint_format_version),
         tr("Upgrade sprat."));
  }
  return bytes.substr(contents_at, end - contents_at);
}

}  // namespace

void serialize_checkpoint(const Checkpoint& checkpoint, Sink write) {
  const std::string header = describe_checkpoint(checkpoint);
  std::uint64_t length = contents_at + checksum_size;
  write_contents(checkpoint, header, [&](std::string_view piece) { length += piece.size(); });

  std::uint32_t sum = 0;
  const auto summed = [&](std::string_view piece) {
    sum = checksum(piece, sum);
    write(piece);
  };
  summed(signature);
  summed(bytes_of(&checkpoint_format_version));
  summed(bytes_of(&length));
  write_contents(checkpoint, header, summed);
  write(bytes_of(&sum));
}

Checkpoint parse_checkpoint(std::string_view bytes, const std::string& name) {
  ArrayReader arrays = {unwrap(bytes, name), name};
  std::string header;
  arrays(header, tr_later("the header"));
  Checkpoint checkpoint = parse_checkpoint_header(header, name);
  each_array(arrays, checkpoint.plan.job, checkpoint.state);
  arrays.require(arrays.rest.empty(), tr_later("the file"));
  return checkpoint;
}

void save_checkpoint(const Checkpoint& checkpoint, const std::string& path) {
  system::OutputFile file(path);
  serialize_checkpoint(checkpoint, [&](std::string_view piece) { file.write(piece); });
  file.commit();
}

Checkpoint load_checkpoint(const std::string& path) {
  return parse_checkpoint(system::InputFile(path, system::available_memory() / 4).bytes(),
                          system::input_name(path));
}

void reseal_checkpoint(std::string& bytes) {
  if (bytes.size() < contents_at + checksum_size) return;
  const std::uint64_t length = bytes.size();
  bytes.replace(length_at, sizeof length, bytes_of(&length));
  bytes.resize(bytes.size() - checksum_size);
  const std::uint32_t sum = checksum(bytes);
  bytes += bytes_of(&sum);
}

}  // namespace sprat::store
