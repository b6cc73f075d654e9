// Everything in a checkpoint but its arrays, as JSON. docs/checkpoints.md lists the keys.
#pragma once

#include <string>
#include <string_view>

#include "store/checkpoint.h"

namespace sprat {

std::string describe_checkpoint(const Checkpoint& checkpoint);

/// The arrays are left empty. `name` is for messages.
Checkpoint parse_checkpoint_header(std::string_view text, const std::string& name);

bool same_plan(const SavedPlan& first, const SavedPlan& second);

/// `fault` is a clause: "there is no member".
[[noreturn]] void fail_damaged_checkpoint(const std::string& name, std::string_view fault);

}  // namespace sprat
