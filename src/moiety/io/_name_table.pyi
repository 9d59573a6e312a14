from moiety.core.arrays import Array, Positions

class NameTable:
    def number(
        self, source_offsets: Array, source_text: Array, target_offsets: Array, target_text: Array
    ) -> Positions: ...
    def names(self) -> list[str]: ...
