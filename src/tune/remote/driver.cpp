#include "tune/remote/driver.h"

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "system/environment.h"
#include "tune/remote/archive.h"

namespace sprat::tuning {
namespace {

/// A file in the working folder must not stand in for a module.
// Not translated: it is Python.
constexpr const char* bootstrap =
    "import sys; sys.path[:] = filter(None, sys.path); from sprat._ray import main; main()";

constexpr double connect_seconds = 60;

}  // namespace

Error Driver::Message::error(const std::string& place) const {
  const std::size_t end = std::min(body.find('\n'), body.size());
  return Error(tr("{}: {}", place, printable(body.substr(0, end))),
               printable(trim(std::string_view(body).substr(end))));
}

Driver::Driver(const Cluster& cluster, Context& context) {
  if (!cluster.driver.empty()) {
    if (const auto fault = start(cluster.driver, cluster, context))
      fail(tr("--ray cannot use {}", *fault), tr("Try `pip install ray`."));
    return;
  }
  const std::string chosen = system::variable("SPRAT_PYTHON").value_or("");
  std::string faults;
  for (const std::string& python :
       chosen.empty() ? system::python_programs() : std::vector{chosen}) {
    const auto fault = start({python, "-c", bootstrap}, cluster, context);
    if (!fault) return;
    faults += "\n    " + *fault;
  }
  fail(tr("--ray needs a Python that has sprat {} and ray. These will not do:{}", archive_version(),
          faults),
       tr("Install sprat's package with its extra [ray], or set SPRAT_PYTHON to such a Python."));
}

std::optional<std::string> Driver::start(std::vector<std::string> command, const Cluster& cluster,
                                         Context& context) {
  command.insert(command.end(), {std::string(archive_version()), cluster.address, cluster.device,
                                 std::to_string(cluster.threads.value_or(0))});
  received_.clear();
  try {
    process_ = std::make_unique<system::Coprocess>(command);
  } catch (const Error& error) {
    return error.what();
  }
  const double limit = context.seconds() + connect_seconds;
  std::optional<Message> first;
  while (!first && context.seconds() < limit) {
    context.poll();
    first = receive(0.05);
  }
  if (first && first->verb == "reached") return std::nullopt;
  if (first && first->verb == "failed") throw first->error(printable(cluster.address));
  return tr("{}: {}", printable(command[0]), first ? first->body : tr("it does not answer."));
}

void Driver::send(std::string_view verb, std::uint64_t subject, std::string_view body) {
  // Not translated: the driver reads it.
  if (process_->write(fmt::format("sprat {} {} {}\n", verb, subject, body.size())))
    process_->write(body);
}

std::optional<Driver::Message> Driver::receive(double seconds) {
  std::optional<system::Message> message = system::receive_message(*process_, received_, seconds);
  if (!message) return std::nullopt;
  if (message->verb == "gone") message->body = printable(message->body);
  return Message{std::move(*message)};
}

}  // namespace sprat::tuning
