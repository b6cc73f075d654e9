#include "store/model_file.h"

#include <cstring>
#include <set>

#include "store/model/description.h"
#include "support/compare.h"
#include "train/fixture.h"

namespace sprat::test {
namespace {

class ModelFile : public Training {
 protected:
  std::string saved() {
    be_brief();
    train_on(mixed_table(40)).model.save(scratch.path("m.sprat"));
    return read_file(scratch.path("m.sprat"));
  }

  /// Two bags that differ in every way, with weights of 3 to 1.
  ModelData two_bags() {
    ModelData model = store::parse_model(saved(), "");
    options.hidden = {3, 5};
    options.activation = Activation::tanh;
    options.members = 2;
    train_on(mixed_table(40)).model.save(scratch.path("other.sprat"));
    model.bags.push_back(store::load_model(scratch.path("other.sprat")).bags.front());
    model.bags[0].weight = 0.75;
    model.bags[1].weight = 0.25;
    model.bags[1].logit_scale = 3;
    return model;
  }

  static std::string version_of(const std::string& bytes) {
    return store::parse_safetensors(bytes, "", "").metadata.at("format_version");
  }

  static std::string refusal_of(const std::string& bytes) {
    return error_from([&] { store::parse_model(bytes, "m.sprat"); });
  }

  /// With one piece of the description replaced, and a checksum to match.
  static std::string edited(const std::string& bytes, const std::string& from,
                            const std::string& to) {
    store::TensorFile file = store::parse_safetensors(bytes, "", "");
    std::string& description = file.metadata.at("model");
    description.replace(description.find(from), from.size(), to);
    file.metadata["crc32"] = store::model_checksum(file);
    return store::serialize_safetensors(file);
  }
};

TEST_F(ModelFile, ALoadedModelPredictsAndSavesTheSame) {
  for (const bool plain : {false, true}) {
    options.plain = plain;
    options.epochs = 2;
    const Model model = train_on(mixed_table(50)).model;
    model.save(scratch.path("first"));
    const Model loaded = Model::load(scratch.path("first"));
    EXPECT_EQ(predict(loaded, mixed_table(20, 1)).probabilities,
              predict(model, mixed_table(20, 1)).probabilities);
    loaded.save(scratch.path("second"));
    EXPECT_TRUE(read_file(scratch.path("first")) == read_file(scratch.path("second")));
  }
}

TEST_F(ModelFile, EvenOneBagIsWrittenInTheLatestVersion) { EXPECT_EQ(version_of(saved()), "3"); }

TEST_F(ModelFile, LoadedBagsPredictTheirWeightedMean) {
  const ModelData model = two_bags();
  const auto probabilities = [&](const ModelData& data) {
    store::save_model(data, scratch.path("bags.sprat"));
    return predict(Model::load(scratch.path("bags.sprat")), mixed_table(20, 1)).probabilities;
  };
  std::vector<double> expected(40);
  for (const Bag& bag : model.bags) {
    const std::vector<float> alone = probabilities({model.encoding, model.target, {bag}});
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] += bag.weight * alone.at(i);
  }
  const std::vector<float> together = probabilities(model);
  EXPECT_TRUE(all_close(std::vector<double>(together.begin(), together.end()), expected, 1e-6));
}

TEST_F(ModelFile, BagsAreNotTrustedEither) {
  const std::string bytes = store::serialize_model(two_bags());
  const auto refusal_with = [&](const std::string& from, const std::string& to) {
    return refusal_of(edited(bytes, from, to));
  };
  EXPECT_THAT(refusal_with(R"("weight":0.25)", R"("weight":0.5)"), HasSubstr("\"weight\""));
  EXPECT_THAT(refusal_of(edited(edited(bytes, R"("weight":0.75)", R"("weight":1.25)"),
                                R"("weight":0.25)", R"("weight":-0.25)")),
              HasSubstr("\"weight\""));
  EXPECT_THAT(refusal_with(R"("bags":[)", R"("bags":[],"spare":[)"), HasSubstr("\"weight\""));
  EXPECT_THAT(refusal_with("[3,5]", "[]"), HasSubstr("\"hidden\""));
  EXPECT_THAT(refusal_with("[3,5]", "[3,6]"), HasSubstr("but the network needs"));
  EXPECT_THAT(refusal_with(R"("members":2)", R"("members":1)"),
              HasSubstr("\"bag1.member1.0.bias\" is no part"));
  store::TensorFile file = store::parse_safetensors(bytes, "", "");
  file.metadata["format_version"] = "1";  // The checksum does not cover it.
  EXPECT_THAT(refusal_of(store::serialize_safetensors(file)), HasSubstr("description is damaged"));
}

// tests/python runs the graphs.
TEST_F(ModelFile, ALoadedModelExportsTheSameGraph) {
  for (const bool plain : {false, true}) {
    options.plain = plain;
    options.epochs = 1;
    const Model model = train_on(mixed_table(50)).model;
    model.save(scratch.path("m.sprat"));
    model.export_onnx(scratch.path("first"));
    Model::load(scratch.path("m.sprat")).export_onnx(scratch.path("second"));
    const std::string graph = read_file(scratch.path("first"));
    EXPECT_TRUE(graph == read_file(scratch.path("second")));
    EXPECT_NE(graph.find(R"(["x","z"])"), std::string::npos);
  }
}

TEST_F(ModelFile, EveryCutIsRefused) {
  const std::string bytes = saved();
  for (std::size_t size = 0; size < bytes.size(); size += size < 16 ? 1 : 13) {
    EXPECT_THAT(refusal_of(bytes.substr(0, size)), HasSubstr(size > 8 ? "cut short" : "m.sprat: "))
        << size;
  }
  EXPECT_THAT(refusal_of(bytes + "x"), HasSubstr("unexpected bytes"));
}

TEST_F(ModelFile, AFlippedBitIsNeverMissed) {
  const std::string bytes = saved();
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 8));
    EXPECT_THAT(refusal_of(damaged), HasSubstr("m.sprat: ")) << at;
  }
}

