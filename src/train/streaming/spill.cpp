#include "train/streaming/spill.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "base/random.h"

namespace sprat::training {
namespace {

constexpr double most_block_bytes = 4 << 20;
constexpr std::size_t piece_floats = 1 << 16;
/// With buckets this large, even a terabyte is written in pieces of 64 KiB.
constexpr double most_bucket_bytes = 256 << 20;

std::span<float> floats_of(Dataset& data, Range rows) {
  return {data.row(rows.begin), rows.size() * data.stride()};
}

std::vector<RowIndex> shuffled_indices(std::size_t count, Random& random) {
  std::vector<RowIndex> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  random.shuffle(std::span(indices));
  return indices;
}

/// An external shuffle, with two passes over a file: a chunk of rows at a time is shuffled and
/// split among the file's buckets, and then each bucket is shuffled. Every bucket gets its share of
/// every stretch of the table, however that is sorted.
class BucketShuffle {
 public:
  BucketShuffle(system::ScratchFile& file, std::size_t rows, RowShape shape, std::size_t chunk_rows,
                Random& random, ThreadPool& pool)
      : file_(file),
        rows_(rows),
        buckets_(divide_up(rows, chunk_rows)),
        chunk_(divide_up(rows, buckets_), shape),
        random_(random),
        pool_(pool) {}

  /// `count` rows, one after the other.
  void add(const float* rows, std::size_t count) {
    const std::size_t stride = chunk_.stride();
    for (std::size_t taken = 0; count > 0; count -= taken, rows += taken * stride) {
      if (slots_.empty())
        slots_ = shuffled_indices(std::min(chunk_.rows(), rows_ - written_), random_);
      taken = std::min(count, slots_.size());
      for_each_piece(taken, [&](Range piece) {
        for (std::size_t row = piece.begin; row < piece.end; ++row)
          std::copy_n(rows + row * stride, stride, chunk_.row(slots_[slots_.size() - 1 - row]));
      });
      slots_.resize(slots_.size() - taken);
      if (slots_.empty()) scatter();
    }
  }

  void finish(FunctionRef<void()> poll) {
    slots_ = std::vector<RowIndex>();  // `order` takes its room.
    for (std::size_t bucket = 0; bucket < buckets_; ++bucket) {
      poll();
      const std::size_t size = filled(bucket, rows_);
      for_each_piece(size, [&](Range piece) {
        file_.read(offset(bucket, piece.begin), floats_of(chunk_, piece));
      });
      // Swapping the rows themselves would wait for memory at each, and on one thread.
      const std::vector<RowIndex> order = shuffled_indices(size, random_);
      for_each_piece(size, [&](Range piece) {
        const std::size_t stride = chunk_.stride();
        auto rows = Buffer<float>::uninitialized(piece.size() * stride);
        for (std::size_t row = 0; row < piece.size(); ++row)
          std::copy_n(chunk_.row(order[piece.begin + row]), stride, &rows[row * stride]);
        file_.write(offset(bucket, piece.begin), std::span(rows));
      });
    }
  }

 private:
  /// In parallel.
  void for_each_piece(std::size_t rows, FunctionRef<void(Range)> work) {
    const std::size_t size = divide_up(piece_floats, chunk_.stride());
    if (rows <= size) return work({0, rows});
    pool_.for_each(divide_up(rows, size), [&](std::size_t index) {
      work({index * size, std::min((index + 1) * size, rows)});
    });
  }

  /// Once `written` rows have been scattered.
  std::size_t filled(std::size_t bucket, std::size_t written) const {
    return (written + buckets_ - 1 - bucket) / buckets_;
  }

  std::uint64_t offset(std::size_t bucket, std::size_t row) const {
    const std::size_t start = bucket * (rows_ / buckets_) + std::min(bucket, rows_ % buckets_);
    return (start + row) * chunk_.stride() * sizeof(float);
  }

