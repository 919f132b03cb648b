"""The catalogue picker's list."""

from functools import lru_cache
from itertools import islice

from pipeline.console.view.search import search_words, words_of
from pipeline.records import Json
from pipeline.rules.shop.catalogue import Catalogue
from pipeline.rules.shop.products import Product

_SHOWN = 30


def find_products(catalogue: Catalogue | None, search: str) -> list[Json]:
    """Those of which each word begins a name, a variant or the SKU."""
    wanted = [f" {word}" for word in search_words(search[:200])]
    found = (product for product, words in _worded(catalogue) if all(word in words for word in wanted))
    return [
        {"name": each.names[0], "price": each.price and float(each.price)}
        | {"sku": each.sku, "variants": each.variants, "sold_out": each.sold_out}
        for each in islice(found, _SHOWN)
    ]


@lru_cache(maxsize=16)
def _worded(catalogue: Catalogue | None) -> list[tuple[Product, str]]:
    products = catalogue.products if catalogue else ()
    return [(each, " " + " ".join(words_of([*each.names, *each.variants, each.sku]))) for each in products]
