// A search's data, a batch and its result as bytes, for another machine. They last no longer than a
// search, so they are read only by the version of sprat that wrote them.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "tune/trials/batch.h"

namespace sprat::tuning {

/// In pieces, so that the table is not in memory twice.
void pack_data(const SearchData& shared, FunctionRef<void(std::string_view)> write);
std::string pack_batch(const TrialBatch& batch);
std::string pack_result(const BatchResult& result);

/// A search's data, and the table that it refers to.
struct UnpackedData {
  UnpackedData() = default;
  UnpackedData(const UnpackedData&) = delete;
  UnpackedData& operator=(const UnpackedData&) = delete;

  training::Prepared prepared;
  SearchData shared = {prepared};
};

/// These check the version, a checksum, and every size and index that the engine relies on.
std::unique_ptr<const UnpackedData> unpack_data(std::string_view bytes);
TrialBatch unpack_batch(std::string_view bytes, const SearchData& shared);
BatchResult unpack_result(std::string_view bytes, const SearchData& shared,
                          const TrialBatch& batch);

}  // namespace sprat::tuning
