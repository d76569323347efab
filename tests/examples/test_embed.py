"""examples/embed: its README, checked against `tokenizers` and `onnxruntime`."""

import random
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import from_debian
import numpy as np
import pytest

pytestmark = pytest.mark.full

TEXTS = [
    "some text",
    "",
    " \t ",
    "Crème BRÛLÉE, Ångström, naïve cafe\u0301; Straße, İstanbul, ΟΔΥΣΣΕΥΣ, Ёлка",
    "東京は日本の首都です。你好\uff0c世界\uff01한국어 텍스트",
    "مرحبا नमस्ते 😀 👩\u200d🔬 $5+3^2=~14 don't",
    "nul\0inside, soft\xadhyphen, \ufffd, no\xa0break, line\u2028separator",
    "a [MASK] is[SEP]special, but not [mask] or [CLS",
    "a" * 100 + " " + "a" * 101,
    *("word " * count for count in (253, 254, 255)),
    "unaffable tokenization " * 5000,
]

# `tokenizers` has an older Unicode than utf8proc, so this leaves out what has changed since 3.2.
CHARACTERS = [
    c
    for c in map(chr, range(sys.maxunicode + 1))
    if unicodedata.ucd_3_2_0.category(c) == unicodedata.category(c) not in ("Cn", "Cs")
]


def random_texts(count, vocabulary):
    rng = random.Random(0)
    words = sorted(word.removeprefix("##") for word in vocabulary)
    pools = [words, words, [word.upper() for word in words], " ", " ", CHARACTERS[:0x3000]]
    texts = (
        "".join(rng.choice(rng.choice(pools)) for _ in range(rng.randrange(60)))
        for _ in range(count)
    )
    return [text.replace("\r", " ").replace("\n", " ") for text in texts]


@pytest.fixture(scope="module")
def packed(example):
    packed = example("embed")
    packed.shell(packed.commands[0], from_debian.library_environment())
    # The packages must need nothing that they were made from.
    (packed.folder / "minilm").rename(packed.folder.parent / "minilm")
    return packed


@pytest.fixture(scope="module")
def embed(packed):
    return packed.import_wheel("embed")


@pytest.fixture(scope="module")
def tokenizer():
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_pretrained("Xenova/all-MiniLM-L6-v2")
    tokenizer.truncation, tokenizer.padding = Truncation(256), None
    return tokenizer.compile()


@pytest.fixture(scope="module")
def reference(packed, tokenizer):
    """Texts, and their vectors from one padded batch, pooled as sentence-transformers does."""
    import onnxruntime

    texts = TEXTS + random_texts(20, tokenizer.get_vocab())
    ids, mask = np.zeros((2, len(texts), 256), np.int64)
    for row, encoding in enumerate(tokenizer.encode_batch(texts)):
        ids[row, : len(encoding)], mask[row, : len(encoding)] = encoding.ids, 1
    session = onnxruntime.InferenceSession(packed.folder.parent / "minilm/onnx/model.onnx")
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    (states,) = session.run(None, inputs)
    means = (states * mask[..., None]).sum(axis=1) / mask.sum(axis=1, keepdims=True)
    return texts, means / np.linalg.norm(means, axis=1, keepdims=True)


@pytest.mark.parametrize(("block", "language"), [(1, "python"), (2, "java"), (3, "csharp")])
def test_every_language_gives_the_same_vectors(packed, embed, reference, block, language):
    def program(texts):
        lines = "".join(f"{text}\n" for text in texts)
        (packed.folder / "texts.txt").write_text(lines, encoding="utf-8")
        assert packed.shell(packed.commands[block]).splitlines()[-1] == f"{len(texts)} 384"
        return np.load(packed.folder / f"{language}.npy")

    texts, expected = reference
    vectors = program(texts)
    np.testing.assert_allclose(vectors, expected, rtol=0, atol=1e-5)
    np.testing.assert_array_equal(vectors, embed.embed(texts))
    assert program([]).shape == (0, 384)


def test_tokens(embed, tokenizer):
    for text in [*TEXTS, "a\nb\r\nc", *random_texts(3000, tokenizer.get_vocab())]:
        assert embed.tokenize(text) == tokenizer.encode(text).ids, ascii(text[:500])


def test_tokens_of_every_character(embed, tokenizer):
    texts = [f"a{c}b" for c in CHARACTERS]
    pairs = zip(texts, tokenizer.encode_batch(texts), strict=True)
    assert [ascii(text) for text, wanted in pairs if embed.tokenize(text) != wanted.ids] == []


def test_a_vector_depends_on_neither_its_batch_nor_its_thread(embed):
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda text: embed.embed([text]), TEXTS[:8]))
    np.testing.assert_array_equal(np.concatenate(rows), embed.embed(TEXTS[:8]))


def test_what_is_no_list_of_texts_is_refused(embed):
    for texts in ("some text", [None], [b"bytes"]):
        with pytest.raises(TypeError, match="texts"):
            embed.embed(texts)
    with pytest.raises(ValueError, match="surrogate"):
        embed.embed(["\ud800"])
