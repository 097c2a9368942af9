"""What a CPU's vector unit can do, as far as our passes care."""

from typing import NamedTuple

from weftcl.compiler.ir.types import Type
from weftcl.protocol.kernel import Target


class Machine(NamedTuple):
    register_bits: int
    registers: int
    has_fma: bool
    masked_bytes: int = 16
    """The smallest element that loads and stores can mask."""
    has_mask_registers: bool = False
    is_x86: bool = True
    has_dot_products: bool = False

    @classmethod
    def of(cls, target: Target) -> "Machine":
        machine = cls._by_registers(target)
        needed = {"+avx512vnni"} if machine.register_bits == 512 else {"+avxvnni", "+dotprod"}
        return machine._replace(has_dot_products=not needed.isdisjoint(target.features))

    @classmethod
    def _by_registers(cls, target: Target) -> "Machine":
        if not target.triple.startswith("x86_64"):
            return cls(128, 32, has_fma=True, is_x86=False)
        features = set(target.features)
        has_fma = "+fma" in features
        if {"+avx512f", "+avx512bw", "+avx512vl", "+avx512dq"} <= features:
            return cls(512, 32, has_fma, masked_bytes=1, has_mask_registers=True)
        if "+avx2" in features:
            return cls(256, 16, has_fma, masked_bytes=4)
        return cls(128, 16, has_fma)

    @property
    def natural_width(self) -> int:
        return self.register_bits // 32

    def registers_for(self, bits: int) -> int:
        return max(1, -(-bits // self.register_bits))

    def can_mask(self, element: Type) -> bool:
        return element.size >= self.masked_bytes and element.text != "half"

    def can_gather(self, element: Type) -> bool:
        return element.size >= max(4, self.masked_bytes)

    def can_scatter(self, element: Type) -> bool:
        return element.size >= 4 and self.has_mask_registers
