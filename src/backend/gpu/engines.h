// The back end's kinds of work. The session and every argument must outlive the result.
#pragma once

#include <memory>
#include <vector>

#include "backend/gpu/layout.h"

namespace sprat::gpu {

std::unique_ptr<Trainer> make_trainer(Session& session, const Job& job, const Dataset& data);

/// Lays them out for predicting, with embedding scales of 1.
void write_parameters(Session& session, const Array& array, const Network& network,
                      std::span<const Parameters> members);

/// Of weights that are already on the device, and that may change between calls.
std::unique_ptr<Predictor> make_predictor(Session& session, const Network& network,
                                          std::size_t members,
                                          std::shared_ptr<const Array> weights);

/// Of the weights in a trainer's `layout` and `buffers`.
std::unique_ptr<Averages> make_averages(Session& session, const Layout& layout,
                                        const Buffers& buffers, const Job& job,
                                        const Dataset& data);

std::unique_ptr<GraphTrainer> make_graph_trainer(Session& session, const graph::Graph& graph);

std::vector<std::unique_ptr<Multiplier>> make_multipliers(Session& session, std::size_t side);

}  // namespace sprat::gpu
