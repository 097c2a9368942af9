// The one platform.
#pragma once

#include "core/device.h"

namespace weftcl::api {

cl_platform_id our_platform();
/// "OpenCL 3.1 WeftCL" and the version, for the platform and its devices.
std::string version_text();
Devices devices_of_type(cl_device_type type);

}  // namespace weftcl::api
