// The report's forms, on a profile and a diagnosis that are made up.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "report/doctor/profile_pictures.h"
#include "report/text/format.h"

namespace sprat::report {
namespace {

using doctor::Phase;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// A loop of 10 s: 6 in saving, 3 in learning and 1 in loading.
class ProfileReport : public testing::Test {
 protected:
  ProfileReport() {
    recording.ending.kind = "exit";
    recording.machine.cores = 2;
    recording.script = {.loop_start = 2, .loop_end = 12};
    doctor::Profile& profile = recording.profile;
    profile.frames = {{"<module>", "a.py", 30}, {"train", "a.py", 14},  {"savez", "numpy"},
                      {"_savez", "numpy"},      {"compress", "zlib"},   {"train", "a.py", 11},
                      {"train", "a.py", 10},    {"<module>", "a.py", 2}};
    profile.calls = {{0, 0},      {1, 1},    {2, 2},    {3, 3, 0.1},
                     {4, 4, 5.9}, {1, 5, 3}, {1, 6, 1}, {0, 7, 0, 2}};
    profile.lines = {{"a.py", 10, "for x in loader:", 4},
                     {"a.py", 11, "model(x).backward()", 8},
                     {"a.py", 12, "", 8},
                     {"a.py", 14, "np.savez(path)", 8},
                     {"a.py", 30, "train()"}};
    diagnosis.phases.assign(profile.calls.size(), Phase::other);
    diagnosis.phases[5] = Phase::learning;
    diagnosis.phases[6] = Phase::loading;
    diagnosis.hot_lines = {{{"a.py", 14, "np.savez(path)"}, 0.6, 6, Phase::other, "numpy.savez"},
                           {{"a.py", 11, "model(x).backward()"}, 0.3, 3, Phase::learning},
                           {{"a.py", 10, "for x in loader:"}, 0.1, 1, Phase::loading}};
    diagnosis.time = {{"before", {"setting up"}, 2},
                      {"starting_workers", {"starting workers"}, 0.5},
                      {"waiting", {"waiting for batches"}, 0.5},
                      {"computing", {"computing"}, 9}};
    diagnosis.loop = {
        {"learning", {"learning"}, 3}, {"loading", {"loading"}, 1}, {"other", {"the rest"}, 6}};
    diagnosis.checked = {{{"Everything was checked."}}};
  }

  DoctorReport made() const { return {recording, diagnosis, Language::english}; }
  std::string text(const system::Terminal& terminal = {}) const {
    return as_text(made(), terminal);
  }
  nlohmann::json json() const { return nlohmann::json::parse(as_json(made())); }

