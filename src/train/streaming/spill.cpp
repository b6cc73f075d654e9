#include "train/streaming/spill.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "base/random.h"

namespace sprat::training {
namespace {

constexpr double most_block_bytes = 4 << 20;
/// With piles this large, even a terabyte is written in pieces of 64 KiB.
constexpr double most_pile_bytes = 256 << 20;

std::span<float> floats_of(Dataset& data, Range rows) {
  return {data.row(rows.begin), rows.size() * data.stride()};
}

std::vector<RowIndex> shuffled_indices(std::size_t count, Random& random) {
  std::vector<RowIndex> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  random.shuffle(std::span(indices));
  return indices;
}

/// Shuffles a file with two passes over it, as one would a pack of cards too large to hold: a
/// handful at a time is shuffled and dealt onto piles, and then each pile is shuffled. Every pile
/// gets its share of every stretch of the table, however that is sorted.
class Dealer {
 public:
  Dealer(system::ScratchFile& file, std::size_t rows, RowShape shape, std::size_t hand_rows,
         Random& random)
      : file_(file),
        rows_(rows),
        piles_(divide_up(rows, hand_rows)),
        hand_(divide_up(rows, piles_), shape),
        random_(random) {}

  void add(const float* row) {
    if (slots_.empty()) slots_ = shuffled_indices(std::min(hand_.rows(), rows_ - dealt_), random_);
    std::copy_n(row, hand_.stride(), hand_.row(slots_.back()));
    slots_.pop_back();
    if (slots_.empty()) deal();
  }

  void shuffle_piles(Context& context) {
    for (std::size_t pile = 0; pile < piles_; ++pile) {
      context.poll();
      const std::size_t size = height(pile, rows_);
      file_.read(offset(pile, 0), floats_of(hand_, {0, size}));
      for (std::size_t left = size; left > 1; --left) {
        if (const std::size_t other = random_.below(left); other != left - 1)
          std::swap_ranges(hand_.row(left - 1), hand_.row(left), hand_.row(other));
      }
      file_.write(offset(pile, 0), floats_of(hand_, {0, size}));
    }
  }

 private:
  /// Once `dealt` rows have gone round.
  std::size_t height(std::size_t pile, std::size_t dealt) const {
    return (dealt + piles_ - 1 - pile) / piles_;
  }

  std::uint64_t offset(std::size_t pile, std::size_t row) const {
    const std::size_t start = pile * (rows_ / piles_) + std::min(pile, rows_ % piles_);
    return (start + row) * hand_.stride() * sizeof(float);
  }

  void deal() {
    const std::size_t after = std::min(dealt_ + hand_.rows(), rows_);
    for (std::size_t pile = 0, next = 0; pile < piles_; ++pile) {
      const std::size_t count = height(pile, after) - height(pile, dealt_);
      file_.write(offset(pile, height(pile, dealt_)), floats_of(hand_, {next, next + count}));
      next += count;
    }
    dealt_ = after;
  }

  system::ScratchFile& file_;
  std::size_t rows_;
  std::size_t piles_;
  Dataset hand_;
  Random& random_;
  std::vector<RowIndex> slots_;  ///< Of the hand, still empty.
  std::size_t dealt_ = 0;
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
      Dealer dealer(*file_, total_, rows_.shape(),
                    rows_within(most_pile_bytes, table::part::sample), random_);
      for_each_block([&](Dataset& block) {
        for (std::size_t row = 0; row < block.rows(); ++row) dealer.add(block.row(row));
      });
      dealer.shuffle_piles(context_);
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

 private:
  std::size_t rows_within(double most, double share) const {
    const auto room = static_cast<std::size_t>(context_.budget().cap(most, share));
    return std::max<std::size_t>(room / (rows_.row_bytes() + sizeof(RowIndex)), 1);
  }

  void for_each_block(FunctionRef<void(Dataset&)> take) {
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

  void add_to_digest(Dataset& block) {
    for (const float value : floats_of(block, {0, block.rows()}))
      digest_ = scramble(digest_ + golden_gamma + std::bit_cast<std::uint32_t>(value));
  }

  Spilled finish(Dataset sample, Range streamed) {
    return {std::move(sample),
            std::make_shared<const RowStream>(std::move(file_), streamed, rows_.shape(),
                                              context_.memory_budget(), random_.next()),
            digest_};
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

Spilled spill(const TrainingRows& rows, const SpillPlan& plan, Context& context) {
  Spiller spiller(rows, plan, context);
  return plan.shuffle ? std::move(spiller).shuffled() : std::move(spiller).in_order();
}

}  // namespace sprat::training
