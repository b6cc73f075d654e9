#include "backend/gpu/general/schedule.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/gpu/product.h"
#include "backend/gpu/tuner.h"

namespace sprat::gpu::general {
namespace {

// Rough costs on a modest card, in seconds.
constexpr double launch_cost = 7e-6;
constexpr double piece_cost = 1.5e-6;
constexpr double memory_wait = 4e-7;
constexpr double multiply_add_cost = 2.5e-11;  ///< On one multiprocessor.

struct Block {
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t slices = 1;
};

/// What the blocks of a segment must be like. Instructions that want different things are not
/// fused, since one group would be left with all the work.
enum class Cut {
  any,
  rows,     ///< Whole rows.
  columns,  ///< Whole columns.
  tiles,    ///< Those of a large product, which take both rows and columns apart.
  own,      ///< For one instruction alone.
};

struct Fusion {
  std::vector<Instruction> codes;
  Cut cut = Cut::any;
  Tile tile = modest_tile;
  Block extent;  ///< Of the largest result.
  Block block;

  std::size_t down() const { return divide_up(extent.height, block.height); }
  std::size_t across() const { return divide_up(extent.width, block.width); }
  std::size_t groups() const { return down() * across() * divide_up(extent.slices, block.slices); }
};

class Scheduler {
 public:
  Scheduler(Session& session, const Program& program) : session_(session), program_(program) {}

  Schedule run() const {
    Schedule spread = {program_.lists};
    for (Fusion& fusion : fuse_pass()) add_launches(spread, {&fusion, 1}, false);
    for (const std::vector<Instruction>& stage : program_.stages) {
      std::vector<Fusion> fusions;
      fusions.reserve(stage.size());
      for (const Instruction& code : stage) fusions.push_back({{code}, cut_for(code)});
      add_launches(spread, fusions, &stage == &program_.stages.back());
    }

    Fusion all = {program_.pass};
    for (const std::vector<Instruction>& stage : program_.stages)
      all.codes.insert(all.codes.end(), stage.begin(), stage.end());
    all.block = all.extent = extent_of(all);
    const double alone = group_seconds(all);
    // It is worth being a little slower, since launches this short would take a core of the host.
    const Path natural = alone < std::min(1.5 * spread.seconds(), 3e-4) ? Path::group : Path::tiled;
    if (session_.overrides().path.value_or(natural) == Path::tiled) return spread;
    Schedule single = {program_.lists, {}, true};
    const std::uint32_t at = write(single.plan, {&all, 1});
    single.launches = {{{kernel(modest_tile), 1, {}, {at, 0, early_clock, 1}}, alone}};
    return single;
  }

 private:
  const Kernel* kernel(Tile tile) const { return session_.kernel(general_source(tile)); }

  double products(const Instruction& code) const {
    return static_cast<double>(program_.height(code) * code.width) *
           static_cast<double>(program_.terms(code));
  }

  /// What it wants whatever it reads.
  Cut cut_for(const Instruction& code) const {
    if (code.pattern == product_pattern) {
      const bool large = code.width > 64 || (code.width > 32 && products(code) > 1e8);
      return large || code.height > 0 ? Cut::tiles : Cut::rows;
    }
    if (code.slices > 1 || code.pattern >= scatter_pattern) return Cut::own;
    // Slices are summed only for a batch that is too tall for blocks of whole columns.
    if (code.pattern == column_sum_pattern) return code.terms > 0 ? Cut::own : Cut::columns;
    return code.pattern == map_pattern ? Cut::any : Cut::rows;
  }

  /// The cut with which it could join `fusion`. A group may read only what it made itself.
  std::optional<Cut> joined(const Fusion& fusion, const Instruction& code) const {
    Cut cut = cut_for(code);
    if (cut == Cut::tiles || cut == Cut::own || fusion.cut == Cut::own) return std::nullopt;
    bool agreed = true;
    const auto want = [&](Cut wanted) {
      agreed = agreed && (cut == Cut::any || wanted == Cut::any || cut == wanted);
      if (cut == Cut::any) cut = wanted;
    };
    const auto read = [&](View view, bool other_columns) {
      for (const Instruction& earlier : fusion.codes) {
        if (view.at - earlier.out >= program_.height(earlier) * earlier.width) continue;
        if (other_columns) want(Cut::rows);
        if (view.down == 0) want(Cut::columns);
      }
    };
    const bool by_row = code.formula == f_embedding || code.pattern == product_pattern;
    for (const View view : code.operands) read(view, by_row || view.across == 0);
    read(code.base, code.base.across == 0);
    if (code.formula == f_columns) {
      const std::vector<std::uint32_t>& lists = program_.lists;
      for (std::size_t at = lists[code.i]; at < lists[code.i + code.width]; at += 3)
        read({lists[at], lists[at + 1], lists[at + 2]}, true);
    }
    want(fusion.cut);
    return agreed ? std::optional(cut) : std::nullopt;
  }

  std::vector<Fusion> fuse_pass() const {
    std::vector<Fusion> fusions;
    for (const Instruction& code : program_.pass) {
      const bool may_join = !fusions.empty() && session_.overrides().fused.value_or(true);
      const std::optional<Cut> cut = may_join ? joined(fusions.back(), code) : std::nullopt;
      if (!cut) fusions.emplace_back();
      fusions.back().codes.push_back(code);
      fusions.back().cut = cut.value_or(cut_for(code));
    }
    return fusions;
  }

