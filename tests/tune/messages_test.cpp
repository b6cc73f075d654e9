#include "tune/remote/messages.h"

#include <gmock/gmock.h>
#include <zlib.h>

#include <cstring>
#include <numeric>

#include "support/scratch.h"
#include "support/tables.h"
#include "train/fit.h"
#include "train/recipe.h"
#include "tune/remote/archive.h"

namespace sprat::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::vector<RowIndex> rows_from(RowIndex first, std::size_t count) {
  std::vector<RowIndex> rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

class RemoteBytes : public testing::Test {
 protected:
  RemoteBytes() {
    options.hidden = {3};
    options.knots = 4;
    prepared = training::prepare(scratch.write("t.csv", mixed_table(60)),
                                 training::prepare_options(options), context);
    const Recipe recipe = training::default_recipe(prepared, options, 30);
    batch = {{{recipe, 1, {0, 1}}, {recipe, 2, {1}}}, 5};
    batch.entries[1].recipe.dropout = 0.25;
  }

  std::string packed_shared() const {
    std::string bytes;
    tuning::pack_data(shared, [&](std::string_view piece) { bytes += piece; });
    return bytes;
  }
  std::string shared_refusal() const {
    return error_from([&] { tuning::unpack_data(packed_shared()); });
  }

  tuning::BatchResult run(const tuning::SearchData& on, const tuning::TrialBatch& what) {
    tuning::BatchResult result = tuning::run_batch(on, what, std::nullopt, context);
    result.seconds = 0;
    return result;
  }

  /// Calls `check` with the bytes and the reader of each of the three kinds.
  template <typename Check>
  void for_each_kind(const Check& check) {
    check(packed_shared(), [](std::string_view bytes) { tuning::unpack_data(bytes); });
    check(tuning::pack_batch(batch),
          [&](std::string_view bytes) { tuning::unpack_batch(bytes, shared); });
    check(tuning::pack_result(run(shared, batch)),
          [&](std::string_view bytes) { tuning::unpack_result(bytes, shared, batch); });
  }

  Scratch scratch;
  TrainOptions options;
  Context context{options, nullptr};
  training::Prepared prepared;
  tuning::SearchData shared = {
      prepared,
      {{rows_from(0, 30), rows_from(30, 20)}, {rows_from(20, 30), rows_from(0, 15)}},
      rows_from(50, 10)};
  tuning::TrialBatch batch;
};

std::string with_checksum(std::string bytes) {
  const std::size_t size = bytes.size() - 4;
  const auto sum =
      static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), size));
  std::memcpy(&bytes[size], &sum, 4);
  return bytes;
}

TEST_F(RemoteBytes, ABatchGivesTheSameResultAfterTheJourney) {
  const auto there = tuning::unpack_data(packed_shared());
  const tuning::TrialBatch arrived = tuning::unpack_batch(tuning::pack_batch(batch), there->shared);
  const tuning::BatchResult back =
      tuning::unpack_result(tuning::pack_result(run(there->shared, arrived)), shared, batch);
  const tuning::BatchResult here = run(shared, batch);
  ASSERT_EQ(back.entries.size(), 2U);
  EXPECT_EQ(back.steps, 5U);
  for (std::size_t entry = 0; entry < 2; ++entry) {
    EXPECT_EQ(arrived.entries[entry].recipe, batch.entries[entry].recipe);
    EXPECT_EQ(back.entries[entry].members.size(), 2 - entry);
    EXPECT_EQ(back.entries[entry].members, here.entries[entry].members);
    EXPECT_EQ(back.entries[entry].held_out, here.entries[entry].held_out);
    EXPECT_EQ(back.entries[entry].set_aside, here.entries[entry].set_aside);
  }
}

TEST_F(RemoteBytes, ALargeTableGoesInPieces) {
  prepared.data = Dataset(150'000, prepared.data.inputs());
  prepared.data.weight(149'999) = 7;
  std::size_t largest = 0;
  tuning::pack_data(shared,
                    [&](std::string_view piece) { largest = std::max(largest, piece.size()); });
  EXPECT_EQ(largest, 1U << 20);
  EXPECT_EQ(tuning::unpack_data(packed_shared())->prepared.data.weight(149'999), 7);
}

TEST_F(RemoteBytes, AnotherVersionIsRefusedByName) {
  for_each_kind([](std::string bytes, const auto& unpack) {
    bytes.replace(bytes.find(tuning::archive_version()), tuning::archive_version().size(), "0.0.7");
    EXPECT_THAT(error_from([&] { unpack(with_checksum(bytes)); }),
                AllOf(HasSubstr("from sprat \"0.0.7\""), HasSubstr("same version")));
  });
}

TEST_F(RemoteBytes, CutsAndFlippedBitsAreRefused) {
  for_each_kind([](const std::string& bytes, const auto& unpack) {
    for (std::size_t at = 0; at < bytes.size(); at += at < 40 ? 1 : 17) {
      std::string damaged = bytes;
      damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 8));
      EXPECT_THROW(unpack(damaged), Error) << at;
      EXPECT_THROW(unpack(bytes.substr(0, at)), Error) << at;
      // A good checksum does not make a length true.
      if (at < 4) continue;
      EXPECT_THROW(unpack(with_checksum(bytes.substr(0, at))), Error) << at;
    }
  });
  EXPECT_THAT(error_from([&] { tuning::unpack_data(tuning::pack_batch(batch)); }),
              HasSubstr("label"));
}

TEST_F(RemoteBytes, ASearchDataHasNoIndexOutOfRange) {
  shared.splits[1].held_out[0] = 60;
  EXPECT_THAT(shared_refusal(), HasSubstr("wrong rows"));
  shared.splits[1].held_out[0] = 59;
  prepared.data.target(3) = 2;
  EXPECT_THAT(shared_refusal(), HasSubstr("value in a row"));
  prepared.data.target(3) = 1;
  prepared.data.row(59)[0] = static_cast<float>(prepared.encoding.inputs[0].positions());
  EXPECT_THAT(shared_refusal(), HasSubstr("value in a row"));
}

TEST_F(RemoteBytes, ABatchFitsItsSearchData) {
  const auto refusal = [&] {
    return error_from([&] { tuning::unpack_batch(tuning::pack_batch(batch), shared); });
  };
  batch.entries[1].splits = {2};
  EXPECT_THAT(refusal(), HasSubstr("splits"));
  batch.entries[1].recipe.hidden = {4};
  EXPECT_THAT(refusal(), HasSubstr("recipe"));
  batch.entries.clear();
  EXPECT_THAT(refusal(), HasSubstr("size"));
}

TEST_F(RemoteBytes, AResultFitsItsBatch) {
  tuning::BatchResult result = run(shared, batch);
  const auto unpack = [&] {
    return tuning::unpack_result(tuning::pack_result(result), shared, batch);
  };
  result.entries[1] = {};  // It diverged.
  EXPECT_TRUE(unpack().entries[1].members.empty());
  result.entries[0].held_out[1].pop_back();
  EXPECT_THAT(error_from(unpack), HasSubstr("shape"));
  result.entries[0].members.pop_back();
  EXPECT_THAT(error_from(unpack), HasSubstr("number of members"));
}

}  // namespace
}  // namespace sprat::test