  void scatter() {
    const std::size_t after = std::min(written_ + chunk_.rows(), rows_);
    for (std::size_t bucket = 0, next = 0; bucket < buckets_; ++bucket) {
      const std::size_t count = filled(bucket, after) - filled(bucket, written_);
      file_.write(offset(bucket, filled(bucket, written_)),
                  floats_of(chunk_, {next, next + count}));
      next += count;
    }
    written_ = after;
  }

  system::ScratchFile& file_;
  std::size_t rows_;
  std::size_t buckets_;
  Dataset chunk_;
  Random& random_;
  ThreadPool& pool_;
  std::vector<RowIndex> slots_;  ///< Of the chunk, still empty.
  std::size_t written_ = 0;
};

class Spiller {
 public:
  Spiller(const TrainingRows& rows, const SpillPlan& plan, Context& context)
      : rows_(rows),
        total_(rows.rows().size()),
        plan_(plan),
        context_(context),
        random_(derive_seed(~plan.seed, 0)),
        file_(std::make_unique<system::ScratchFile>(total_ * rows.row_bytes())) {}

  /// The sample is the start of the shuffled file.
  Spilled shuffled() && {
    {
      BucketShuffle shuffle(*file_, total_, rows_.shape(),
                            rows_within(most_bucket_bytes, table::part::sample), random_,
                            context_.pool());
      for_each_block([&](Dataset& block) { shuffle.add(block.row(0), block.rows()); });
      shuffle.finish([&] { context_.poll(); });
    }
    Dataset sample(plan_.sample, rows_.shape());
    file_->read(0, floats_of(sample, {0, sample.rows()}));
    return finish(std::move(sample), {plan_.reserved, total_});
  }

  /// The sample is drawn on the way, by Knuth's Algorithm S.
  Spilled in_order() && {
    Dataset sample(plan_.sample, rows_.shape());
    std::vector<RowIndex> slots = shuffled_indices(sample.rows(), random_);
    std::size_t left = total_;
    std::size_t written = 0;
    for_each_block([&](Dataset& block) {
      std::size_t kept = 0;
      for (std::size_t row = 0; row < block.rows(); ++row) {
        if (random_.below(left--) < slots.size()) {
          const RowIndex slot = slots.back();
          slots.pop_back();
          std::copy_n(block.row(row), block.stride(), sample.row(slot));
          if (slot < plan_.reserved) continue;
        }
        if (kept != row) std::copy_n(block.row(row), block.stride(), block.row(kept));
        ++kept;
      }
      file_->write(written * rows_.row_bytes(), floats_of(block, {0, kept}));
      written += kept;
    });
    return finish(std::move(sample), {0, written});
  }

  /// A row is reserved by a draw that its copies share. Nothing if all or none are.
  std::optional<Spilled> with_copies_together() {
    std::size_t reserved = 0;
    for_each_row([&](const float*, bool reserves) { reserved += reserves ? 1 : 0; });
    if (reserved == 0 || reserved == total_) return std::nullopt;

    const std::size_t streamed = total_ - reserved;
    Dataset sample(std::max(plan_.sample, reserved), rows_.shape());
    std::vector<RowIndex> reserved_slots = shuffled_indices(reserved, random_);
    std::vector<RowIndex> other_slots = shuffled_indices(sample.rows() - reserved, random_);
    const auto keep = [&](const float* row, std::vector<RowIndex>& slots, std::size_t first) {
      std::copy_n(row, sample.stride(), sample.row(first + slots.back()));
      slots.pop_back();
    };
    std::optional<BucketShuffle> shuffle;
    if (plan_.shuffle) {
      shuffle.emplace(*file_, streamed, rows_.shape(),
                      rows_within(most_bucket_bytes, table::part::sample), random_,
                      context_.pool());
    }
    std::vector<float> pending;
    std::size_t written = 0;
    for_each_row([&](const float* row, bool reserves) {
      if (reserves) return keep(row, reserved_slots, 0);
      if (random_.below(streamed - written++) < other_slots.size())
        keep(row, other_slots, reserved);
      if (shuffle) return shuffle->add(row, 1);
      pending.insert(pending.end(), row, row + sample.stride());
      if (pending.size() < piece_floats && written < streamed) return;
      file_->write(written * rows_.row_bytes() - pending.size() * sizeof(float),
                   std::span(pending));
      pending.clear();
    });
    if (shuffle) shuffle->finish([&] { context_.poll(); });
    return finish(std::move(sample), {0, streamed});
  }

