#include "doctor/recording_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"

namespace sprat::doctor {
namespace {

using Json = nlohmann::ordered_json;

std::string give_a_saved_run() { return tr("Give a file that `sprat doctor --save` wrote."); }

// Each struct's keys are its members' names. The binding does not compile if one is left out.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPRAT_FIELD(member) visit(#member, &Object::member);
#define SPRAT_FIELDS(Type, ...)                                         \
  template <typename Visit, typename Object = Type>                     \
  void each_field(const Type& object, const Visit& visit) {             \
    [[maybe_unused]] const auto& [__VA_ARGS__] = object;                \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SPRAT_FIELD, __VA_ARGS__)) \
  }
// NOLINTEND(bugprone-macro-parentheses)

SPRAT_FIELDS(Place, file, line, code)
SPRAT_FIELDS(Fetch, batches, seconds, cpu_seconds, blocked_seconds)
SPRAT_FIELDS(Trial, workers, persistent, length, batch_seconds, start_seconds, began, ended, error)
SPRAT_FIELDS(Tuning, given_workers, given_persistent, workers, persistent, left_alone, trials)
SPRAT_FIELDS(Gathering, epochs, spared_workers, left_alone)
SPRAT_FIELDS(Loader, place, opened, dataset, rows, batch_size, batch_bytes, workers, prefetch,
             start_method, persistent, pinned, shuffled, stream, per_item, background, self_tuning,
             epochs, batches, starts, start_seconds, first_wait_seconds, wait_seconds,
             wait_cpu_seconds, between_seconds, worker_cpu_seconds, fetch, tuning, gathering, extra)
SPRAT_FIELDS(Model, device, weights, nodes, operations, place)
SPRAT_FIELDS(Acceleration, model, optimizer, place, count, steps, passes, dropout, idle_bias,
             left_alone, reason, reason_place)
SPRAT_FIELDS(Network, widths, activation, regression, batch_size, optimizer, lr, momentum,
             weight_decay, table)
SPRAT_FIELDS(Sync, call, place)
SPRAT_FIELDS(Setting, name, place, share)
SPRAT_FIELDS(Script, python, torch, framework, torch_cuda, architectures, gpus_hidden,
             duplicate_allowed, gpu_uuid, threads, imported, import_seconds, import_heap,
             loop_start, loop_end, trial_seconds, steps, step_seconds, allocated, gpu_heap, loaders,
             model, network, syncs, settings, kept_graph, error, ended_early, package,
             package_fault, accelerations, extra)
SPRAT_FIELDS(RereadFile, name, bytes, reads, place)
SPRAT_FIELDS(Rerun, runs, seconds, work_seconds, place, files)
SPRAT_FIELDS(Frame, function, file, line)
SPRAT_FIELDS(Call, caller, frame, seconds, outside)
SPRAT_FIELDS(SourceLine, file, line, code, indent, header, learns, frozen, in_layer, runs, samples,
             visits, stride, stages)
SPRAT_FIELDS(Profile, frames, calls, lines, stage_steps, samples, fault, traced)
SPRAT_FIELDS(Sample, time, cpu, others, busiest, runnable, queued, worker_cpu, throttled, confined,
             blocked, read, written, processes, threads, workers, memory, swapped, shared_memory,
             heap, allocated, gpu_heap, free_memory, swapped_in, gpu, gpu_idle, gpu_busy,
             gpu_memory, steps, waiting)
SPRAT_FIELDS(Gpu, name, capability, memory)
SPRAT_FIELDS(Machine, cores, quota, memory, memory_is_container, shared_memory, gpus, cuda_version,
             gpu_measured, gpu_fault)
SPRAT_FIELDS(Ending, kind, status, signal, left_behind)
SPRAT_FIELDS(Tree, largest_name, largest_heap, worker_memory, worker_count, workers_seen,
             memory_kills, openmp, duplicate_allowed, uses_cuda, trainers, extra)
SPRAT_FIELDS(Recording, command, mode, label, seconds, own_cpu_seconds, probe_fault, ending,
             machine, tree, script, rerun, profile, samples)
SPRAT_FIELDS(TracedLine, file, line, runs, learns, frozen, in_layer)
SPRAT_FIELDS(Trace, lines, whole)
SPRAT_FIELDS(WorkerMessage, script, loader, fetch, cpu_seconds)

Json write(double value) {
  return value == std::floor(value) ? Json(std::llround(value)) : Json(value);
}
Json write(bool value) { return value; }
Json write(const std::string& value) { return value; }
Json write(const Extra& extra) { return extra.values.empty() ? Json() : Json(extra.values); }

Json write(const std::vector<Sample>& samples) {
  Json columns = Json::object();
  each_field(Sample(), [&](const char* key, Column column) {
    if (std::ranges::all_of(samples, [&](auto& sample) { return sample.*column == 0; })) return;
    for (const Sample& sample : samples) columns[key].push_back(write(sample.*column));
  });
  return columns;
}

template <typename Object>
Json write(const Object& object);

template <typename Item>
Json write(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(write(item));
  return list;
}

template <typename Object>
Json write(const Object& object) {
  Json json = Json::object();
  each_field(object, [&](const char* key, auto member) {
    if (Json value = write(object.*member); !value.is_null()) json[key] = std::move(value);
  });
  return json;
}

/// Checks every value, so that no rule meets one that it cannot compute with.
class Reader {
 public:
  Reader(const Json& json, std::string file, std::string path)
      : json_(json), file_(std::move(file)), path_(std::move(path)) {}

  void expect(bool holds, std::string_view what) const {
    if (holds) return;
    fail(tr("{}: {} should be {}.", file_, printable(path_), translated(what)), give_a_saved_run());
  }

