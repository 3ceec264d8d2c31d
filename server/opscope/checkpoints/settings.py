"""A configuration that remembers what was read, so that nothing in it is passed over unnoticed."""

import json
import re
from collections.abc import Mapping

from opscope.checkpoints.description import NotDerivable
from opscope.ir import Json
from opscope.parsing.assembly import quoted

_MAX_SIZE = 2**31
# What has no part in a forward pass: notes of tools, and settings of tokenizers, training and generation.
_HARMLESS = re.compile(
    r"""_.*|.*_(version|token_ids?|token_index|penalty|pdrop|loss_coef|loss_alpha)|.*(dropout|layerdrop).*
    |(initializer|return|summary|forced|unsloth|tokenizer|gradient_checkpointing|finetun)[\w.]*
    |init_(xavier_)?std|output_(attentions|hidden_states|past|scores|logits|router_logits)
    |((min|max)_new|(begin_)?suppress|(additional_)?special)_tokens|model_max_length|max_seq(uence)?_len(gth)?
    |(use_)?flash_(attn|attention)(_2)?
    |architectures|model_type|(torch_)?dtype|use_bfloat16|use_cache|cache_implementation|attn_implementation
    |id2label|label2id|num_labels|problem_type|task_specific_params|transformers\.js_config|name_or_path|prefix
    |is_encoder_decoder|tie_word_embeddings|torchscript|tf_legacy_loss|chunk_size_feed_forward|pretraining_tp
    |do_sample|early_stopping|temperature|top_[kp]|typical_p|(min|max)_length|num_beams?(_groups)?
    |(encoder_)?no_repeat_ngram_size|num_return_sequences|bad_words_ids|remove_invalid_values
    |force_bos_token_to_be_generated|router_jitter_noise|sbert_ce_default_activation_function
    |sentence_transformers|(model_)?name|description|notes?|comments?|remarks?|authors?|license""",
    re.VERBOSE,
)


class Settings:
    """Each reader raises NotDerivable for a value of the wrong kind."""

    def __init__(self, given: Mapping[str, Json], defaults: Mapping[str, Json], place: str = "") -> None:
        self._given = given
        self._defaults = defaults
        self._place = place
        self._read: set[str] = set()
        self._inner: list[Settings] = []

    def get(self, key: str) -> Json:
        self._read.add(key)
        return self._given[key] if key in self._given else self._defaults.get(key)

    def knows(self, key: str) -> bool:
        """Whether the family has this setting."""
        return key in self._defaults

    def own(self, key: str) -> bool:
        """Whether the family has this setting, and it is on. Another family's stays unread."""
        return key in self._defaults and bool(self.get(key))

    def size(self, key: str, otherwise: int | None = None, least: int = 1) -> int:
        value = self.get(key)
        value = otherwise if value is None else value
        if type(value) is not int or not least <= value <= _MAX_SIZE:
            raise self.refusal(key)
        return value

    def number(self, key: str, otherwise: float | None = None) -> float:
        """Above zero."""
        value = self.get(key)
        value = otherwise if value is None else value
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 2.0**127:
            raise self.refusal(key)
        return float(value)

    def flag(self, key: str) -> bool:
        if (value := self.get(key)) not in (None, True, False):
            raise self.refusal(key)
        return bool(value)

    def choice(self, key: str, options: "Mapping[str, object] | tuple[str, ...]") -> str:
        if not isinstance(value := self.get(key), str) or value not in options:
            raise self.refusal(key)
        return value

    def share(self, key: str, among: str) -> int:
        """One size divided by another, which must go into it."""
        whole, parts = self.size(key), self.size(among)
        if whole % parts:
            raise NotDerivable(
                f"{self._name(among)} is {parts}, which does not divide {self._name(key)}, {whole}"
            )
        return whole // parts

    def labels(self, otherwise: int = 2) -> int:
        named = self.get("id2label")
        return len(named) if named and isinstance(named, dict) else self.size("num_labels", otherwise)

    def expect(self, **only: Json) -> None:
        """Settings that are understood at one value alone."""
        for key, value in only.items():
            if self.get(key) not in (None, value):
                raise self.refusal(key)

    def check_code(self, adopted: str) -> None:
        """A repository's own code may compute anything. `adopted` is the module that transformers took in."""
        named = self.get("auto_map") or {}
        if not isinstance(named, dict):
            raise self.refusal("auto_map")
        for role, target in named.items():
            module = str(target).rpartition("--")[2].partition(".")[0]
            if role.startswith(("AutoModel", "AutoConfig")) and module.partition("_")[2] != (adopted or None):
                raise self.refusal("auto_map")

    def ignore(self, keys: str) -> None:
        self._read.update(keys.split())

    def inner(self, *keys: str, defaults: Mapping[str, Json]) -> "Settings":
        """The group of settings under these keys, of which a later one overrides an earlier."""
        given: dict[str, Json] = {}
        for key in keys:
            if not isinstance(group := self.get(key) or {}, dict):
                raise self.refusal(key)
            given |= group
        stated = next((key for key in reversed(keys) if self._given.get(key)), keys[0])
        self._inner.append(Settings(given, defaults, f"{self._place}{stated}."))
        return self._inner[-1]

    def refusal(self, key: str) -> NotDerivable:
        value = json.dumps(self.get(key), ensure_ascii=False, default=str)
        shown = value if len(value) <= 60 else f"{value[:60]}…"
        return NotDerivable(f"the setting {self._name(key)} is {shown}, which is not understood")

    def check_all_read(self) -> None:
        """A setting that nothing knows may change the computation, unless it is switched off."""
        for key, value in self._given.items():
            is_off = value is None or value is False or value in ([], {})
            is_known = key in self._read or key in self._defaults  # though no layer may have needed it
            if not is_known and not is_off and not _HARMLESS.fullmatch(key[:200]):
                raise self.refusal(key)
        for inner in self._inner:
            inner.check_all_read()

    def _name(self, key: str) -> str:
        return quoted(self._place + key)
