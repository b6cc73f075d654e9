#include "backend/gpu/feed.h"

#include <algorithm>

#include "base/language.h"

namespace sprat::gpu {
namespace {

/// Large enough that a block's own costs vanish, and small enough that the first is soon there.
constexpr std::size_t block_words = std::size_t{2} << 20;

}  // namespace

Feed::Feed(Session& session, const Job& job, const Dataset& data, std::size_t spare_words)
    : session_(session), job_(job), data_(data) {
  for (const Member& member : job.members) list_size_ = std::max(list_size_, member.rows.size());
  batch_ = std::min(job.batch_size, list_size_);
  const std::size_t list_words = job.members.size() * list_size_;
  if (!session.overrides().block && list_words <= session.free_words())
    table_ = session.table(data, spare_words + list_words);
  if (table_) {
    upload_lists();
  } else {
    prepare_blocks();
  }
}

void Feed::upload_lists() {
  std::vector<RowIndex> lists(job_.members.size() * list_size_);
  for (std::size_t member = 0; member < job_.members.size(); ++member)
    std::ranges::copy(job_.members[member].rows, &lists[member * list_size_]);
  lists_ = session_.allocate(lists.size(), tr_later("the members' rows"));
  session_.write<RowIndex>(lists_, lists);
}

void Feed::prepare_blocks() {
  const std::size_t step_words = job_.members.size() * batch_ * data_.stride();
  const std::size_t words = std::min(block_words, session_.free_words() / 8);
  block_steps_ = session_.overrides().block.value_or(std::max<std::size_t>(words / step_words, 1));
  for (Array& block : blocks_)
    block = session_.allocate(block_steps_ * step_words, tr_later("the batches"));
  staging_.resize(block_steps_ * step_words);
  for (const Member& member : job_.members) cursors_.emplace_back(job_, member);
}

void Feed::reload() {
  if (table_) session_.write_table(*table_, {data_.row(0), data_.rows() * data_.stride()});
}

void Feed::seek(std::uint64_t step) {
  for (BatchCursor& cursor : cursors_) cursor.seek(step);
}

void Feed::supply(std::size_t steps, Buffers& buffers) {
  if (table_) {
    buffers.table = table_->get();
    buffers.rows = lists_.get();
    return;
  }
  const std::size_t members = cursors_.size();
  const std::size_t batch_words = batch_ * data_.stride();
  std::vector<BatchCursor> batches;
  for (std::size_t step = 0; step < steps; ++step) {
    for (BatchCursor& cursor : cursors_) {
      batches.push_back(cursor);
      cursor.advance();
    }
  }
  ThreadPool& pool = session_.pool();
  pool.run(pool.size(), [&](std::size_t worker) {
    std::vector<RowIndex> rows(batch_);
    const Range own = share(batches.size(), worker, pool.size());
    for (std::size_t batch = own.begin; batch < own.end; ++batch) {
      const std::size_t count = batches[batch].size();
      batches[batch].fill({0, count}, rows.data());
      float* next = &staging_[batch * batch_words];
      for (const RowIndex row : std::span(rows).first(count))
        next = std::copy_n(data_.row(row), data_.stride(), next);
    }
  });
  std::swap(blocks_[0], blocks_[1]);
  session_.write_table(blocks_[0], std::span(staging_).first(steps * members * batch_words));
  buffers.table = blocks_[0].get();
}

}  // namespace sprat::gpu
