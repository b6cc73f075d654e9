// The JSON at the start of a checkpoint.
#pragma once

#include "store/checkpoint.h"

namespace sprat::store {

std::string describe_checkpoint(const Checkpoint& checkpoint);

/// The arrays are left empty. `name` is for messages.
Checkpoint parse_checkpoint_header(std::string_view text, const std::string& name);

/// `fault` is a clause: "there is no member".
[[noreturn]] void fail_damaged_checkpoint(const std::string& name, std::string_view fault);

}  // namespace sprat::store
