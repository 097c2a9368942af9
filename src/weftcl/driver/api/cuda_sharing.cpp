// Sharing memory and order with other users of CUDA in the process. docs/cuda.md describes it.
#include "api/buffers.h"
#include "api/enqueue.h"
#include "devices/cuda/gpus.h"

namespace weftcl::api {
namespace {

Processor& gpu_of(const Device& device) {
    if (device.processor->is_host())
        fail(CL_INVALID_OPERATION, "{} is not a CUDA device", device.name());
    return *device.processor;
}

void lend(Queue& queue, const Ref<Storage>& storage) {
    Share loan{LOAN_TO_CUDA};
    loan.parts.push_back(storage);
    enqueue(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, std::move(loan), {});
}

void order(cl_command_queue handle, void* stream, void* Marker::* role) {
    Ref<Queue> queue = find<Queue>(handle);
    gpu_of(*queue->device);
    require(stream, "stream");
    Marker marker{.is_barrier = true};
    marker.*role = stream;
    enqueue(*queue, CL_COMMAND_BARRIER, marker, {});
}

}  // namespace

void clGetCudaDeviceWEFTCL(cl_device_id device, cl_int* ordinal) {
    Processor& gpu = gpu_of(*find<Device>(device));
    require(ordinal, "ordinal");
    *ordinal = cuda::ordinal_of(gpu);
}

void clGetCudaAddressWEFTCL(cl_command_queue handle, cl_mem buffer, void** address) {
    Ref<Queue> queue = find<Queue>(handle);
    Ref<Storage> storage = find_buffer(*queue->context, buffer)->storage;
    require(address, "address");
    *address = reinterpret_cast<void*>(gpu_of(*queue->device).address_of(*storage));
    lend(*queue, storage);
}

void clSetCudaAddressWEFTCL(cl_command_queue handle, cl_mem buffer, void* address) {
    Ref<Queue> queue = find<Queue>(handle);
    Ref<Storage> storage = find_buffer(*queue->context, buffer)->storage;
    require(address, "address");
    cuda::place_at(gpu_of(*queue->device), *storage, reinterpret_cast<uintptr_t>(address));
    lend(*queue, storage);
}

void clEnqueueWaitForCudaWEFTCL(cl_command_queue queue, void* stream) {
    order(queue, stream, &Marker::awaited_stream);
}

void clEnqueueSignalCudaWEFTCL(cl_command_queue queue, void* stream) {
    order(queue, stream, &Marker::signalled_stream);
}

}  // namespace weftcl::api