  bool has(const std::string& key) const { return json_.contains(key); }
  Reader at(const std::string& key) const {
    static const Json absent;
    return {has(key) ? json_[key] : absent, file_, path_.empty() ? key : path_ + "." + key};
  }

  void read(double& value) const {
    value = json_.is_number() ? json_.get<double>() : -1;
    expect(value >= 0 && value <= 1e18, tr_later("a number from 0 to 1e18"));
  }

  void read(bool& value) const {
    expect(json_.is_boolean(), tr_later("true or false"));
    value = json_.get<bool>();
  }

  void read(std::string& value) const {
    expect(json_.is_string(), tr_later("a string"));
    value = json_.get<std::string>();
  }

  void read(Extra& extra) const {
    expect(json_.is_object(), tr_later("an object"));
    for (const auto& item : json_.items()) at(item.key()).read(extra.values[item.key()]);
  }

  void read(std::vector<Sample>& samples) const {
    expect(json_.is_object(), tr_later("an object"));
    each_field(Sample(), [&](const char* key, Column column) {
      if (!has(key)) return;
      std::vector<double> values;
      at(key).read(values);
      if (column == &Sample::time) {
        at(key).expect(std::ranges::is_sorted(values), tr_later("in order"));
        samples.resize(values.size());
      }
      at(key).expect(values.size() == samples.size(), tr_later("as long as the list of times"));
      for (std::size_t i = 0; i < values.size(); ++i) samples[i].*column = values[i];
    });
  }

  template <typename Item>
  void read(std::vector<Item>& items) const {
    expect(json_.is_array(), tr_later("a list"));
    items.resize(json_.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      Reader(json_[i], file_, fmt::format("{}[{}]", path_, i)).read(items[i]);
    }
  }

  template <typename Object>
  void read(Object& object) const {
    expect(json_.is_object(), tr_later("an object"));
    each_field(object, [&](const char* key, auto member) {
      if (has(key)) at(key).read(object.*member);
    });
  }

 private:
  const Json& json_;
  std::string file_;
  std::string path_;
};

Json parse(std::string_view text, const std::string& name) {
  const auto shallow = [&](int depth, Json::parse_event_t, Json&) {
    if (depth > 32) fail(tr("{}: nested too deeply to be a saved run.", name));
    return true;
  };
  try {
    return Json::parse(text, shallow);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    fail(tr("{}: not valid JSON: {}.", name, printable(reason.substr(reason.find("] ") + 2, 160))),
         give_a_saved_run());
  }
}

bool is_one_of(const std::string& value, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), value) != choices.end();
}

void check_profile(const Profile& profile, const Reader& reader) {
  // Whoever reads it may walk each call's whole stack.
  reader.at("calls").expect(profile.calls.size() <= Profile::most_calls,
                            tr_later("a shorter list"));
  reader.at("lines").expect(profile.lines.size() <= 2 * Profile::most_calls,
                            tr_later("a shorter list"));
  std::vector<std::size_t> depths = {0};
  for (const Call& call : profile.calls) {
    reader.at("calls").expect(call.caller < static_cast<double>(depths.size()) &&
                                  call.frame < static_cast<double>(profile.frames.size()),
                              tr_later("a tree of known frames, with callers first"));
    depths.push_back(depths[static_cast<std::size_t>(call.caller)] + 1);
    reader.at("calls").expect(depths.back() <= Profile::deepest, tr_later("a shallower tree"));
  }
}

}  // namespace

std::vector<Column> sample_columns() {
  std::vector<Column> columns;
  each_field(Sample(), [&](const char*, Column column) { columns.push_back(column); });
  return columns;
}

Json to_json(const Recording& recording) { return write(recording); }

Recording read_saved_run(std::string_view text, const std::string& name) {
  const Json json = parse(text, name);
  const Reader file(json, name, "");
  if (!file.has("format_version") || !file.has("recording")) {
    fail(tr("{}: not a saved run.", name), give_a_saved_run());
  }
  double version = 0;
  file.at("format_version").read(version);
  if (version != format_version) {
    fail(
        tr("{}: its format_version is {}, and this sprat reads {}.", name, version, format_version),
        version > format_version ? tr("Use a newer sprat.") : "");
  }

  const Reader reader = file.at("recording");
  Recording recording;
  reader.read(recording);
  const Script& script = recording.script;
  reader.at("mode").expect(is_one_of(recording.mode, {"watch", "try", "apply", "attach", "block"}),
                           tr_later("watch, try, apply, attach or block"));
  reader.at("ending").at("kind").expect(
      is_one_of(recording.ending.kind, {"exit", "signal", "time_limit", "gone", "detached"}),
      tr_later("exit, signal, time_limit, gone or detached"));
  reader.at("machine").at("cores").expect(recording.machine.cores >= 1, tr_later("at least 1"));
  reader.at("samples").expect(reader.has("samples"), "present");
  reader.at("script")
      .at("loop_end")
      .expect(script.loop_end >= script.loop_start, tr_later("no earlier than loop_start"));
  check_profile(recording.profile, reader.at("profile"));
  return recording;
}

Message read_message(std::string_view text) {
  const Json json = parse(text, "message");
  const Reader reader(json, "message", "");
  Message message;
  reader.at("process").read(message.process);
  reader.at("sent").read(message.sent);
  if (reader.has("script")) {
    reader.at("script").read(message.script.emplace());
    reader.at("script").at("name").read(message.script_name);
  }
  if (reader.has("worker")) reader.at("worker").read(message.worker.emplace());
  if (reader.has("rerun")) reader.at("rerun").read(message.rerun.emplace());
  if (reader.has("trace")) reader.at("trace").read(message.trace.emplace());
  if (reader.has("fault")) reader.at("fault").at("text").read(message.fault);
  return message;
}

}  // namespace sprat::doctor