 private:
  std::size_t rows_within(double most, double share) const {
    const auto bytes = static_cast<std::size_t>(context_.budget().cap(most, share));
    return std::max<std::size_t>(bytes / (rows_.row_bytes() + sizeof(RowIndex)), 1);
  }

  void for_each_block(FunctionRef<void(Dataset&)> take) {
    digest_ = 0;
    Dataset block;
    rows_.rows().for_each_block(rows_within(most_block_bytes, table::part::spare),
                                [&](std::span<const std::uint32_t> some) {
                                  context_.poll();
                                  if (block.rows() != some.size())
                                    block = Dataset(some.size(), rows_.shape());
                                  rows_.encode(some, block, 0);
                                  if (plan_.with_digest) add_to_digest(block);
                                  take(block);
                                });
  }

  /// Calls `take(row, whether it is reserved)`.
  void for_each_row(FunctionRef<void(const float*, bool)> take) {
    std::uint64_t number = 0;
    for_each_block([&](Dataset& block) {
      for (std::size_t row = 0; row < block.rows(); ++row, ++number) {
        Random draw(derive_seed(plan_.seed, plan_.repeats->identity(block, row).value_or(number)));
        take(block.row(row), draw.below(total_) < plan_.reserved);
      }
    });
  }

  void add_to_digest(Dataset& block) {
    for (const float value : floats_of(block, {0, block.rows()}))
      digest_ = scramble(digest_ + golden_gamma + std::bit_cast<std::uint32_t>(value));
  }

  Spilled finish(Dataset sample, Range streamed) {
    return {std::move(sample),
            std::make_shared<const RowStream>(std::move(file_), streamed, rows_.shape(),
                                              context_.memory_budget(), random_.next()),
            total_ - streamed.size(), digest_};
  }

  const TrainingRows& rows_;
  std::size_t total_;
  const SpillPlan& plan_;
  Context& context_;
  std::uint64_t digest_ = 0;
  Random random_;
  std::unique_ptr<system::ScratchFile> file_;
};

}  // namespace

std::shared_ptr<const RowStream> shuffled_copy(const RowStream& source, FunctionRef<void()> poll) {
  const std::size_t total = source.rows();
  const std::size_t row_bytes = source.shape().stride() * sizeof(float);
  auto file = std::make_unique<system::ScratchFile>(total * row_bytes);
  const auto bucket_bytes = static_cast<std::size_t>(
      std::min(most_bucket_bytes, table::part::sample * static_cast<double>(source.memory())));
  Random random(0);
  ThreadPool alone(1);
  BucketShuffle shuffle(*file, total, source.shape(), divide_up(bucket_bytes, row_bytes), random,
                        alone);
  Dataset block(source.window_rows(0), source.shape());
  for (std::size_t first = 0; first < total; first += block.rows()) {
    poll();
    const Range rows = {first, std::min(first + block.rows(), total)};
    source.read(rows, block, 0);
    shuffle.add(block.row(0), rows.size());
  }
  shuffle.finish(poll);
  return std::make_shared<const RowStream>(std::move(file), Range{0, total}, source.shape(),
                                           source.memory(), random.next());
}

Spilled spill(const TrainingRows& rows, const SpillPlan& plan, Context& context) {
  Spiller spiller(rows, plan, context);
  if (plan.repeats != nullptr) {
    if (std::optional<Spilled> spilled = spiller.with_copies_together()) return std::move(*spilled);
  }
  return plan.shuffle ? std::move(spiller).shuffled() : std::move(spiller).in_order();
}

}  // namespace sprat::training
