"""The base of each group of constants."""


class Names:
    """Constants as plain integers: enums would slow the driver's start and each of its calls."""

    _PREFIX = "CL_"

    @classmethod
    def members(cls) -> dict[str, int]:
        """Each constant, by its name without the group's prefix."""
        return {name: value for name, value in vars(cls).items() if not name.startswith("_")}

    @classmethod
    def c_name(cls, member: str) -> str:
        return ("CL_" if member.startswith("DRIVER_") else cls._PREFIX) + member

    @classmethod
    def name_of(cls, value: int) -> str:
        """The constant's name in C, or its number if the group has none."""
        for name, member in cls.members().items():
            if member == value:
                return cls.c_name(name)
        return str(value) if value < 0 else f"{value:#06x}"
