// A course, a heat and its result as bytes, for another machine. They last no longer than a search,
// so they are read only by the version of sprat that wrote them.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "tune/heat.h"

namespace sprat::tuning {

/// In pieces, so that the table is not in memory twice.
void pack_course(const Course& course, FunctionRef<void(std::string_view)> write);
std::string pack_heat(const Heat& heat);
std::string pack_result(const HeatResult& result);

/// A course, and the table that it refers to.
struct UnpackedCourse {
  UnpackedCourse() = default;
  UnpackedCourse(const UnpackedCourse&) = delete;
  UnpackedCourse& operator=(const UnpackedCourse&) = delete;

  training::Prepared prepared;
  Course course = {prepared};
};

/// These check the version, a checksum, and every size and index that the engine relies on.
std::unique_ptr<const UnpackedCourse> unpack_course(std::string_view bytes);
Heat unpack_heat(std::string_view bytes, const Course& course);
HeatResult unpack_result(std::string_view bytes, const Course& course, const Heat& heat);

}  // namespace sprat::tuning
