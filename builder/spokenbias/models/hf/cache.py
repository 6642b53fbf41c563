"""The keys and values of all tokens in use, each in whichever slot was free."""

import torch


class KeyValueCache:
    def __init__(self, slots: int) -> None:
        self.size = slots
        self._untouched = 0  # slots from here on were never written, so on a CPU they take no memory yet
        self._returned: list[int] = []
        self._layers: dict[int, list[torch.Tensor]] = {}

    @property
    def free(self) -> int:
        return self.size - self._untouched + len(self._returned)

    def take(self, count: int) -> list[int]:
        reused, self._returned[:count] = self._returned[:count], []
        start, self._untouched = self._untouched, self._untouched + count - len(reused)
        return [*reused, *range(start, self._untouched)]

    def give_back(self, slots: list[int]) -> None:
        self._returned += slots

    def write(self, layer: int, slots: torch.Tensor, *states: torch.Tensor) -> list[torch.Tensor]:
        """Store keys and values of the shape (heads, tokens, size), and give all of that layer's."""
        if layer not in self._layers:
            self._layers[layer] = [new.new_empty(len(new), self.size, new.shape[2]) for new in states]
        return [
            store.index_copy_(1, slots, new) for store, new in zip(self._layers[layer], states, strict=True)
        ]