  Block extent_of(const Fusion& fusion) const {
    Block extent;
    for (const Instruction& code : fusion.codes) {
      extent = {std::max(extent.height, program_.height(code)),
                std::max<std::size_t>(extent.width, code.width),
                std::max<std::size_t>(extent.slices, code.slices)};
    }
    return extent;
  }

  Tile best_tile(const Instruction& code) const {
    // Its slices stand one above the other.
    const Product product = {program_.height(code) * code.slices, code.width,
                             divide_up(program_.terms(code), code.slices)};
    return quickest_tile(session_, product, tiles_for(session_, products(code))).tile;
  }

  void cut_into_blocks(Fusion& fusion) const {
    const Block extent = fusion.extent = extent_of(fusion);
    const Instruction& first = fusion.codes.front();
    if (fusion.cut == Cut::tiles) {
      fusion.tile = best_tile(first);
      fusion.block = {fusion.tile.rows(), fusion.tile.columns()};
    } else if (fusion.cut == Cut::columns || first.pattern == column_sum_pattern) {
      fusion.block = {extent.height, summed_columns};
    } else {
      // With groups to spare, larger blocks spend less on fetching each instruction.
      const std::size_t elements =
          block_elements * std::clamp<std::size_t>(extent.height * extent.width >> 19, 1, 8);
      const std::size_t width =
          fusion.cut == Cut::rows ? extent.width : std::min(extent.width, elements);
      const bool multiplies =
          std::ranges::count(fusion.codes, unsigned{product_pattern}, &Instruction::pattern) > 0;
      const std::size_t height = std::bit_floor(std::max<std::size_t>(elements / width, 1));
      // A product takes its tiles in turn, so it leaves a small batch's rows to other groups.
      const std::size_t tile = modest_tile.rows();
      fusion.block = {!multiplies                 ? height
                      : extent.height > 64 * tile ? std::max(height, tile)
                                                  : tile,
                      width};
    }
  }

  /// For the first of its groups, which has the most to do.
  double group_seconds(const Fusion& fusion) const {
    double seconds = 0;
    for (const Instruction& code : fusion.codes) {
      const std::size_t height = std::min(fusion.block.height, program_.height(code));
      const std::size_t width = std::min<std::size_t>(fusion.block.width, code.width);
      const std::size_t slices = std::min<std::size_t>(fusion.block.slices, code.slices);
      const std::size_t terms = std::min(program_.terms(code), slices << code.span_bits);
      const auto waits = [&](std::size_t count) {
        return memory_wait * static_cast<double>(divide_up(count, fusion.tile.threads()));
      };
      seconds += piece_cost * static_cast<double>(slices);
      if (code.pattern == product_pattern) {
        const std::size_t area =
            round_up(height, fusion.tile.rows()) * round_up(width, fusion.tile.columns());
        seconds += waits(area) / 2 + multiply_add_cost * static_cast<double>(area * terms);
      } else if (code.pattern == scatter_pattern) {
        seconds += waits(height * width) * (1 + static_cast<double>(terms) / 8);
      } else {
        const bool has_parts = code.pattern == update_pattern || code.formula == f_gradient_square;
        seconds += waits(height * width * std::max<std::size_t>(terms, 1)) *
                   (has_parts ? 1 + code.i / 4.0 : 1);
      }
    }
    return seconds;
  }

  /// Returns where the launch is in `plan`.
  static std::uint32_t write(std::vector<std::uint32_t>& plan, std::span<const Fusion> fusions) {
    std::vector<Segment> segments;
    std::size_t groups = 0;
    for (const Fusion& fusion : fusions) {
      segments.push_back({word(groups), word(plan.size()), word(fusion.codes.size()),
                          word(fusion.block.height), word(fusion.block.width),
                          word(fusion.block.slices), word(fusion.down()), word(fusion.across())});
      groups += fusion.groups();
      for (const Instruction& code : fusion.codes) append(plan, code);
    }
    const std::uint32_t at = word(plan.size());
    plan.push_back(word(segments.size()));
    for (const Segment& segment : segments) append(plan, segment);
    return at;
  }

  /// Of `fusions` that need no order among them: a launch for each tile, cut up if it is long.
  void add_launches(Schedule& schedule, std::span<Fusion> fusions, bool last) const {
    for (Fusion& fusion : fusions) cut_into_blocks(fusion);
    const auto at_once = static_cast<double>(2 * session_.limits().units);
    while (!fusions.empty()) {
      const Tile tile = fusions.front().tile;
      const auto end = std::stable_partition(fusions.begin(), fusions.end(),
                                             [&](const Fusion& each) { return each.tile == tile; });
      const std::span<const Fusion> own(fusions.begin(), end);
      fusions = fusions.subspan(own.size());
      Launch next = {kernel(tile), 0, {}, {write(schedule.plan, own), 0, early_clock, 0}};
      if (last) next.numbers = {next.numbers[0], 0, late_clock, 1};
      double shared = 0;
      double longest = 0;
      const auto flush = [&] {
        schedule.launches.push_back({next, launch_cost + std::max(shared, longest)});
        next.numbers[1] += word(std::exchange(next.groups, 0));
        shared = longest = 0;
      };
      for (const Fusion& fusion : own) {
        const double seconds = group_seconds(fusion);
        for (std::size_t left = fusion.groups(); left > 0; --left) {
          if (shared > most_launch_seconds) flush();
          ++next.groups;
          shared += seconds / at_once;
          longest = std::max(longest, seconds);
        }
      }
      flush();
    }
  }

  Session& session_;
  const Program& program_;
};

}  // namespace

Schedule schedule(Session& session, const Program& program) {
  return Scheduler(session, program).run();
}

}  // namespace sprat::gpu::general
