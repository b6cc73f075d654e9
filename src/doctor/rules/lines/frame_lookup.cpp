#include "doctor/rules/rule.h"

namespace sprat::doctor::frame_lookup {

constexpr Text title{"Rows are looked up in a data frame", "数据行是从 DataFrame 里逐个查出来的"};
constexpr Text use_array{
    "Convert the frame once, with frame.to_numpy(dtype=\"float32\"), and index that array. Each "
    "lookup in a frame builds new objects, and takes a hundred times as long.",
    "先用 frame.to_numpy(dtype=\"float32\") 转换一次，再对数组取下标。DataFrame "
    "的每次查找都要创建新对象，耗时是数组的上百倍。"};

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  const double lookups = suspect.share_in({"pandas.core.indexing", "Series.drop", "iterrows",
                                           "__getitem__", "DataFrame.apply", "pandas.core.apply"});
  const bool in_frames = suspect.share_in({"pandas.", "polars."}) > 0.5;
  if (suspect.phase == Phase::learning || !in_frames || lookups < 0.1) return {};
  if (grows(suspect, run)) return {};
  return wrong_way(use_array);
}

const Rule rule{.title = title, .cure_line = cure};

}  // namespace sprat::doctor::frame_lookup
