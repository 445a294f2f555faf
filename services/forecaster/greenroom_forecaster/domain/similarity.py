"""How alike texts are: by wording, and by meaning where there are embeddings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from greenroom_forecaster.domain.questions import words_in

type Matrix = NDArray[np.float32]

WORD_WEIGHT = 0.7
MEANING_WEIGHT = 0.75
# With fewer texts than this, their mean is not yet what all of a model's vectors have in common.
ENOUGH_TO_CENTRE = 20
_ROWS_AT_ONCE = 500


def similarities(texts: Sequence[str], asked: int, embeddings: bytes | None) -> Matrix:
    """Cosines, with a row for each text and a column for each of the first `asked`."""
    wording = _wording(texts)
    columns = wording[:asked].T.tocsr()
    alike: Matrix = np.vstack(
        [(wording[start : start + _ROWS_AT_ONCE] @ columns).toarray() for start in range(0, len(texts), _ROWS_AT_ONCE)]
    )
    if embeddings is not None:
        meaning = normalize(np.frombuffer(embeddings, np.float32).reshape(len(texts), -1))
        weight = MEANING_WEIGHT * min(1, asked / ENOUGH_TO_CENTRE)
        # Some models put all texts close together. Counting from the mean cosine makes one threshold fit them all.
        usual = min(float(np.square(meaning[:asked].mean(axis=0)).sum()), 0.99)
        alike *= 1 - weight
        alike += weight / (1 - usual) * (meaning @ meaning[:asked].T - usual)
    return alike.clip(0, 1, out=alike)


def _wording(texts: Sequence[str]) -> sparse.csr_matrix:
    """Pieces of words need no stemmer, and work for scripts without spaces too."""
    plain = [" ".join(words_in(text)) for text in texts]
    shared = {"sublinear_tf": True, "dtype": np.float32}
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), **shared).fit_transform(plain)
    words = TfidfVectorizer(
        token_pattern=r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+", ngram_range=(1, 2), **shared
    ).fit_transform(plain)
    return normalize(sparse.hstack([pieces, words * WORD_WEIGHT], format="csr"))
