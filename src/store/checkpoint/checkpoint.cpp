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

void write_contents(const Checkpoint& checkpoint, const std::string& header, Sink write) {
  const auto put = [&](const auto& array) {
    const std::uint64_t count = array.size();
    write(bytes_of(&count));
    write(bytes_of(array.data(), array.size()));
  };
  put(header);
  for (const Basis& basis : checkpoint.plan.job.bases) put(basis.values);
  put(checkpoint.state.last_epoch);
  for (const MemberState& member : checkpoint.state.members) {
    put(member.values);
    put(member.means);
    put(member.squares);
    put(member.unrounded);
  }
  const ValidationState& validation = checkpoint.state.validation;
  put(validation.scores);
  for (const std::vector<Parameters>* networks : {&validation.averages, &validation.best}) {
    for (const Parameters& parameters : *networks) {
      for (const LayerParameters& layer : parameters) {
        put(layer.weight);
        put(layer.bias);
      }
    }
  }
}

class ArrayReader {
 public:
  ArrayReader(std::string_view contents, const std::string& name) : rest_(contents), name_(name) {}

  template <typename T>
  std::vector<T> any(std::string_view what) {
    require(rest_.size() >= sizeof(std::uint64_t), what);
    const auto count = read_at<std::uint64_t>(rest_, 0);
    rest_.remove_prefix(sizeof count);
    require(count <= rest_.size() / sizeof(T), what);
    std::vector<T> values(count);
    if (count > 0) std::memcpy(values.data(), rest_.data(), count * sizeof(T));
    rest_.remove_prefix(count * sizeof(T));
    return values;
  }

  template <typename T>
  std::vector<T> exactly(std::size_t count, std::string_view what) {
    std::vector<T> values = any<T>(what);
    require(values.size() == count, what);
    return values;
  }

  void require(bool fits, std::string_view what) const {
    if (!fits) fail_damaged_checkpoint(name_, fmt::format("{} has the wrong length", what));
  }

  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
  const std::string& name_;
};

void read_bases(ArrayReader& arrays, Job& job) {
  for (std::size_t index = 0; index < job.bases.size(); ++index) {
    Basis& basis = job.bases[index];
    const std::size_t rows = job.network.embeddings()[index].rows;
    basis.values = arrays.any<float>("a basis");
    arrays.require(
        basis.values.empty() ? basis.terms == rows : basis.values.size() == rows * basis.terms,
        "a basis");
  }
}

MemberState read_member(ArrayReader& arrays, std::size_t count) {
  constexpr std::string_view what = "a member's state";
  MemberState member = {arrays.exactly<float>(count, what), arrays.exactly<float>(count, what),
                        arrays.exactly<float>(count, what), arrays.any<double>(what)};
  arrays.require(member.unrounded.empty() || member.unrounded.size() == 3 * count, what);
  return member;
}

std::vector<Parameters> read_networks(ArrayReader& arrays, const Network& network,
                                      std::size_t members) {
  std::vector<Parameters> networks(members);
  for (Parameters& parameters : networks) {
    for (const LayerShape& shape : network.shapes()) {
      parameters.push_back({arrays.exactly<float>(shape.weights(), "a weight"),
                            arrays.exactly<float>(shape.outputs, "a bias")});
    }
  }
  return networks;
}

/// What lies between the start and the checksum, once both are known to be right.
std::string_view unwrap(std::string_view bytes, const std::string& name) {
  if (starts_as_safetensors(bytes)) {
    fail(fmt::format("{}: this is a model, not a checkpoint.", name),
         "--resume takes the file that --checkpoint wrote.");
  }
  if (!signature.starts_with(bytes.substr(0, signature.size())))
    fail(fmt::format("{}: this is not a sprat checkpoint, or its first bytes are damaged.", name));
  if (bytes.size() < contents_at + checksum_size)
    fail_damaged_checkpoint(name, fmt::format("it has only {}", count_of(bytes.size(), "byte")));
  if (const auto length = read_at<std::uint64_t>(bytes, length_at); length != bytes.size()) {
    fail_damaged_checkpoint(name, fmt::format("it has {} and should have {}",
                                              count_of(bytes.size(), "byte"), grouped(length)));
  }
  const std::size_t end = bytes.size() - checksum_size;
  if (checksum(bytes.substr(0, end)) != read_at<std::uint32_t>(bytes, end))
    fail_damaged_checkpoint(name, "its contents do not match their checksum");
  if (const auto version = read_at<std::uint32_t>(bytes, signature.size());
      version != checkpoint_format_version) {
    fail(fmt::format("{}: the checkpoint has format version {}, and this sprat reads up to {}.",
                     name, version, checkpoint_format_version),
         "Upgrade sprat.");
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
  ArrayReader arrays(unwrap(bytes, name), name);
  const std::vector<char> header = arrays.any<char>("the header");
  Checkpoint checkpoint = parse_checkpoint_header({header.data(), header.size()}, name);
  Job& job = checkpoint.plan.job;
  RunState& state = checkpoint.state;
  read_bases(arrays, job);
  state.last_epoch = arrays.any<double>("the list of losses");
  arrays.require(state.last_epoch.empty() == (state.done == 0), "the list of losses");
  const std::size_t variables = variable_count(job);
  state.members.resize(job.members.size());
  for (MemberState& member : state.members) member = read_member(arrays, variables);

  const std::size_t checked_members = state.checked > 0 ? job.members.size() : 0;
  state.validation.scores = arrays.exactly<double>(checked_members, "the list of scores");
  state.validation.averages = read_networks(arrays, job.network, checked_members);
  state.validation.best = read_networks(arrays, job.network, checked_members);
  arrays.require(arrays.at_end(), "the file");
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
