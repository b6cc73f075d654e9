#pragma once

#include <memory>

#include "backend/cpu/general/kernels.h"
#include "base/thread_pool.h"

namespace sprat::cpu::general {

/// Its threads are woken once for all the steps of a call, and not three times for each.
std::unique_ptr<GraphTrainer> make_trainer(ThreadPool& pool, const Kernels& kernels,
                                           const graph::Graph& graph);

}  // namespace sprat::cpu::general
