// Sub-devices and timers.
#include "api/devices.h"

#include "api/checks.h"
#include "devices/cpu/cpu.h"

namespace weftcl::api {
namespace {

struct Partition {
    /// The compute units of each part.
    std::vector<uint64_t> units;
    /// As a query gives them back.
    Properties properties;
};

Partition divide_equally(uint64_t units, uint64_t each) {
    if (each < 1 || each > units)
        fail(each ? CL_INVALID_DEVICE_PARTITION_COUNT : CL_INVALID_VALUE,
             "a part must have from 1 to {} compute units, not {}", units, each);
    if (each == units) fail(CL_DEVICE_PARTITION_FAILED, "such a part would be the whole device");
    return {std::vector(units / each, each), {CL_DEVICE_PARTITION_EQUALLY, each, 0}};
}

Partition divide_by_counts(uint64_t units, const cl_properties* counts) {
    Partition partition{{}, {CL_DEVICE_PARTITION_BY_COUNTS}};
    uint64_t total = 0;
    for (; total <= units && *counts; counts++) {
        total = saturating_add(total, *counts);
        partition.units.push_back(*counts);
        partition.properties.push_back(*counts);
    }
    if (total < 1 || total > units)
        fail(CL_INVALID_DEVICE_PARTITION_COUNT,
             "the parts must have from 1 to {} compute units in all", units);
    partition.properties.push_back(CL_DEVICE_PARTITION_BY_COUNTS_LIST_END);
    partition.properties.push_back(0);
    return partition;
}

Partition read_partition(const Device& device, const cl_properties* properties) {
    require(properties, "properties");
    if (cl_uint units = max_parts(device)) {
        if (*properties == CL_DEVICE_PARTITION_EQUALLY) return divide_equally(units, properties[1]);
        if (*properties == CL_DEVICE_PARTITION_BY_COUNTS)
            return divide_by_counts(units, properties + 1);
    }
    fail(CL_INVALID_VALUE, "the device cannot be partitioned by {}",
         name_of(names::PartitionProperty, *properties));
}

}  // namespace

cl_uint max_parts(const Device& device) {
    cl_uint units = device.facts().compute_units;
    return device.processor->is_host() && units > 1 ? units : 0;
}

void clCreateSubDevices(cl_device_id handle, const cl_properties* properties, cl_uint room,
                        cl_device_id* out, cl_uint* count) {
    Ref<Device> device = find<Device>(handle);
    Partition partition = read_partition(*device, properties);
    if (out) {
        if (room < partition.units.size())
            fail(CL_INVALID_VALUE, "num_devices is {}, but the partition has {} parts", room,
                 partition.units.size());
        for (uint64_t units : partition.units)
            *out++ = hand_out(create<Device>(cpu::part(units), device, partition.properties));
    }
    if (count) *count = partition.units.size();
}

void clRetainDevice(cl_device_id handle) {
    if (Ref<Device> device = find<Device>(handle); device->parent) device->retain();
}

void clReleaseDevice(cl_device_id handle) {
    if (Ref<Device> device = find<Device>(handle); device->parent) device->release(Device::KIND);
}

// Every device stamps its commands with the host's clock.
void clGetDeviceAndHostTimer(cl_device_id device, cl_ulong* device_time, cl_ulong* host_time) {
    find<Device>(device);
    require(device_time && host_time, "a timestamp's pointer");
    *device_time = *host_time = now_ns();
}

void clGetHostTimer(cl_device_id device, cl_ulong* host_time) {
    clGetDeviceAndHostTimer(device, host_time, host_time);
}

}  // namespace weftcl::api