  Recording recording{.command = {"python", "a.py"}, .mode = "watch", .seconds = 12};
  doctor::Diagnosis diagnosis;
};

TEST_F(ProfileReport, TheLoopIsDividedOnceAndItsLinesFollow) {
  EXPECT_THAT(text(), HasSubstr(R"(
Where the time went
  setting up         2.0 s  17%  #####
  the training loop   10 s  83%  #########################

Within the loop
  learning             3.0 s  30%  #########
  loading              1.0 s  10%  ###
    starting workers  500 ms   5%  ##
  the rest             6.0 s  60%  ##################

The hottest lines, by share of the loop
   60%   a.py:14 (the rest), in numpy.savez
           np.savez(path)
   30%   a.py:11 (learning)
           model(x).backward()
)"));
}

TEST_F(ProfileReport, OnlyTheFirstFewLinesThatMatterAreShownAndTheirCodeFits) {
  diagnosis.hot_lines[2].share = 0.015;
  EXPECT_THAT(text(), Not(HasSubstr("a.py:10")));
  diagnosis.hot_lines.assign(6, {{"a.py", 1, std::string(200, 'x')}, 0.1});
  diagnosis.hot_lines[5].place.line = 6;
  EXPECT_THAT(text(), Not(HasSubstr("a.py:6")));
  EXPECT_THAT(text({.interactive = true, .width = 60}),
              HasSubstr(" " + std::string(45, 'x') + "...\n"));
}

TEST_F(ProfileReport, TheHeadlineClaimsNoMoreThanWasSeen) {
  EXPECT_THAT(text(), HasSubstr("\nNo fault was found.\n  Everything was checked.\n"));
  EXPECT_THAT(as_html(made()), HasSubstr("Everything was checked."));
  recording.ending.status = 1;
  EXPECT_THAT(text(), HasSubstr("No known fault was found."));
  recording.ending.status = 0;
  diagnosis.loop.clear();
  EXPECT_THAT(text(), HasSubstr("No known fault was found."));
  EXPECT_THAT(text(), HasSubstr("waiting for batches"));
  EXPECT_THAT(text(), HasSubstr("a.py:14, in numpy.savez\n"));
  EXPECT_TRUE(json()["loop"].is_null() && json()["hot_lines"][0]["phase"].is_null());
  diagnosis.findings = {{.severity = Severity::warning}};
  EXPECT_THAT(text(), Not(testing::AnyOf(HasSubstr("was found"), HasSubstr("was checked"))));
}

TEST_F(ProfileReport, ABlockHasNoCommandAndNoStatus) {
  recording.mode = "block";
  recording.command.clear();
  EXPECT_THAT(text(), HasSubstr("the block finished in 12 s"));
  EXPECT_THAT(as_html(made()), Not(HasSubstr("<pre>")));
  recording.ending.status = 1;
  EXPECT_THAT(text(), HasSubstr("the block raised an exception after 12 s"));
}

TEST_F(ProfileReport, JsonHasTheLinesAndSpeedscopesStacks) {
  const nlohmann::json saved = json();
  EXPECT_EQ(saved["loop"], R"({"learning": 3, "loading": 1, "other": 6})"_json);
  EXPECT_EQ(saved["hot_lines"][0], R"j({"file": "a.py", "line": 14, "share": 0.6,
      "code": "np.savez(path)", "call": "numpy.savez", "phase": "other"})j"_json);
  EXPECT_EQ(saved["shared"]["frames"][1],
            R"j({"name": "train (a.py:14)", "file": "a.py", "line": 14})j"_json);
  EXPECT_EQ(saved["profiles"][0], R"({"type": "sampled", "name": "the loop", "unit": "seconds",
      "startValue": 0, "endValue": 10, "weights": [0.1, 5.9, 3, 1],
      "samples": [[0, 1, 2, 3], [0, 1, 2, 3, 4], [0, 5], [0, 6]]})"_json);
  EXPECT_EQ(saved["profiles"][1]["samples"], "[[7]]"_json);
  // speedscope fails on an empty list of profiles.
  for (doctor::Call& call : recording.profile.calls) call.seconds = call.outside = 0;
  EXPECT_FALSE(json().contains("$schema"));
}

TEST_F(ProfileReport, TheListingHasEachLinesHeatAndEachFindingsLine) {
  diagnosis.findings = {
      {.title = {"Saving"}, .severity = Severity::critical, .place = diagnosis.hot_lines[0].place},
      {.title = {"A switch"}, .severity = Severity::info, .place = {"a.py", 13, "set_slow()"}}};
  const std::vector<Listing> listings = listings_of(made());
  ASSERT_EQ(listings.size(), 1);
  const std::vector<Listing::Line>& lines = listings[0].lines;
  const auto is_line = [](double number) { return testing::Field(&Listing::Line::number, number); };
  ASSERT_THAT(lines, ElementsAre(is_line(10), is_line(11), is_line(13), is_line(14), is_line(30)));
  EXPECT_EQ(lines[2].indent, 8);
  EXPECT_EQ(lines[2].tone, Tone::info);
  EXPECT_EQ(lines[3].finding, "critical: Saving");
  EXPECT_EQ(lines[3].share, 0.6);
  EXPECT_EQ(lines[4].share, 0);
  EXPECT_DOUBLE_EQ(lines[4].total, 1);
  const std::string table = as_table(listings[0]);
  EXPECT_THAT(table, testing::ContainsRegex(">11<.*gap.*>13<.*>14<.*gap.*>30<"));
}

TEST_F(ProfileReport, TheFlameGraphFoldsWhatOnlyPassesACallOn) {
  const std::vector<FlameGraph> graphs = flame_graphs_of(made());
  ASSERT_EQ(graphs.size(), 2);
  std::vector<std::string> boxes;
  for (const FlameGraph::Box& box : graphs[0].boxes) {
    boxes.push_back(std::string(box.depth, ' ') + (box.strong ? "*" : "") + box.labels[0] + " " +
                    rounded(box.start) + "+" + rounded(box.width));
  }
  EXPECT_THAT(boxes,
              ElementsAre("*30: train() 0+1", " *14: np.savez(path) 0+0.6", "  numpy.savez 0+0.6",
                          "   zlib.compress 0+0.59", " *11: model(x).backward() 0.6+0.3",
                          " *10: for x in loader: 0.9+0.1"));
  EXPECT_EQ(graphs[0].boxes[0].colour, colour_of({}));
  EXPECT_EQ(graphs[0].boxes[4].colour, colour_of(Phase::learning));
  EXPECT_EQ(graphs[0].boxes[1].tip, "a.py:14, in train\nnp.savez(path)\n60%, 6.0 s, the rest");
  EXPECT_THAT(as_svg({.boxes = {{.width = 0.06, .labels = graphs[0].boxes[2].labels}}}),
              HasSubstr(">savez</text>"));
  EXPECT_THAT(graphs[1].title, HasSubstr("before and after the loop, 2.0 s"));
  recording.profile.frames[2].function = "Module._wrapped_call_impl";
  EXPECT_EQ(flame_graphs_of(made())[0].boxes[2].labels[0], "numpy._savez");
}

TEST_F(ProfileReport, TheScriptsTextStaysText) {
  const std::string hostile = "\"><x>\x1b[2J\xff{0}\n";
  for (doctor::Frame& frame : recording.profile.frames) frame.file = frame.function = hostile;
  for (doctor::SourceLine& line : recording.profile.lines) line.file = line.code = hostile;
  for (doctor::HotLine& line : diagnosis.hot_lines)
    line.place.file = line.place.code = line.call = hostile;
  for (const std::string& form : {text(), as_html(made()), as_json(made())})
    EXPECT_EQ(form.find_first_of("\x1b\xff"), std::string::npos);
  EXPECT_THAT(text(), HasSubstr(R"(           "><x>\x1b[2J\xff{0}\n)"));
  EXPECT_THAT(as_html(made()), Not(HasSubstr("<x")));
  EXPECT_THAT(as_html(made()), HasSubstr(R"(<code>&quot;&gt;&lt;x&gt;\x1b[2J\xff{0}\n</code>)"));
}

}  // namespace
}  // namespace sprat::report
