"""Knowledge search over generated documents whose word frequencies follow Zipf's law."""

import argparse
import random
from functools import partial
from itertools import accumulate
from time import perf_counter

from benchmarks.harness import timed
from greenroom import KnowledgeDocument
from greenroom_executor.tools.knowledge import Knowledge

VOCABULARY = 50_000
WORDS_A_DOCUMENT = 150
QUERIES = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10_000)
    count, chance = parser.parse_args().documents, random.Random(0)
    syllables = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiouä"]
    vocabulary = ["".join(chance.choices(syllables, k=chance.randint(1, 5))) for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def words(length: int) -> str:
        return " ".join(chance.choices(vocabulary, cum_weights=weights, k=length))

    documents = [KnowledgeDocument(title=words(4), text=words(WORDS_A_DOCUMENT)) for _ in range(count)]
    started = perf_counter()
    knowledge = Knowledge(documents)
    built = perf_counter() - started
    took = sorted(timed(partial(knowledge.search, words(chance.randint(2, 12)))) * 1000 for _ in range(QUERIES))
    print(
        f"{count:,} documents: index built in {built:.1f} s; a search takes {took[QUERIES // 2]:.1f} ms "
        f"at the median, and {took[QUERIES * 99 // 100]:.1f} ms at the 99th percentile"
    )


if __name__ == "__main__":
    main()
