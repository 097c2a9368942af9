"""The signature of each OpenCL function for `ctypes`, in the order of the ICD dispatch table.

A signature is the letter of the result and a letter for each parameter:

| letter | C type |
|---|---|
| i, u | cl_int, cl_uint |
| b | cl_bitfield |
| z | size_t |
| p | a pointer or a handle |
| e | the `cl_int *errcode_ret` that ends the parameters |
| v | void |

Slots of extensions that no part of WeftCL calls or offers have no signature.
"""

from weftcl.opencl.prototypes import DISPATCHED, Prototype

_LETTERS = {
    "cl_int": "i",
    "cl_uint": "u",
    "cl_bool": "u",
    "cl_bitfield": "b",
    "cl_device_type": "b",
    "cl_mem_flags": "b",
    "size_t": "z",
    "void": "v",
}


def signature(prototype: Prototype) -> tuple[str, str]:
    letters = "".join(_LETTERS.get(parameter, "p") for parameter in prototype.parameters)
    if prototype.has_errcode:
        letters = letters[:-1] + "e"
    return _LETTERS.get(prototype.result, "p"), letters


FUNCTIONS = {name: each and signature(each) for name, each in DISPATCHED.items()}
