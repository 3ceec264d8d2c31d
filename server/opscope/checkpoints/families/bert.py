"""BERT and the encoders that follow it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from opscope.checkpoints.builder import Builder
from opscope.checkpoints.families.family import Build, Family
from opscope.checkpoints.parts.attention import Attention, relative_bias
from opscope.checkpoints.parts.layers import (
    ACTIVATIONS,
    FeedForward,
    Norm,
    activate,
    embedding,
    linear,
    positions,
    token,
)
from opscope.checkpoints.settings import Settings
from opscope.ir import Json, Value

# Published files keep the heads that they were trained with.
_OTHER_HEADS = (
    r"pooler\.|cls\.|lm_head\.|vocab_(transform|layer_norm|projector)\.|discriminator_predictions\."
)
_TABLE = "embeddings.word_embeddings.weight"


@dataclass(frozen=True)
class Encoder:
    name: str
    base: str
    body: Callable[["Encoder", Builder, Settings, Value], Value]
    width: str = "hidden_size"  # the setting
    has_pooler: bool = True
    skips_padding: bool = False  # its positions begin after the padding token's id

    def hidden(self, b: Builder, s: Settings, base: str | None = None) -> Value:
        b.binding.spare(_OTHER_HEADS)
        ids = b.input("input_ids", "int64", "batch", "sequence")
        with b.scope(self.base if base is None else base, f"{self.name}Model"):
            return self.body(self, b, s, ids)

    def pooled(self, b: Builder, s: Settings, x: Value, base: str | None = None) -> Value:
        with b.scope(self.base if base is None else base), b.scope("pooler", "Pooler"):
            return b.op("Tanh", self.dense(b, s, "dense", token(b, x, 0)))

    def dense(self, b: Builder, s: Settings, name: str, x: Value, out: int | None = None) -> Value:
        return linear(b, name, x, s.size(self.width), out or s.size(self.width))


Head = Callable[[Encoder, Builder, Settings], None]


def _embeddings(encoder: Encoder, b: Builder, s: Settings, ids: Value, norm: Norm) -> Value:
    first = s.size("pad_token_id", least=0) + 1 if encoder.skips_padding else 0
    rows, width = s.size("max_position_embeddings"), norm.width
    b.model.metadata["Context length"] = f"{rows - first:,}"
    types = b.input("token_type_ids", "int64", "batch", "sequence") if s.knows("type_vocab_size") else None
    with b.scope("embeddings", f"{encoder.name}Embeddings"):
        x = embedding(b, "word_embeddings", ids, s.size("vocab_size"), width)
        if types:
            x = b.op("Add", x, embedding(b, "token_type_embeddings", types, s.size("type_vocab_size"), width))
        x = b.op("Add", x, embedding(b, "position_embeddings", positions(b, ids, first), rows, width))
        return norm(b, "LayerNorm", x)


def _bert(encoder: Encoder, b: Builder, s: Settings, ids: Value) -> Value:
    width, size = s.size("hidden_size"), s.share("hidden_size", "num_attention_heads")
    hidden, activation = s.size("intermediate_size"), s.choice("hidden_act", ACTIVATIONS)
    norm, kind = Norm(width, s.number("layer_norm_eps")), encoder.name
    attention = Attention(width, width // size, size, 0, ("query", "key", "value"), None)
    narrow = s.size("embedding_size") if s.knows("embedding_size") else width

    x = _embeddings(encoder, b, s, ids, replace(norm, width=narrow))
    x = x if narrow == width else linear(b, "embeddings_project", x, narrow, width)
    with b.scope("encoder", f"{kind}Encoder"):
        bias = None
        if s.knows("relative_attention_num_buckets"):  # MPNet, which always sorts distances into 32
            s.expect(relative_attention_num_buckets=32)
            table, buckets = "relative_attention_bias.weight", {"num_buckets": 32, "max_distance": 128}
            bias = relative_bias(b, ids, table, attention.heads, bidirectional=1, **buckets)
            attention = replace(attention, projections=("q", "k", "v"), out="o")
        for _ in b.layers("layer", s.size("num_hidden_layers"), f"{kind}Layer"):
            with b.scope("attention", f"{kind}Attention"):
                attended = attention(
                    b, "attn" if bias else "self", x, f"{kind}SelfAttention", score_bias=bias
                )
                with b.scope("" if bias else "output", f"{kind}SelfOutput"):
                    attended = attended if bias else linear(b, "dense", attended, width, width)
                    x = norm(b, "LayerNorm", b.op("Add", attended, x))
            with b.scope("intermediate", f"{kind}Intermediate"):
                fed = activate(b, linear(b, "dense", x, width, hidden), activation)
            with b.scope("output", f"{kind}Output"):
                x = norm(b, "LayerNorm", b.op("Add", linear(b, "dense", fed, hidden, width), x))
    return x


def _distilbert(encoder: Encoder, b: Builder, s: Settings, ids: Value) -> Value:
    width, size, norm = s.size("dim"), s.share("dim", "n_heads"), Norm(s.size("dim"), 1e-12)
    attention = Attention(width, width // size, size, 0, ("q_lin", "k_lin", "v_lin"), "out_lin")
    feed = FeedForward(
        width, s.size("hidden_dim"), s.choice("activation", ACTIVATIONS), "lin1", "lin2", None, True
    )
    x = _embeddings(encoder, b, s, ids, norm)
    with b.scope("transformer", "Transformer"):
        for _ in b.layers("layer", s.size("n_layers"), "TransformerBlock"):
            x = norm(b, "sa_layer_norm", b.op("Add", attention(b, "attention", x, "SelfAttention"), x))
            x = norm(b, "output_layer_norm", b.op("Add", feed(b, "ffn", x, "FFN"), x))
    return x


def _bare(encoder: Encoder, b: Builder, s: Settings) -> None:
    x = encoder.hidden(b, s, "")
    b.output("last_hidden_state", x)
    if encoder.has_pooler and (b.has("pooler.dense.weight") or not b.binding.has_tensors):
        b.output("pooler_output", encoder.pooled(b, s, x, ""))


def _tag(encoder: Encoder, b: Builder, s: Settings) -> None:
    b.output("logits", encoder.dense(b, s, "classifier", encoder.hidden(b, s), s.labels()))


def _answer(encoder: Encoder, b: Builder, s: Settings) -> None:
    ends = b.split(encoder.dense(b, s, "qa_outputs", encoder.hidden(b, s), 2), 1, 1)
    for name, scores in zip(("start_logits", "end_logits"), ends, strict=True):
        b.output(name, b.op("Squeeze", scores, b.integers(-1)))


def _classify_pooled(encoder: Encoder, b: Builder, s: Settings) -> None:
    pooled = encoder.pooled(b, s, encoder.hidden(b, s))
    b.output("logits", encoder.dense(b, s, "classifier", pooled, s.labels()))


def _classify_first(names: str, activation: str) -> Head:
    def head(encoder: Encoder, b: Builder, s: Settings) -> None:
        inner, last = names.split()
        x = activate(b, encoder.dense(b, s, inner, token(b, encoder.hidden(b, s), 0)), activation)
        b.output("logits", encoder.dense(b, s, last, x, s.labels()))

    return head


def _fill(names: str, activation: str, has_next_sentence: bool = False) -> Head:
    """The names are of a projection, a norm, the decoder and its bias. `activation` may name a setting."""

    def head(encoder: Encoder, b: Builder, s: Settings) -> None:
        dense, norm, decoder, bias = names.split()
        if s.flag("tie_word_embeddings"):
            b.binding.tie(_TABLE, f"{decoder}.weight")
        b.binding.tie(f"{decoder}.bias", bias)
        x = hidden = encoder.hidden(b, s)
        width = s.size("embedding_size" if s.knows("embedding_size") else encoder.width)
        function = activation if activation in ACTIVATIONS else s.choice(activation, ACTIVATIONS)
        with b.scope(dense.rpartition(".")[0]):
            x = activate(b, encoder.dense(b, s, dense.rpartition(".")[2], x, width), function)
        x = Norm(width, s.number("layer_norm_eps", 1e-12))(b, norm, x)
        b.output("logits", linear(b, decoder, x, width, s.size("vocab_size")))
        if has_next_sentence:
            scores = encoder.dense(b, s, "cls.seq_relationship", encoder.pooled(b, s, hidden), 2)
            b.output("seq_relationship_logits", scores)

    return head


def _discriminate(encoder: Encoder, b: Builder, s: Settings) -> None:
    x = encoder.hidden(b, s)
    with b.scope("discriminator_predictions"):
        x = activate(b, encoder.dense(b, s, "dense", x), s.choice("hidden_act", ACTIVATIONS))
        b.output("logits", b.op("Squeeze", encoder.dense(b, s, "dense_prediction", x, 1), b.integers(-1)))


def _family(encoder: Encoder, defaults: dict[str, Json], ignored: str = "", **heads: Head) -> Family:
    heads = {"Model": _bare, **heads, "ForTokenClassification": _tag, "ForQuestionAnswering": _answer}
    classes: dict[str, Build] = {encoder.name + name: partial(head, encoder) for name, head in heads.items()}
    fixed = {"position_embedding_type": "absolute"}
    return Family(encoder.base, classes, defaults, fixed, ignored, bare=f"{encoder.name}Model")


_COMMON = {"vocab_size": 30522, "max_position_embeddings": 512, "tie_word_embeddings": True}
_SIZES = _COMMON | {
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
    "hidden_act": "gelu",
    "layer_norm_eps": 1e-12,
}
_BERT = _SIZES | {"type_vocab_size": 2}
_BERT_FILL = " ".join(
    f"cls.predictions.{own}" for own in ("transform.dense", "transform.LayerNorm", "decoder", "bias")
)
_CLASSIFIER = "classifier.dense classifier.out_proj"


def _roberta(name: str, base: str = "roberta", defaults: dict[str, Json] = _BERT, **others: Json) -> Family:
    return _family(
        Encoder(name, base, _bert, skips_padding=True),
        defaults | {"pad_token_id": 1} | others,
        ForMaskedLM=_fill("lm_head.dense lm_head.layer_norm lm_head.decoder lm_head.bias", "gelu"),
        ForSequenceClassification=_classify_first(_CLASSIFIER, "tanh"),
    )


FAMILIES = {
    "bert": _family(
        Encoder("Bert", "bert", _bert),
        _BERT,
        "directionality pooler_fc_size pooler_num_attention_heads pooler_num_fc_layers pooler_size_per_head "
        "pooler_type",
        ForMaskedLM=_fill(_BERT_FILL, "hidden_act"),
        ForPreTraining=_fill(_BERT_FILL, "hidden_act", has_next_sentence=True),
        ForSequenceClassification=_classify_pooled,
    ),
    "roberta": _roberta("Roberta", vocab_size=50265),
    "xlm-roberta": _roberta("XLMRoberta"),
    "camembert": _roberta("Camembert"),
    "mpnet": _roberta("MPNet", "mpnet", _SIZES, vocab_size=30527, relative_attention_num_buckets=32),
    "electra": _family(
        Encoder("Electra", "electra", _bert, has_pooler=False),
        _BERT
        | {"embedding_size": 128, "hidden_size": 256, "num_attention_heads": 4, "intermediate_size": 1024},
        ForPreTraining=_discriminate,
        ForMaskedLM=_fill(
            "generator_predictions.dense generator_predictions.LayerNorm generator_lm_head "
            "generator_lm_head.bias",
            "gelu",
        ),
        ForSequenceClassification=_classify_first(_CLASSIFIER, "gelu"),
    ),
    "distilbert": _family(
        Encoder("DistilBert", "distilbert", _distilbert, "dim", has_pooler=False),
        _COMMON | {"dim": 768, "n_layers": 6, "n_heads": 12, "hidden_dim": 3072, "activation": "gelu"},
        "sinusoidal_pos_embds tie_weights_",
        ForMaskedLM=_fill(
            "vocab_transform vocab_layer_norm vocab_projector vocab_projector.bias", "activation"
        ),
        ForSequenceClassification=_classify_first("pre_classifier classifier", "relu"),
    ),
}
