#include "system/processes.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace sprat::system {

void ProcessTree::disown() {
  members();
  std::erase_if(births_, [&](const auto& entry) { return entry.first != root_; });
}

std::vector<ProcessStatus> ProcessTree::members() {
  const bool first = seen_.empty();
  std::vector<ProcessId> all = all_processes();
  std::vector<ProcessStatus> members;
  std::vector<ProcessStatus> fresh;
  for (const ProcessId id : all) {
    const auto known = births_.find(id);
    const bool stranger =
        known == births_.end() && std::binary_search(seen_.begin(), seen_.end(), id);
    if (stranger) continue;
    auto status = process_status(id);
    if (!status) continue;
    const bool member =
        known != births_.end() ? known->second == status->birth : first && id == root_;
    (member ? members : fresh).push_back(std::move(*status));
  }
  seen_ = std::move(all);
  if (first && !members.empty()) births_[root_] = members[0].birth;

  // Ids wrap around, so a child may be listed before its parent.
  for (bool grew = true; grew;) {
    grew = false;
    for (ProcessStatus& status : fresh) {
      if (status.id == 0 || !births_.contains(status.parent)) continue;
      births_[status.id] = status.birth;
      members.push_back(std::exchange(status, {}));
      grew = true;
    }
  }

  std::sort(members.begin(), members.end(), [](const ProcessStatus& a, const ProcessStatus& b) {
    return std::tie(a.birth, a.id) < std::tie(b.birth, b.id);
  });
  births_.clear();
  for (const ProcessStatus& status : members) births_[status.id] = status.birth;
  return members;
}

}  // namespace sprat::system
