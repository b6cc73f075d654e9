#include "doctor/phases.h"

#include <algorithm>
#include <cctype>
#include <functional>

#include "doctor/run.h"

namespace sprat::doctor {
namespace {

/// Whether it is one of those modules', or a submodule's.
bool is_under(const Frame* frame, std::initializer_list<std::string_view> modules) {
  const std::string& file = frame->file;
  return !frame->is_own() && std::ranges::any_of(modules, [&](std::string_view name) {
    return file.starts_with(name) && (file.size() == name.size() || file[name.size()] == '.');
  });
}

bool any_under(Frames stack, std::initializer_list<std::string_view> modules) {
  return std::ranges::any_of(stack, [&](const Frame* each) { return is_under(each, modules); });
}

/// With or without its class.
bool is_called(const Frame* frame, std::initializer_list<std::string_view> names) {
  const std::string_view function = frame->function;
  return std::ranges::count(names, function.substr(function.rfind('.') + 1)) > 0;
}

bool is_backward_or_update(Frames beneath) {
  for (const Frame* frame : beneath) {
    if (is_under(frame, {"torch.optim"})) {
      return !is_called(frame, {"__init__", "state_dict", "load_state_dict", "__getstate__"});
    }
    if (is_under(frame, {"torch"}) && is_called(frame, {"backward", "grad", "zero_grad"}))
      return true;
    if (is_under(frame, {"torch.nn.utils.clip_grad", "torch.amp.grad_scaler", "torch.cuda.amp",
                         "sprat.torch.training"})) {
      return true;
    }
  }
  return false;
}

/// Keras compiles a whole step into one call.
bool is_keras_step(Frames stack) {
  const auto is_list = [](const Frame* each) { return is_under(each, {"keras.src.callbacks"}); };
  const auto is_fit = [](const Frame* each) {
    return is_under(each, {"keras"}) && is_called(each, {"fit"});
  };
  const bool calls_back =
      std::any_of(std::ranges::find_if(stack, is_list), stack.end(), std::mem_fn(&Frame::is_own));
  return std::ranges::any_of(stack, is_fit) && !calls_back &&
         std::ranges::none_of(stack, is_side_job);
}

/// The user's own autograd function, or optimiser.
bool is_own_learner(Frames stack) {
  for (std::size_t i = 0; i < stack.size(); ++i) {
    if (!stack[i]->is_own()) continue;
    if (is_called(stack[i], {"backward"}) && any_under(stack.first(i), {"torch.autograd"}))
      return true;
    if (is_called(stack[i], {"step"}) && any_under(stack.first(i), {"torch.optim"})) return true;
  }
  return false;
}

}  // namespace

std::vector<const Frame*> stack_of(const Profile& profile, std::size_t call) {
  std::vector<const Frame*> stack;
  for (std::size_t next = call + 1; next > 0;) {
    const Call& each = profile.calls[next - 1];
    stack.push_back(&profile.frames[static_cast<std::size_t>(each.frame)]);
    next = static_cast<std::size_t>(each.caller);
  }
  std::ranges::reverse(stack);
  return stack;
}

Frames beneath_own(Frames stack) {
  std::size_t start = stack.size();
  while (start > 0 && !stack[start - 1]->is_own()) --start;
  return stack.subspan(start);
}

bool has_word(std::string_view text, std::initializer_list<std::string_view> parts) {
  const auto is_letter = [](char each) {
    return std::isalpha(static_cast<unsigned char>(each)) != 0;
  };
  return std::ranges::any_of(parts, [&](std::string_view part) {
    std::size_t at = text.find(part);
    while (at != text.npos && at > 0 && is_letter(part[0]) && is_letter(text[at - 1])) {
      at = text.find(part, at + 1);
    }
    return at != text.npos;
  });
}

bool has_call(Frames stack, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(stack, [&](const Frame* each) {
    return !each->is_own() && has_word(each->name() + "(", parts);
  });
}

bool is_loader(const Frame* frame) {
  return is_under(frame, {"torch.utils.data", "sprat.torch.loader", "accelerate.data_loader",
                          "lightning.pytorch.loops.fetchers", "pytorch_lightning.loops.fetchers",
                          "keras.src.trainers.data_adapters", "keras.src.trainers.epoch_iterator",
                          "tensorflow.python.data"});
}

bool is_validation(const Frame* frame) {
  return (!frame->is_own() && frame->file.ends_with(".evaluation_loop")) ||
         (is_under(frame, {"keras", "transformers"}) && is_called(frame, {"evaluate", "predict"}));
}

bool is_side_job(const Frame* frame) {
  const bool is_callback = !frame->is_own() &&
                           mentions(frame->file, {".callbacks.", ".loggers."}) &&
                           !frame->file.ends_with(".callback_list");
  return is_callback || is_validation(frame);
}

Phases::Phases(const Recording& recording, bool on_gpu) : recording_(recording), on_gpu_(on_gpu) {
  const Profile& profile = recording.profile;
  for (const SourceLine& each : profile.lines) lines_[{each.file, each.line}] = &each;

  // A sample that was read as a call returned may pair it with the next line, so one is not enough.
  std::map<const SourceLine*, std::pair<double, double>> seconds;  // Learning, and all.
  for (std::size_t i = 0; i < profile.calls.size(); ++i) {
    if (profile.calls[i].seconds <= 0) continue;
    const std::vector<const Frame*> stack = stack_of(profile, i);
    const bool learns = is_backward_or_update(beneath_own(stack)) || is_keras_step(stack);
    for (const Frame* frame : stack) {
      if (!frame->is_own()) continue;
      auto& [learning, all] = seconds[&line(*frame)];
      learning += learns ? profile.calls[i].seconds : 0;
      all += profile.calls[i].seconds;
    }
  }
  for (const auto& [each, sums] : seconds) {
    if (sums.first > 0.05 * sums.second) drivers_.insert(each);
  }

  for (const SourceLine& each : profile.lines) {
    if (!trains(each)) continue;
    const SourceLine* header = &line(each.file, each.header);
    while (headers_.insert(header).second) header = &line(header->file, header->header);
  }
  for (const SourceLine& each : profile.lines) {
    if (recording.script.extra["optimizers"] > 0 || !mentions(each.code, {".grad"})) continue;
    updates_.insert(&each);
    if (const SourceLine& header = line(each.file, each.header); !heads_training(header)) {
      updates_.insert(&header);
    }
  }
}

const SourceLine& Phases::line(const std::string& file, double number) const {
  static const SourceLine none;
  const auto found = lines_.find({file, number});
  return found == lines_.end() ? none : *found->second;
}

bool Phases::is_update(const SourceLine& own) const {
  const bool is_within = own.header > 0 && updates_.contains(&line(own.file, own.header));
  return recording_.script.steps > 0 && (updates_.contains(&own) || is_within);
}

/// A GPU works behind the script, so its time shows in whichever line next needs a result.
bool Phases::waits_for_gpu(const SourceLine& own, Frames beneath) const {
  const auto is_here = [&](const Sync& each) {
    return each.place.file == own.file && each.place.line == own.line;
  };
  const auto is_torchs = [](const Frame* each) {
    return each->file.empty() || is_under(each, {"torch._tensor", "torch._tensor_str"}) ||
           is_called(each, {"synchronize"});
  };
  return on_gpu_ && own.runs < 32 && std::ranges::all_of(beneath, is_torchs) &&
         (std::ranges::any_of(recording_.script.syncs, is_here) ||
          mentions(own.code, {".item(", ".cpu(", ".cuda(", ".to(", ".tolist(", "synchronize("}));
}

bool Phases::is_forward(Frames stack) const {
  const Frames beneath = beneath_own(stack);
  const bool in_module = any_under(stack, {"torch.nn", "torch._dynamo", "torch._inductor"});
  if (!recording_.profile.traced && recording_.script.steps > 0 && in_module) return true;

  // A line that was never traced may be a branch of the model, or another model.
  const SourceLine* innermost = nullptr;
  for (std::size_t i = 0; i < stack.size(); ++i) {
    if (!stack[i]->is_own()) continue;
    const SourceLine& own = line(*stack[i]);
    const bool is_untraced_part = own.runs == 0 && innermost != nullptr &&
                                  any_under(stack.first(i), {"torch.nn", "torch._dynamo"});
    if (!trains(own) && !is_untraced_part) return false;
    innermost = &own;
  }
  if (innermost == nullptr || std::ranges::any_of(stack, is_side_job)) return false;
  // A line that learns may also prepare its inputs, or be a whole framework's `fit`.
  if (any_under(beneath, {"torch.nn"})) return true;
  if (drivers_.contains(innermost) && !beneath.empty() && !beneath[0]->file.empty()) {
    return is_under(beneath[0], {"torch"});
  }
  return !any_under(beneath, {"numpy", "pandas", "scipy", "sklearn", "PIL", "copy"}) &&
         !has_call(beneath, {"torch.tensor", ".tolist", "np.", "sleep"});
}

Phase Phases::of(Frames stack) const {
  if (std::ranges::any_of(stack, is_loader)) return Phase::loading;
  const Frames beneath = beneath_own(stack);
  if (beneath.size() == stack.size()) return Phase::other;
  const SourceLine& own = line(*stack[stack.size() - beneath.size() - 1]);
  const bool is_own_in_keras = recording_.profile.traced && !drivers_.contains(&own);
  const bool learns = is_backward_or_update(beneath) ||
                      (is_keras_step(stack) && !is_own_in_keras) || is_own_learner(stack) ||
                      is_forward(stack) || is_update(own) || waits_for_gpu(own, beneath);
  return learns ? Phase::learning : Phase::other;
}

}  // namespace sprat::doctor