TEST_F(ModelFile, ADescriptionIsNotTrustedForHavingAChecksum) {
  const std::string bytes = saved();
  EXPECT_THAT(refusal_of(edited(bytes, R"("hidden":[4])", R"("hidden":[9999999])")),
              HasSubstr("but the network needs"));
  EXPECT_THAT(refusal_of(edited(bytes, R"("hidden":[4])", R"("hidden":[-4])")),
              HasSubstr("\"hidden\""));
  EXPECT_THAT(refusal_of(edited(bytes, R"("members":1)", R"("members":16000000)")),
              HasSubstr("no tensor \"bag0.member1.0.weight\""));
  EXPECT_THAT(refusal_of(edited(bytes, R"("common":3)", R"("common":4)")), HasSubstr("\"common\""));
  EXPECT_THAT(refusal_of(edited(bytes, R"("column":0)", R"("column":4)")), HasSubstr("\"column\""));
  EXPECT_THAT(refusal_of(edited(bytes, R"("column":0)", R"("column":2)")), HasSubstr("\"form\""));
  EXPECT_THAT(refusal_of(edited(bytes, "[-3.0,", "[-3.0,2.9,")), HasSubstr("\"knots\""));
}

TEST_F(ModelFile, OtherFilesAreNamedForWhatTheyAre) {
  store::TensorFile file = store::parse_safetensors(saved(), "", "");
  file.metadata["format_version"] = "4";
  EXPECT_THAT(refusal_of(store::serialize_safetensors(file)),
              AllOf(HasSubstr("format version \"4\""), HasSubstr("Upgrade")));
  file.metadata.clear();
  EXPECT_THAT(refusal_of(store::serialize_safetensors(file)),
              HasSubstr("a safetensors file, but not a sprat model"));
  EXPECT_THAT(refusal_of(mixed_table(5)), HasSubstr("not a sprat model"));
}

/// tests/data/models holds files of each format version with what they predicted when they were
/// saved.
TEST_F(ModelFile, ArchivedModelsStillPredictTheSame) {
  const std::string folder = SPRAT_TEST_DATA "/models/";
  std::set<std::string> versions;
  for (const std::string name : {"v1-binary", "v1-classes", "v1-regression", "v1-plain",
                                 "v2-binary", "v2-classes", "v2-regression", "v3-regression"}) {
    const std::string bytes = read_file(folder + name + ".sprat");
    versions.insert(version_of(bytes));
    const std::string again = store::serialize_model(store::parse_model(bytes, name));
    EXPECT_EQ(again == bytes, version_of(bytes) == version_of(again)) << name;
    const Predictions predictions =
        Model::load(folder + name + ".sprat").predict(folder + "rows.csv");
    const Predictions upgraded =
        Model::load(scratch.write(name, again)).predict(folder + "rows.csv");
    EXPECT_EQ(upgraded.values, predictions.values) << name;
    EXPECT_EQ(upgraded.probabilities, predictions.probabilities) << name;
    std::vector<double> actual = predictions.values;
    actual.insert(actual.end(), predictions.probabilities.begin(), predictions.probabilities.end());
    std::ifstream file(folder + name + ".txt");
    const std::vector<double> expected(std::istream_iterator<double>(file), {});
    EXPECT_TRUE(all_close(actual, expected, 1e-5)) << name;
  }
  for (int version = 1; version <= store::model_format_version; ++version)
    EXPECT_TRUE(versions.contains(std::to_string(version))) << "no file of version " << version;
}

TEST(Safetensors, ReadsEveryFloatingType) {
  const std::string header = R"({"h":{"dtype":"F16","shape":[3],"data_offsets":[0,6]},)"
                             R"("b":{"dtype":"BF16","shape":[1],"data_offsets":[6,8]},)"
                             R"("d":{"dtype":"F64","shape":[],"data_offsets":[8,16]}})";
  const auto bytes_of = [](auto value) {
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };
  const std::array<std::uint16_t, 4> halves = {0x3e00, 0xc000, 0x0001, 0xc0a0};
  const store::TensorFile file = store::parse_safetensors(
      bytes_of(std::uint64_t{header.size()}) + header + bytes_of(halves) + bytes_of(0.25), "", "");
  EXPECT_THAT(file.tensors.at("h").values, ElementsAre(1.5, -2, 0x1p-24));
  EXPECT_THAT(file.tensors.at("b").values, ElementsAre(-5));
  EXPECT_THAT(file.tensors.at("d").values, ElementsAre(0.25));
}

}  // namespace
}  // namespace sprat::test
