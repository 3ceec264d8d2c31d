"""The heads that every decoder-only language model can have."""

from collections.abc import Callable
from dataclasses import dataclass

from opscope.checkpoints.builder import Builder
from opscope.checkpoints.families.family import Build
from opscope.checkpoints.parts.layers import linear, token
from opscope.checkpoints.settings import Settings
from opscope.ir import Value


@dataclass(frozen=True)
class Language:
    name: str  # with which its classes begin
    body: Callable[[Builder, Settings, Value], Value]  # from ids to hidden states
    base: str = "model"
    table: str = "embed_tokens"
    head: str = "lm_head"
    tagger: str = "score"
    width: str = "hidden_size"  # the setting

    def classes(self, generating: str = "ForCausalLM") -> dict[str, Build]:
        return {
            self.name + generating: self._generate,
            f"{self.name}Model": self._encode,
            f"{self.name}ForSequenceClassification": self._classify,
            f"{self.name}ForTokenClassification": self._tag,
        }

    def tie(self, b: Builder, s: Settings) -> None:
        if s.flag("tie_word_embeddings"):
            b.binding.tie(f"{self.base}.{self.table}.weight", f"{self.head}.weight")

    def logits(self, b: Builder, s: Settings, x: Value) -> Value:
        x = linear(b, self.head, x, s.size(self.width), s.size("vocab_size"), False)
        if s.own("final_logit_softcapping"):
            cap = b.real(s.number("final_logit_softcapping"))
            with b.scope("softcap"):
                x = b.op("Mul", b.op("Tanh", b.op("Div", x, cap)), cap)
        return x

    def _hidden(self, b: Builder, s: Settings, base: str) -> Value:
        s.expect(is_causal=True)
        b.binding.spare(rf"{self.head}\.weight$")
        ids = b.input("input_ids", "int64", "batch", "sequence")
        with b.scope(base, f"{self.name}Model"):
            return self.body(b, s, ids)

    def _generate(self, b: Builder, s: Settings) -> None:
        self.tie(b, s)
        b.output("logits", self.logits(b, s, self._hidden(b, s, self.base)))

    def _encode(self, b: Builder, s: Settings) -> None:
        b.output("last_hidden_state", self._hidden(b, s, ""))

    def _classify(self, b: Builder, s: Settings) -> None:
        scores = linear(b, "score", self._hidden(b, s, self.base), s.size(self.width), s.labels(), False)
        b.output("logits", token(b, scores, -1))

    def _tag(self, b: Builder, s: Settings) -> None:
        b.has_cache = False
        b.output(
            "logits", linear(b, self.tagger, self._hidden(b, s, self.base), s.size(self.width), s.labels())
        )
