"""Keys under which the spellings of one word meet."""

import re
from functools import lru_cache

_LATIN_FOLDS = {"chh": "c", "ch": "c", "sh": "s", "ph": "f", "bh": "b", "v": "b", "z": "j", "q": "k", "x": "ks"}
_LATIN_FOLDS |= {"ee": "i", "oo": "u", "y": "i", "w": "a", "o": "a", "ck": "k"}
_BANGLA_FOLDS = {
    "ড\u09bc": "র",
    "ঢ\u09bc": "র",
    "য\u09bc": "য\u09bc",
    "য": "জ",
    "ঙ্গ": "ংগ",
    "ঙ": "ং",
    "ঞ": "ন",
    "ণ": "ন",
}
_BANGLA_FOLDS |= {"ী": "ি", "ূ": "ু", "ঈ": "ই", "ঊ": "উ", "শ": "স", "ষ": "স", "ৎ": "ত", "ঁ": "", "্": ""}
_FOLDS = _LATIN_FOLDS | _BANGLA_FOLDS
_FOLDABLE = re.compile("|".join(sorted(_FOLDS, key=len, reverse=True)) + "|(?<=[kgjtd])h")
_DOUBLED = re.compile(r"(.)\1+")

_CONSONANTS = dict(
    zip(
        "কখগঘঙচছজঝঞটঠডঢণতথদধনপফবভমযরলশষসহ",
        "k kh g gh ng ch ch j jh n t th d dh n t th d dh n p f b bh m j r l sh sh s h".split(),  # noqa: SIM905
        strict=True,
    )
)
_VOWELS = dict(zip("অআইঈউঊঋএঐওঔািীুূৃেৈোৌংৎ", "o a i i u u ri e oi o ou a i i u u ri e oi o ou ng t".split(), strict=True))  # noqa: SIM905
_CLUSTERS = {"ড\u09bc": "r", "ঢ\u09bc": "r", "য\u09bc": "y", "্যা": "a", "্য": "", "ক্ষ": "kkh", "্ব": "b", "্": "", "ঁ": ""}
_LETTERS = _CLUSTERS | _CONSONANTS | _VOWELS
_LETTER = re.compile("|".join(_LETTERS))
_CONSONANT = "[ক-হ]\u09bc?"
# The vowel that a consonant carries is heard in the first syllable, before a cluster and before the last consonant.
_HEARD_VOWEL = re.compile(rf"(^(?:{_CONSONANT}্)?{_CONSONANT}(?=[ক-হংই])|{_CONSONANT}(?={_CONSONANT}(?:্|$)|ং))")


def spelling_key(word: str) -> str:
    """Fold the choices that one script leaves open: sh or s, o or a, ি or ী."""
    return _DOUBLED.sub(r"\1", _FOLDABLE.sub(lambda match: _FOLDS.get(match[0], ""), word))


def romanise(word: str) -> str:
    """Bangla script as it might be typed in Latin letters."""
    return _LETTER.sub(lambda match: _LETTERS[match[0]], _HEARD_VOWEL.sub(r"\1ো", word))


@lru_cache(maxsize=50_000)
def sound_key(word: str) -> str:
    """A key that a normalised word shares with its likely spellings in the other script."""
    return spelling_key(re.sub("c(?![hkei])", "k", romanise(word)))
