#include "backend/gpu/general/variables.h"

#include <algorithm>
#include <cmath>

#include "base/language.h"

namespace sprat::gpu::general {
namespace {

/// A count of steps is a float, to which adding 1 does nothing from here on.
constexpr double last_count = 0x1p24;

double counted(double steps, std::size_t more) {
  return std::max(steps, std::min(steps + static_cast<double>(more), last_count));
}

/// `count` is 1 for the first update.
RuleRecord record_of(const graph::Rule& rule, double count) {
  static_assert(static_cast<int>(graph::Method::adam) == adam_method &&
                static_cast<int>(graph::Method::rmsprop) == rmsprop_method);
  const bool sgd = rule.method == graph::Method::sgd;
  const bool adam = rule.method == graph::Method::adam;
  const bool variant = sgd ? rule.nesterov : adam ? rule.amsgrad : rule.centered;
  const bool decoupled = adam && rule.decoupled;
  const auto correction = [&](double beta) { return adam ? 1 - std::pow(beta, count) : 1; };
  const auto single = [](double number) { return static_cast<float>(number); };
  return {.method = static_cast<unsigned>(rule.method),
          .variant = variant ? 1U : 0U,
          .first = count == 1 ? 1U : 0U,
          .sign = rule.maximize ? -1.0F : 1.0F,
          .decay = single(decoupled ? 0 : rule.decay),
          .shrink = single(decoupled ? 1 - rule.rate * rule.decay : 1),
          .rate = single(rule.rate / correction(rule.momentum)),
          .momentum = single(rule.momentum),
          .intake = single(1 - (sgd ? rule.dampening : rule.momentum)),
          .smoothing = single(rule.smoothing),
          .square_intake = single(1 - rule.smoothing),
          .root_correction = single(std::sqrt(correction(rule.smoothing))),
          .epsilon = single(rule.epsilon)};
}

std::vector<bool> changing_tensors(const graph::Graph& graph) {
  std::vector<bool> changing;
  for (const graph::Tensor& tensor : graph.tensors()) changing.push_back(tensor.trainable);
  for (const graph::Layer& layer : graph.layers()) {
    const auto* norm = std::get_if<graph::BatchNorm>(&layer.operation);
    if (norm != nullptr && norm->training && norm->running)
      changing[norm->running->mean] = changing[norm->running->variance] = true;
  }
  return changing;
}

/// Calls `visit(array, its size, its offset)` for those that lie in `words` of `space`.
void for_each_array(VariableSpan variables, std::span<const Slot> slots, Space space, Range words,
                    const auto& visit) {
  for (std::size_t id = 0; id < slots.size(); ++id) {
    const graph::Variable& own = variables[id];
    const Slot& slot = slots[id];
    for (const auto& [array, at] : {std::pair(own.value, slot.value),
                                    {own.gradient, slot.gradient},
                                    {own.mean, slot.mean},
                                    {own.square, slot.square},
                                    {own.extra, slot.extra}}) {
      const std::size_t offset = offset_of(at);
      if (at != 0 && at >> space_shift == space && offset >= words.begin && offset < words.end)
        visit(array, own.size, offset - words.begin);
    }
  }
}

}  // namespace

bool Variables::load(VariableSpan variables) {
  host_.assign(variables.begin(), variables.end());
  ahead_of_host_ = false;
  cohorts_.clear();
  Arena values(variable_space);
  Arena state(state_space);
  std::vector<Slot> slots(host_.size());
  values.take(1);  // At `one_at`.
  const std::vector<bool> changing = changing_tensors(graph_);
  for (const bool changes : {false, true}) {
    changing_at_ = values.size();
    for (std::size_t id = 0; id < slots.size(); ++id) {
      if (changing[id] == changes) slots[id].value = values.take(host_[id].size);
    }
  }
  const std::size_t gradients_at = values.size();
  for (std::size_t id = 0; id < slots.size(); ++id) {
    if (!graph_.tensors()[id].trainable) continue;
    const graph::Variable& own = host_[id];
    const auto keep = [&](const float* array) {
      return array != nullptr ? state.take(own.size) : 0;
    };
    const Cohort cohort = {own.group, own.steps != nullptr ? *own.steps : 0};
    const auto rule =
        static_cast<std::size_t>(std::ranges::find(cohorts_, cohort) - cohorts_.begin());
    if (rule == cohorts_.size()) cohorts_.push_back(cohort);
    slots[id] = {slots[id].value,  values.take(own.size), keep(own.mean),
                 keep(own.square), keep(own.extra),       word(rule)};
  }

  const bool moved = !values_ || !state_ || slots != slots_;
  if (moved) {
    values_ = {};
    state_ = {};
    slots_ = std::move(slots);
    session_.require(static_cast<double>(values.size() + state.size()),
                     static_cast<double>(std::max(values.size(), state.size())),
                     tr_later("the network"), smaller_network);
    values_ = session_.allocate(values.size(), tr_later("the network"), smaller_network);
    state_ = session_.allocate(state.size(), tr_later("the network"), smaller_network);
  }
  const auto upload = [&](const Array& buffer, Space space, std::size_t size) {
    std::vector<float> words(size, 1);
    for_each_array(host_, slots_, space, {0, size}, [&](float* array, auto count, auto offset) {
      std::copy_n(array, count, words.data() + offset);
    });
    session_.write<float>(buffer, words);
  };
  upload(values_, variable_space, gradients_at);
  upload(state_, state_space, state.size());
  return moved;
}

void Variables::store() {
  if (!ahead_of_host_) return;
  const auto download = [&](const Array& buffer, Space space, Range part) {
    std::vector<float> words;
    for_each_array(host_, slots_, space, part, [&](float* array, auto count, auto offset) {
      if (words.empty()) {
        words.resize(part.size());
        session_.read(buffer, part.begin, words);
      }
      std::copy_n(words.data() + offset, count, array);
    });
  };
  download(values_, variable_space, {changing_at_, values_.size()});
  download(state_, state_space, {0, state_.size()});
  for (std::size_t id = 0; id < slots_.size(); ++id) {
    if (slots_[id].gradient != 0 && host_[id].steps != nullptr)
      *host_[id].steps = static_cast<float>(cohorts_[slots_[id].rule].steps);
  }
  ahead_of_host_ = false;
}

void Variables::bind(Buffers& buffers) const {
  buffers.weights = values_.get();
  buffers.means = state_.get();
}

void Variables::append_rules(std::vector<std::uint32_t>& words, std::span<const graph::Rule> rules,
                             std::size_t steps) const {
  for (std::size_t step = 1; step <= steps; ++step) {
    for (const Cohort& cohort : cohorts_)
      append(words, record_of(rules[cohort.group], counted(cohort.steps, step)));
  }
}

void Variables::count_steps(std::size_t steps) {
  for (Cohort& cohort : cohorts_) cohort.steps = counted(cohort.steps, steps);
  ahead_of_host_ = ahead_of_host_ || steps > 0;
}

}  // namespace sprat::gpu::general
