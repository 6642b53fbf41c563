"""Matrix products by oneDNN, on CPUs where it is the faster library."""

from typing import Any

import torch

from spokenbias.models.hf.attention import TreeAttention

_USUAL_TOKENS = 512  # of a pass, by which oneDNN chooses a weight's layout

# Copies of one class. Others that look like it, such as Granite's, add steps of their own.
_LLAMAS_LAYERS = frozenset(f"{family}DecoderLayer" for family in ("Llama", "Mistral", "Qwen2", "Qwen2_5Omni"))


def is_faster(module: Any) -> bool:
    """On AMD with AVX-512, its float32 products beat those of MKL, the default. With AVX2 they don't."""
    wide = module.device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    if not (wide and torch.backends.mkldnn.is_available()):  # type: ignore[no-untyped-call]
        return False
    halves = module.dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return bool(halves or module.dtype == torch.float32)


class Product:
    """A linear layer. Packed, it has a copy of its weight in oneDNN's layout, which saves rearranging it."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None, packed: bool = True) -> None:
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_TOKENS) if packed else weight
        self._bias = bias

    def __call__(self, states: torch.Tensor, activation: str = "none") -> Any:
        return torch.ops.mkldnn._linear_pointwise.default(
            states, self._weight, self._bias, activation, [], ""
        )

    def then(self, operation: str, other: torch.Tensor, states: torch.Tensor) -> Any:
        """Joins `other` to the result while that is still in the processor's registers."""
        return torch.ops.mkldnn._linear_pointwise.binary(states, other, self._weight, self._bias, operation)


class FusedLayer:
    """Llama's decoder layer in five products, with little left to do between them."""

    @staticmethod
    def fits(layer: Any) -> bool:
        return (
            type(layer).__name__ in _LLAMAS_LAYERS
            and layer.self_attn.config.hidden_act == "silu"
            and not getattr(layer.self_attn.config, "sliding_window", None)
            # An adapted or quantised product is of another class.
            and all(type(part) is torch.nn.Linear for name, part in layer.named_modules() if "_proj" in name)
        )

    def __init__(self, layer: Any, is_last: bool) -> None:
        self._is_last = is_last
        attention, mlp = layer.self_attn, layer.mlp
        self._index, self._scale, self._size = attention.layer_idx, attention.scaling, attention.head_dim
        self._heads = attention.config.num_attention_heads
        self._key_heads = attention.config.num_key_value_heads
        # Folded into the products' weights, their factors would round those a second time.
        self._attention_norm, self._mlp_norm = layer.input_layernorm, layer.post_attention_layernorm
        self._qkv = _joined(attention)
        self._out = Product(attention.o_proj.weight, attention.o_proj.bias)
        self._gate = Product(mlp.gate_proj.weight, mlp.gate_proj.bias)
        self._up = Product(mlp.up_proj.weight, mlp.up_proj.bias)
        self._down = Product(mlp.down_proj.weight, mlp.down_proj.bias)

    def __call__(
        self,
        row: torch.Tensor,
        *,
        position_embeddings: tuple[torch.Tensor, torch.Tensor],
        tree_attention: TreeAttention,
        **_: Any,
    ) -> Any:
        states = row[0]
        heads = self._qkv(rms_norm(self._attention_norm, states)).view(len(states), -1, self._size)
        _turn(heads[:, : self._heads + self._key_heads], *position_embeddings)
        query, keys_and_values = heads.split([self._heads, 2 * self._key_heads], dim=1)
        leaves = tree_attention.leaves
        if only_leaves := self._is_last and len(leaves) < len(states):
            states, query = states[leaves], query[leaves]
        attended = tree_attention.attend(self._index, query, keys_and_values, self._scale, window=None)
        states = self._out.then("add", states, attended.flatten(1))
        normed = rms_norm(self._mlp_norm, states)
        gated = self._up.then("mul", self._gate(normed, "swish"), normed)
        result = self._down.then("add", states, gated)[None]
        return torch.zeros_like(row).index_copy_(1, leaves, result) if only_leaves else result


def rms_norm(layer: Any, states: torch.Tensor) -> Any:
    return torch.nn.functional.rms_norm(states, states.shape[-1:], layer.weight, layer.variance_epsilon)


def _turn(heads: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> None:
    """The rotary embedding, in place. The product has put each pair side by side, as a complex number."""
    exact = heads.float()
    cos, sin = (angles[0, :, None, : heads.shape[-1] // 2].float() for angles in (cos, sin))
    exact.view(torch.complex64).mul_(torch.complex(cos, sin))
    heads.copy_(exact)


def _joined(attention: Any) -> Product:
    """Queries, keys and values in one product, in which the numbers that turn together lie side by side."""
    layers, half = (attention.q_proj, attention.k_proj, attention.v_proj), attention.head_dim // 2

    def join(query: Any, key: Any, value: Any) -> torch.Tensor:
        paired = [rows.unflatten(0, (-1, 2, half)).transpose(1, 2) for rows in (query, key)]
        return torch.cat([*paired, value.unflatten(0, (-1, half, 2))]).flatten(0, 2)

    bias = None if layers[0].bias is None else join(*(layer.bias for layer in layers))
    return Product(join(*(layer.weight for layer in layers)), bias)
