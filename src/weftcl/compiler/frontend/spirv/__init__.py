"""Read SPIR-V into the LLVM module that clang would have made of the same program.

| file | job |
|---|---|
| `grammar` | the numbers of the specification |
| `binary` | checks a module's frame, and finds where everything is, without decoding it |
| `types`, `declarations` | types, constants and variables, each decoded when it is first used |
| `body` | the means to write one function, and `instructions/` what each instruction becomes |
| `function`, `entry_points`, `module` | put functions, kernels and the module together |
| `executable` | leaves the kernels of a large module unread until they are launched |

The reader checks what it relies on itself, and LLVM's verifier checks what the reader wrote.
"""
