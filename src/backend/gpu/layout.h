// Where everything lies in the device's buffers: the host's side of kernels/records.h.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "backend/gpu/kernels/records.h"
#include "backend/gpu/session.h"

namespace sprat::gpu {

/// A run of TaskRecords in the plan.
struct Tasks {
  std::uint32_t at = 0;
  std::uint32_t count = 0;
};

class Layout {
 public:
  /// For training.
  Layout(const Job& job, const Session& session);
  /// For predicting up to `batch` rows with each of `members`.
  Layout(const Network& network, std::size_t members, std::size_t batch, const Session& session);

  const Network& network() const { return network_; }
  const JobRecord& job() const { return job_; }
  std::span<const LayerRecord> layers() const { return layers_; }

  void set_order(Order order) { job_.order = order; }
  /// For predicting: how many of its listed rows a member has.
  void set_rows(std::size_t member, std::size_t rows);

  /// A task for each tile of each layer. The first call for a tile appends them to the plan.
  Tasks update_tasks(Tile tile);
  /// Appends a task for each piece of each embedding's table.
  Tasks add_scatter_tasks();
  /// The same for each `basis_tile` of the tables or the coefficients, as `rows` says. Those
  /// with no basis are left out unless `identities`.
  Tasks add_basis_tasks(unsigned EmbeddingRecord::*rows, bool identities = true);

  /// For timing: the same shapes, but all members share one list of rows, which is one slab long.
  Layout one_slab() const;

  /// The `plan` buffer.
  std::span<const std::uint32_t> plan();

  /// The start of a member's part of `weights`, which is all that `unpack` reads.
  std::size_t predicting_size() const { return job_.coefficients_at; }
  Parameters unpack(std::span<const float> part) const;

  /// Between a member's part and the order of a `MemberState`, which leaves out the tables.
  std::vector<float> variables_of(std::span<const float> part) const;
  void place_variables(std::span<const float> variables, std::span<float> part) const;

 private:
  void arrange(std::span<const Basis> bases, const Session& session);
  void arrange_embeddings(std::span<const Basis> bases);

  template <typename Record>
  std::uint32_t append(std::span<const Record> records);
  void add_tiles(Tasks& tasks, std::size_t item, std::size_t rows, std::size_t columns,
                 std::size_t height, std::size_t width);

  const Network& network_;
  JobRecord job_{};
  std::vector<LayerRecord> layers_;
  std::vector<EmbeddingRecord> embeddings_;
  std::vector<MemberRecord> members_;
  std::vector<std::uint32_t> plan_;
  std::map<std::pair<std::size_t, std::size_t>, Tasks> update_tasks_;  ///< By the tile's size.
};

}  // namespace sprat::gpu
