"""Switch off the lanes of a vector that lie past the end of the work-group."""

from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.values import Function, Value


def mask_tail(region: Function, lane: Value, remaining: Value) -> None:
    body = region.blocks[0]
    build, end = Builder(region), Builder(region)
    build.branch(build.icmp("slt", lane, remaining), body, end.block)
    end.ret()
    region.blocks.remove(build.block)
    region.blocks.insert(0, build.block)
