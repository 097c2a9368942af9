"""Building kernels and launching them on NumPy arrays."""


def build(context, source, options=""):
    import pyopencl as cl

    return cl.Program(context, source).build(options)


def launch(queue, kernel, global_size, local_size, *args, offset=None):
    """Run a `pyopencl.Kernel` to its end. Sizes are ints or tuples; the local size may be None.

    An array of one or more dimensions is copied to a buffer and, if writable, back again in
    place. Anything else (NumPy scalars, buffers, `LocalMemory`, None) is passed as it is.
    """
    import numpy as np
    import pyopencl as cl

    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    arrays = {id(arg): arg for arg in args if isinstance(arg, np.ndarray) and arg.ndim}
    buffers = {key: cl.Buffer(queue.context, flags, hostbuf=array) for key, array in arrays.items()}
    kernel.set_args(*(buffers.get(id(arg), arg) for arg in args))
    cl.enqueue_nd_range_kernel(
        queue, kernel, _extent(global_size), _extent(local_size), _extent(offset)
    )
    for key, array in arrays.items():
        if array.flags.writeable:
            cl.enqueue_copy(queue, array, buffers[key])
    queue.finish()


def run_kernel(queue, source, global_size, local_size, *args, offset=None, options=""):
    """Build a program that has exactly one kernel, and `launch` that."""
    (kernel,) = build(queue.context, source, options).all_kernels()
    launch(queue, kernel, global_size, local_size, *args, offset=offset)


def _extent(size):
    return (size,) if isinstance(size, int) else size
