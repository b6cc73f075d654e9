// The Python process that drives a Ray cluster. python/sprat/_ray.py is the other side, and lists
// the messages.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/context.h"
#include "sprat/error.h"
#include "system/messages.h"

namespace sprat::tuning {

struct Cluster {
  std::string address;
  std::string device = "cpu";          ///< For every node.
  std::optional<std::size_t> threads;  ///< The most to use on one node.
  /// Runs `sprat._ray.main` on the arguments that are added. If empty, a Python is looked for.
  std::vector<std::string> driver;
};

class Driver {
 public:
  /// Its subject is a worker or a request.
  struct Message : system::Message {
    /// Of a body that is a message, a line feed and a hint.
    Error error(const std::string& place) const;
  };

  /// Returns once something has answered at the address; joining the cluster takes longer.
  Driver(const Cluster& cluster, Context& context);

  /// Once the driver has gone this does nothing, and `receive` tells.
  void send(std::string_view verb, std::uint64_t subject = 0, std::string_view body = {});
  /// Waits up to `seconds`. When the process has ended, the verb is "gone" and the body says why.
  std::optional<Message> receive(double seconds);

 private:
  /// Returns why the command will not do, if it will not.
  std::optional<std::string> start(std::vector<std::string> command, const Cluster& cluster,
                                   Context& context);

  std::unique_ptr<system::Coprocess> process_;
  std::string received_;
};

}  // namespace sprat::tuning
