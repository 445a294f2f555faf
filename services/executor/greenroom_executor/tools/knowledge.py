"""Ranked search (BM25, by Tantivy) and browsing over an agent's documents."""

from collections.abc import Sequence

import regex
import tantivy
from pydantic_core import to_json

from greenroom_common.api.agents import KnowledgeDocument
from greenroom_executor.domain.functions import ToolFailed

PASSAGE_CHARACTERS = 1200
PAGE_CHARACTERS = 8000
TITLES_A_PAGE = 50
HITS = 5
MOST_TERMS = 40
SHORTEST_COMPOUND_PART = 4
MOST_COMPOUNDS = 30
COMPOUND_SCORE = 0.2

# A document's language is not known, so it is indexed under each stemmer, and a word matches under any.
_LANGUAGES = ("english", "german", "italian", "french", "spanish")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2,}")
_PASSAGE = regex.compile(
    rf"(?s).{{1,{PASSAGE_CHARACTERS}}}\Z|.{{600,{PASSAGE_CHARACTERS}}}[.!?。\n]\s|.{{1,{PASSAGE_CHARACTERS}}}\s|.{{{PASSAGE_CHARACTERS}}}"
)


def _analyzer(language: str) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for step in (tantivy.Filter.lowercase(), tantivy.Filter.stemmer(language), tantivy.Filter.ascii_fold()):
        builder = builder.filter(step)
    return builder.build()


def _spaced(text: str) -> str:
    """Scripts without spaces are indexed as overlapping pairs of characters."""
    return _UNSPACED.sub(lambda run: f" {' '.join(run[0][n : n + 2] for n in range(len(run[0]) - 1))} ", text)


class Knowledge:
    def __init__(self, documents: Sequence[KnowledgeDocument]) -> None:
        """Builds the index, which takes seconds for a large collection: call it on a thread."""
        self._documents = documents
        self._passages = [
            (number, passage) for number, each in enumerate(documents, 1) for passage in _PASSAGE.findall(each.text)
        ]
        self._analyzers = {language: _analyzer(language) for language in _LANGUAGES}
        fields = tantivy.SchemaBuilder()
        fields.add_integer_field("passage", stored=True)
        for language in _LANGUAGES:
            fields.add_text_field(language, tokenizer_name=language, index_option="freq")
        self._schema = fields.build()
        self._index = tantivy.Index(self._schema)
        for language, analyzer in self._analyzers.items():
            self._index.register_tokenizer(language, analyzer)
        writer = self._index.writer(heap_size=60_000_000, num_threads=1)
        for position, (number, passage) in enumerate(self._passages):
            title = documents[number - 1].title
            # Twice, so that a match in the title weighs more.
            text = _spaced(f"{title} {title} {passage}")
            writer.add_document(tantivy.Document(passage=position, **dict.fromkeys(_LANGUAGES, text)))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        # One string, because scanning it is much quicker than a pattern query on the index.
        terms = (term for term, _ in self._index.searcher().terms_with_prefix("german", ""))
        self._long_words = f" {' '.join(term for term in terms if len(term) > SHORTEST_COMPOUND_PART + 2)} "

    def search(self, query: str) -> str:
        """The query is only ever words: no operator in it has any effect."""
        words = regex.findall(r"\w+", _spaced(query[:2000]))[:MOST_TERMS]
        searcher = self._index.searcher()
        clauses = [(tantivy.Occur.Should, self._any_form(word)) for word in dict.fromkeys(words)]
        hits = searcher.search(tantivy.Query.boolean_query(clauses), HITS, count=False).hits if clauses else []
        found = (self._passages[searcher.doc(address)["passage"][0]] for _, address in hits)
        listed = [{"document": n, "title": self._documents[n - 1].title, "text": text.strip()} for n, text in found]
        return to_json(listed).decode() if listed else "Nothing was found. Try other words."

    def browse(self, document: object, page: object) -> str:
        number, page_number = _counted(document, "document"), _counted(page, "page") or 1
        if number is None:
            titles = [f"{n}. {each.title}" for n, each in enumerate(self._documents, 1)]
            shown, pages = _page(titles, page_number, TITLES_A_PAGE)
            return "\n".join([f"Documents, page {page_number} of {pages}:", *shown])
        if number > len(self._documents):
            raise ToolFailed(f"The documents are numbered from 1 to {len(self._documents)}.")
        chosen = self._documents[number - 1]
        text, pages = _page(chosen.text, page_number, PAGE_CHARACTERS)
        return f"{chosen.title}, page {page_number} of {pages}:\n{text}"

    def _any_form(self, word: str) -> tantivy.Query:
        stems = [(name, stem) for name, analyzer in self._analyzers.items() for stem in analyzer.analyze(word)]
        forms = [tantivy.Query.term_query(self._schema, name, stem, "freq") for name, stem in stems]
        if compounds := [each for name, stem in stems if name == "german" for each in self._compounds_of(stem)]:
            inside = tantivy.Query.term_set_query(self._schema, "german", compounds)
            forms.append(tantivy.Query.const_score_query(inside, COMPOUND_SCORE))
        return tantivy.Query.disjunction_max_query(forms)

    def _compounds_of(self, stem: str) -> list[str]:
        """German joins words: "Kosten" should find "Versandkosten", though after an exact match."""
        found: list[str] = []
        words, end = self._long_words, 0
        while len(stem) >= SHORTEST_COMPOUND_PART and len(found) < MOST_COMPOUNDS and (at := words.find(stem, end)) > 0:
            end = words.index(" ", at)
            found.append(words[words.rindex(" ", 0, at) + 1 : end])
        return found


def _counted(given: object, what: str) -> int | None:
    if given is None or given == "":
        return None
    if not regex.fullmatch(r"[1-9][0-9]{0,8}", str(given)):
        raise ToolFailed(f"`{what}` is a number, from 1.")
    return int(str(given))


def _page(items: Sequence[str], number: int, size: int) -> tuple[Sequence[str], int]:
    pages = -(-len(items) // size)
    if number > pages:
        raise ToolFailed(f"The last page is {pages}.")
    return items[(number - 1) * size : number * size], pages
