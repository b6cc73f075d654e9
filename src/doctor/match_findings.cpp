#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>
#include <tuple>

#include "base/text.h"
#include "doctor/compare.h"
#include "doctor/run.h"

namespace sprat::doctor {
namespace {

/// Its names and numbers.
std::set<std::string> tokens_in(std::string code) {
  const auto is_mark = [](unsigned char c) { return c < 0x80 && c != '_' && std::isalnum(c) == 0; };
  std::ranges::replace_if(code, is_mark, ' ');
  std::set<std::string> tokens;
  for (const std::string_view token : split(code, ' ')) tokens.emplace(token);
  return tokens;
}

/// Dice's coefficient of their tokens, from 0 to 1.
double likeness(const std::string& first, const std::string& second) {
  const std::set<std::string> a = tokens_in(first);
  const std::set<std::string> b = tokens_in(second);
  const auto shared = std::ranges::count_if(a, [&](const auto& each) { return b.contains(each); });
  return ratio(2 * static_cast<double>(shared), static_cast<double>(a.size() + b.size()));
}

struct Candidate {
  std::size_t before = 0;
  std::size_t after = 0;
  double likeness = 0;
  bool same_file = false;
  double distance = 0;

  auto rank() const { return std::tuple(-likeness, !same_file, distance); }
};

/// The likeliest first. The file need not be the same, since a cure is often tried on a copy.
std::vector<Candidate> candidates_among(const std::vector<Finding>& before,
                                        const std::vector<Finding>& after) {
  std::vector<Candidate> candidates;
  for (std::size_t i = 0; i < before.size(); ++i) {
    for (std::size_t j = 0; j < after.size(); ++j) {
      if (before[i].cause != after[j].cause) continue;
      const Place& was = before[i].place;
      const Place& is = after[j].place;
      const Candidate pair{i, j, likeness(was.code, is.code), was.file == is.file,
                           std::abs(was.line - is.line)};
      const bool rewritten_in_place = pair.same_file && pair.distance == 0;
      if (pair.likeness > 0.5 || rewritten_in_place || was.code.empty() || is.code.empty())
        candidates.push_back(pair);
    }
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::rank);
  return candidates;
}

}  // namespace

std::vector<FindingPair> match_findings(const std::vector<Finding>& before,
                                        const std::vector<Finding>& after) {
  std::vector<bool> stayed(before.size());
  std::vector<std::optional<Finding>> earlier(after.size());
  for (const Candidate& pair : candidates_among(before, after)) {
    if (stayed[pair.before] || earlier[pair.after]) continue;
    stayed[pair.before] = true;
    earlier[pair.after] = before[pair.before];
  }
  std::vector<FindingPair> pairs;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (!stayed[i]) pairs.push_back({before[i], {}});
  }
  for (const bool is_old : {false, true}) {
    for (std::size_t j = 0; j < after.size(); ++j) {
      if (earlier[j].has_value() == is_old) pairs.push_back({earlier[j], after[j]});
    }
  }
  return pairs;
}

}  // namespace sprat::doctor
