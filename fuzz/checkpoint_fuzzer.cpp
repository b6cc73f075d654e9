// Any bytes as a checkpoint either are refused with an Error or give a state that is safe to train.
#include <cstdint>
#include <cstdlib>
#include <string>

#include "backend/cpu/cpu.h"
#include "sprat/error.h"
#include "store/checkpoint.h"

namespace sprat {
namespace {

std::string serialized(const store::Checkpoint& checkpoint) {
  std::string bytes;
  store::serialize_checkpoint(checkpoint, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

void take_a_step(const store::Checkpoint& checkpoint) {
  Job job = checkpoint.plan.job;
  const store::RunState& state = checkpoint.state;
  for (std::size_t index = 0; index < job.members.size(); ++index) {
    Member& member = job.members[index];
    member.rows = {0, 1};
    member.held_out = {2};
    member.start = unflatten(state.members[index].values.data(), trained_shapes(job));
  }
  const Dataset data(3, job.network.inputs());
  ThreadPool pool(1);
  const auto backend = cpu::make_backend(pool);
  backend->follow(checkpoint.setup);
  const auto trainer = backend->trainer(job, data);
  trainer->restore(state.done, state.members);
  std::vector<double> losses(job.members.size());
  trainer->run(std::vector{1.0F}, losses);
  if (state.checked == 0) return;
  const auto averages = trainer->averages(*backend, job, data);
  averages->restore(state.validation.best);
  averages->blend(0.5F);
  averages->predict_held_out();
}

void load(std::string bytes) {
  store::reseal_checkpoint(bytes);  // Nearly every mutation would otherwise stop at the checksum.
  const store::Checkpoint checkpoint = store::parse_checkpoint(bytes, "input");
  const std::string saved = serialized(checkpoint);
  if (serialized(store::parse_checkpoint(saved, "saved")) != saved) std::abort();
  take_a_step(checkpoint);
}

}  // namespace
}  // namespace sprat

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    sprat::load({reinterpret_cast<const char*>(bytes), size});
  } catch (const sprat::Error&) {
    return 0;  // A refusal is the right answer to most inputs.
  }
  return 0;
}
