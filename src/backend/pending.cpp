#include "backend/backend.h"
#include "base/error.h"

namespace sprat {

std::unique_ptr<Executor> Backend::executor(const graph::Graph& /*graph*/) {
  fail("this back end cannot run a graph.");
}

void Backend::update(VariableSpan /*variables*/, std::span<const graph::Rule> /*rules*/,
                     const graph::Clipping& /*clipping*/) {
  fail("this back end cannot run a graph.");
}

}  // namespace sprat
