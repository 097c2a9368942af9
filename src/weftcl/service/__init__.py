"""The service: the process that builds programs and compiles kernels for one driver.

The driver starts it only when the disk cache has no answer, and a program's first build waits for
that start. So this package imports little, and prefers the C modules of the standard library to
their wrappers. Only the workers import the compiler.
"""
