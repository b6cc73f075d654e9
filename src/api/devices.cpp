#include "runtime/devices.h"

namespace sprat {

std::vector<Device> devices() { return list_devices(); }

}  // namespace sprat
