#include "tune/remote/search.h"

#include "base/error.h"
#include "options/validate.h"
#include "tune/remote/ray_runner.h"

namespace sprat::tuning {

Tuned search_anywhere(const table::Data& source, const TuneOptions& options, Observer* observer,
                      const std::vector<std::string>& driver) {
  if (!options.ray_address) {
    Context context(options, observer);
    return search(source, options, *local_runner(), context);
  }
  if (options.ray_address->empty() || *options.ray_address == "local") {
    fail_usage("--ray takes the address of a cluster that is running, as HOST:PORT.",
               "On one machine, tune uses every core without Ray.");
  }
  options::validate(options);
  // The device is the nodes' to open. This machine need not have one.
  TuneOptions own = options;
  own.device = "cpu";
  Context context(own, observer);
  const Cluster cluster = {*options.ray_address, options.device == "auto" ? "cpu" : options.device,
                           options.threads, driver};
  return search(source, own, *ray_runner(cluster, context), context);
}

}  // namespace sprat::tuning
