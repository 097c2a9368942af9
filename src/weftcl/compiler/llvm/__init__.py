"""LLVM: the toolchain, and the code that reads or edits its text."""
