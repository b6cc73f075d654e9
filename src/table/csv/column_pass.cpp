#include "table/csv/column_pass.h"

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "table/csv/column_parsers.h"
#include "table/csv/token_block.h"

namespace sprat::table {
namespace {

/// Of one chunk, for each task.
using Batches = std::vector<std::optional<ColumnBatch>>;

class ColumnPass {
 public:
  ColumnPass(const ChunkIndex& index, std::span<const ColumnTask> tasks, const CellCounter& counter,
             ThreadPool& pool)
      : index_(index), tasks_(tasks), counter_(counter), pool_(pool), held_(index.chunks().size()) {
    for (const ColumnTask& task : tasks) {
      if (task.writer != nullptr) written_.push_back(positions_.size());
      positions_.push_back(task.state->position);
    }
  }

  RowIssues run() && {
    index_.for_each_chunk([&](const Chunk& chunk, RowCursor& cursor) { read(chunk, cursor); },
                          [&](Range wave) { write(wave); });
    for_each_writer([&](std::size_t slot) { tasks_[slot].writer->finish(); });
    return issues_;
  }

 private:
  void read(const Chunk& chunk, RowCursor& cursor) {
    const ChunkContext context = {index_.body(), counter_, chunk.first_row};
    Batches batches(tasks_.size());
    std::vector<ColumnStats> stats(tasks_.size());
    std::vector<std::unique_ptr<ColumnParser>> parsers;
    for (std::size_t slot = 0; slot < tasks_.size(); ++slot) {
      const ColumnTask& task = tasks_[slot];
      if (task.writer != nullptr || task.state->floats_with)
        batches[slot].emplace(task.state->column,
                              Range{chunk.first_row, chunk.first_row + chunk.rows});
      parsers.push_back(make_parser(context, task, stats[slot], batches[slot]));
    }

    for (TokenBlock block(index_.body(), chunk.text, cursor, chunk.rows, positions_);
         block.next();) {
      for (std::size_t slot = 0; slot < parsers.size(); ++slot)
        parsers[slot]->add(block.tokens(slot), block.first_row());
    }
    cursor.next_row();  // For the issues among the lines after the last row.

    for (std::size_t slot = 0; slot < tasks_.size(); ++slot) {
      std::exchange(parsers[slot], nullptr)->finish();
      if (tasks_[slot].writer != nullptr || !batches[slot]) continue;
      // With words or dates, the column will be read again.
      if (stats[slot].count(Forms{Form::word} | date_forms) == 0) batches[slot]->store();
      batches[slot].reset();
    }
    if (!written_.empty()) held_[chunk.index] = std::move(batches);

    const std::scoped_lock lock(mutex_);
    for (std::size_t slot = 0; slot < tasks_.size(); ++slot) {
      if (tasks_[slot].counts) tasks_[slot].state->stats.merge(stats[slot]);
    }
    issues_.merge(cursor.issues());
  }

  static std::unique_ptr<ColumnParser> make_parser(const ChunkContext& chunk,
                                                   const ColumnTask& task, ColumnStats& stats,
                                                   std::optional<ColumnBatch>& batch) {
    if (task.writer == nullptr)
      return number_scanner(chunk, stats, batch ? batch->floats : std::span<float>());
    if (task.state->column.is_coded())
      return level_parser(chunk, task.counts ? &stats : nullptr, *batch);
    return value_parser(chunk, *task.state, *batch);
  }

  void write(Range wave) {
    for_each_writer([&](std::size_t slot) {
      for (std::size_t at = wave.begin; at < wave.end; ++at)
        tasks_[slot].writer->add(*held_[at][slot]);
    });
    for (std::size_t at = wave.begin; at < wave.end; ++at) held_[at] = Batches();
  }

  /// A table of one chunk starts no thread.
  void for_each_writer(FunctionRef<void(std::size_t)> work) {
    if (held_.size() > 1)
      return pool_.for_each(written_.size(), [&](std::size_t at) { work(written_[at]); });
    for (const std::size_t slot : written_) work(slot);
  }

  const ChunkIndex& index_;
  std::span<const ColumnTask> tasks_;
  const CellCounter& counter_;
  ThreadPool& pool_;
  std::vector<std::size_t> positions_;
  std::vector<std::size_t> written_;  ///< The tasks that have a writer.
  std::vector<Batches> held_;         ///< By chunk, until its wave is written.
  std::mutex mutex_;
  RowIssues issues_;
};

}  // namespace

RowIssues pass_over_columns(const ChunkIndex& index, std::span<const ColumnTask> tasks,
                            const CellCounter& counter, ThreadPool& pool) {
  return ColumnPass(index, tasks, counter, pool).run();
}

}  // namespace sprat::table
