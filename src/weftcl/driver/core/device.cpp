#include "core/device.h"

#include "devices/cpu/cpu.h"
#include "devices/cuda/gpus.h"

namespace weftcl {

const Ref<Device>& Device::cpu() {
    static Immortal<Ref<Device>> device(create<Device>(cpu::whole()));
    return *device;
}

const Devices& Device::gpus() {
    static Immortal<Devices> devices([] {
        Devices found;
        for (Ref<Processor>& gpu : cuda::find_gpus()) found.push_back(create<Device>(gpu));
        return found;
    }());
    return *devices;
}

}  // namespace weftcl
