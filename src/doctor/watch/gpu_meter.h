// Follows the GPU that the command uses.
#pragma once

#include <string_view>
#include <vector>

#include "doctor/recording.h"
#include "system/nvml.h"

namespace sprat::doctor {

class GpuMeter {
 public:
  /// `uuid` is that of the model's device, if the probe knows it.
  void measure(const std::vector<system::ProcessStatus>& members, std::string_view uuid,
               Sample& sample);
  void finish(Recording& recording) const;

 private:
  bool identify(const std::vector<system::ProcessStatus>& members, std::string_view uuid);

  system::Nvml nvml_;
  std::size_t device_ = 0;
  bool identified_ = false;
  bool measured_ = false;
  double search_due_ = 0;
  Sample last_;
};

}  // namespace sprat::doctor
