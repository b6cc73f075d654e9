#include <algorithm>
#include <map>
#include <set>

#include "doctor/run.h"
#include "report/doctor/profile_pictures.h"
#include "report/doctor/stacks.h"
#include "report/doctor/summary.h"

namespace sprat::report {
namespace {

constexpr double least_remarked_share = 0.02;

/// By file, and then by line.
class Sources {
 public:
  explicit Sources(const DoctorReport& report) : report_(report), tr_(report.language) {
    for (const doctor::SourceLine& line : report.recording.profile.lines) {
      if (line.code.empty()) continue;
      files_[line.file][line.line] = {
          .number = line.line, .indent = line.indent, .code = line.code, .colour = colour_of({})};
    }
    for (const doctor::HotLine& line : report.diagnosis.hot_lines) heat(line);
    add_totals();
    if (files_.empty()) return;
    for (const doctor::Finding& finding : report.diagnosis.findings) mark(finding);
  }

  std::vector<Listing> listings() const {
    std::vector<Listing> listings;
    for (const auto& [file, lines] : files_) {
      listings.push_back({file, {}});
      for (const auto& entry : lines) listings.back().lines.push_back(entry.second);
    }
    std::ranges::stable_sort(listings, std::greater(), [](const Listing& listing) {
      double share = 0;
      for (const Listing::Line& line : listing.lines) share += line.share;
      return share;
    });
    return listings;
  }

 private:
  /// A line that the profile lacks, such as one that changed a setting, is set level with the next.
  Listing::Line& line_at(const doctor::Place& place) {
    auto& lines = files_[place.file];
    const auto next = lines.upper_bound(place.line);
    const Listing::Line line{.number = place.line,
                             .indent = next == lines.end() ? 0 : next->second.indent,
                             .code = place.code,
                             .colour = colour_of({})};
    return lines.try_emplace(place.line, line).first->second;
  }

  void heat(const doctor::HotLine& hot) {
    if (hot.place.code.empty() && hot.share < least_remarked_share) return;
    Listing::Line& line = line_at(hot.place);
    const std::string phase = name_of(hot.phase, report_.diagnosis, tr_);
    line.share = hot.share;
    line.tip = tr_(phase.empty() ? Text{"{0:s}", "{0:s}"} : Text{"{0:s}, {1}", "{0:s}，{1}"},
                   {hot.seconds, phase});
    line.colour = phase.empty() ? colour_without_phases : colour_of(hot.phase);
    if (!hot.call.empty() && hot.share >= least_remarked_share)
      line.remark = tr_({"in {0}", "耗时在 {0}"}, {hot.call});
  }

  void add_totals() {
    const doctor::Profile& profile = report_.recording.profile;
    const double whole = profile.seconds();
    for (const Stack& stack : stacks_of(profile, &doctor::Call::seconds)) {
      std::set<Listing::Line*> lines;  // A recursive call counts once.
      for (const doctor::Frame* frame : stack.frames) {
        const auto file = files_.find(frame->file);
        if (file != files_.end() && file->second.contains(frame->line))
          lines.insert(&file->second.at(frame->line));
      }
      for (Listing::Line* line : lines) line->total += doctor::ratio(stack.seconds, whole);
    }
  }

  /// The worst comes first, and gives the tone.
  void mark(const doctor::Finding& finding) {
    if (finding.place.code.empty() || finding.place.line <= 0) return;
    Listing::Line& line = line_at(finding.place);
    if (line.tone) line.finding += tr_({"; ", "；"});
    if (!line.tone) line.tone = tone_of(finding.severity);
    line.finding +=
        tr_({"{0}: {1}", "{0}：{1}"}, {tr_(name_of(finding.severity)), tr_(finding.title)});
  }

  const DoctorReport& report_;
  Translator tr_;
  std::map<std::string, std::map<double, Listing::Line>> files_;
};

}  // namespace

std::vector<Listing> listings_of(const DoctorReport& report) { return Sources(report).listings(); }

}  // namespace sprat::report
