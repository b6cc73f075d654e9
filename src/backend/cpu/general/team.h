// Running the general path on one thread or several.
#pragma once

#include <algorithm>

#include "backend/cpu/engine.h"

namespace sprat::cpu::general {

inline void meet(const Team& team) {
  if (team.size > 1) team.barrier.wait();
}

/// How many threads `work`, in multiplications, keeps busy for longer than it takes to wake them.
inline std::size_t threads_for(const ThreadPool& pool, double work) {
  constexpr double least = 3e6;
  return static_cast<std::size_t>(std::clamp(work / least, 1.0, static_cast<double>(pool.size())));
}

/// Calls `work(team)` on `threads` of the pool's at once. It must not throw.
template <typename Work>
void as_team(ThreadPool& pool, std::size_t threads, const Work& work) {
  if (threads == 1) {
    static Barrier alone(1);
    return work(Team{0, 1, alone});
  }
  Barrier barrier(threads);
  pool.run(threads, [&](std::size_t rank) { work(Team{rank, threads, barrier}); });
}

}  // namespace sprat::cpu::general
