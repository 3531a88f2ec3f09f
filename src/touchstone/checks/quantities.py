"""Numbers with their units, in English and German, and whether two of them say the same.

The units are listed here, since a units library knows neither German nor money, and reads "in" and "a" too.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from touchstone.checks.conclusions.words import MONTHS
from touchstone.checks.numerals import Numeral, is_near, numerals, undress

_LONG = re.compile(r"[-−]?(?:[0-9]{12,}|[0-9]{1,3}([,.\s'’])[0-9]{3}(?:\1[0-9]{3}){2,})")


class Measure(NamedTuple):
    dimension: str
    size: float  # in the dimension's base unit
    zero: float = 0


# For each dimension, a unit's size and then its names. A name also counts with a plural's ending.
_SIZES = {
    "length": "1e-9 nm nanometer nanometre; 1e-6 μm micrometer micrometre micron; 1e-3 mm millimeter"
    " millimetre; 1e-2 cm centimeter centimetre zentimeter; 1 m meter metre; 1e3 km kilometer kilometre;"
    " 0.0254 inch zoll; 0.3048 ft foot feet fuß; 0.9144 yd yard; 1609.344 mi mile meile",
    "mass": "1e-6 μg mcg ug microgram mikrogramm; 1e-3 mg milligram milligramm; 1 g gram gramm; 1e3 kg kilo"
    " kilogram kilogramm; 1e6 t ton tonne; 28.349523125 oz ounce unze; 453.59237 lb lbs pound; 500 pfund",
    "length*length*length": "1e-6 ml milliliter millilitre; 1e-5 cl; 1e-4 dl; 1e-3 l liter litre;"
    " 0.003785411784 gal gallon gallone; 1 kubikmeter",
    "length*length": "1 qm quadratmeter; 1e-4 quadratzentimeter; 1e6 quadratkilometer; 1e4 ha hectare hektar;"
    " 4046.8564224 acre",
    "time": "1e-3 ms millisecond millisekunde; 1 s sec second sek sekunde; 60 min mins minute;"
    " 3600 h hr hrs hour std stunde; 86400 day tag; 604800 week woche; 2629800 month monat;"
    " 31557600 yr yrs year jahr; 315576000 decade jahrzehnt; 3155760000 century centuries jahrhundert",
    "length/time": f"{1000 / 3600} kph kmh stundenkilometer; 0.44704 mph",
    "share": "0.01 % percent prozent; 0.001 ‰ promille",
    "angle": "1 ° degree grad; 57.29577951308232 rad radian",
    "data": "1 bit; 8 byte; 8e3 kb kilobyte; 8e6 mb megabyte; 8e9 gb gigabyte; 8e12 tb terabyte",
    "power": "1 w watt; 1e3 kw kilowatt; 1e6 mw megawatt",
    "energy": "1 j joule; 1e3 kj; 3600 wh; 3.6e6 kwh; 4184 kcal kilocalorie kilokalorie calorie kalorie",
    "voltage": "1 v volt; 1e-3 mv; 1e3 kv",
    "frequency": "1 hz hertz; 1e3 khz; 1e6 mhz; 1e9 ghz",
    "pressure": "1 pa pascal; 100 hpa mbar; 1e3 kpa; 1e5 bar; 133.322387415 mmhg; 6894.757293 psi",
    "dollar": "1 $ usd dollar; 0.01 cent",
    "euro": "1 € eur euro; 0.01 cent",
    "sterling": "1 £ gbp pound pfund; 0.01 pence",
    "franc": "1 chf franc franken",
    "yen": "1 ¥ jpy yen",
}
_CELSIUS, _FAHRENHEIT = Measure("heat", 1, 273.15), Measure("heat", 5 / 9, 459.67 * 5 / 9)
_MEASURES: dict[str, tuple[Measure, ...]] = {
    **dict.fromkeys(("c", "celsius", "centigrade"), (_CELSIUS,)),
    **dict.fromkeys(("f", "fahrenheit"), (_FAHRENHEIT,)),
    **dict.fromkeys(("°", "degree", "grad"), (_CELSIUS, _FAHRENHEIT)),
    "kelvin": (Measure("heat", 1),),
}
for _dimension, _units in _SIZES.items():
    for _size, *_names in map(str.split, _units.split(";")):
        for _name in _names:
            _MEASURES[_name] = (*_MEASURES.get(_name, ()), Measure(_dimension, float(_size)))

_BY_LETTER_CASE = {"mW": Measure("power", 1e-3), "Mb": Measure("data", 1e6), "Gb": Measure("data", 1e9)}

_CURRENCY_BEFORE = re.compile(r"(?:([$€£¥])|\b(USD|EUR|GBP|CHF|JPY)) ?-?\Z")
_NAME = r"(?:[^\W\d_]++|[%‰°$€£¥])"
_UNIT = re.compile(
    r"[ \xa0\u202f\u2009-]?(?:(?:°|degrees? |grad ) ?(?=[cf]\b|celsius|centigrade|fahrenheit))?"
    r"(?:(?P<square>square |sq\.? )|(?P<cubic>cubic ))?"
    rf"(?P<name>per cent\b|[^\W\d_²³]++|[%‰°$€£¥])(?:\^?(?P<power>[23²³])(?![0-9]))?"
    rf"(?:(?:(?P<slash>/)| (?:per|pro|im|an?) )(?P<per>{_NAME}))?",
    re.IGNORECASE,
)
_PER = re.compile(r"(?: ?/ ?| (?:per|pro|im|an?) )(?P<per>[^\W\d_]+)")
_MONEY_SCALE = re.compile(r"[mB]\b")
_AND_A_HALF = re.compile(r" and a half\b")
_SMALLER_PART = re.compile(
    r"(?:\.?,? (?=\S+ ?[^\W\d])| ?)(?:and |und )?(?P<count>[0-9]{1,3})(?![0-9]|[.,][0-9])"
    r"(?: ?(?P<name>[^\W\d_]+))?"
)
_NO_NOUN = re.compile(
    r"(?:an?d?|the|in|on|at|to|for|by|of|or|is|are|was|as|so|if|but|because|since|each|per|left|total|which"
    r"|und|oder|ist|sind|im|für|pro|je|weil|übrig|insgesamt)"
)
_APPROXIMATE = re.compile(r"^(?:[a-z] ?= ?|(?:ca\.|about|etwa) )")
_NEAR_SHARE = 0.03  # a conversion that was rounded, or a month of 30 days


def measures_of(name: str) -> tuple[Measure, ...]:
    if name in _BY_LETTER_CASE:
        return (_BY_LETTER_CASE[name],)
    name = name.casefold().replace("per cent", "percent").replace("fuss", "fuß")
    singulars = (name.removesuffix(ending) for ending in ("s", "es", "n", "e", "en"))
    known = (_MEASURES[word] for word in singulars if len(word) > 2 and word in _MEASURES)
    return _MEASURES.get(name) or next(known, ())


@dataclass(frozen=True, slots=True)
class Amount:
    """A number and its unit. Both can have several readings, as 1.234 and "pound" have."""

    start: int
    end: int
    readings: tuple[float, ...]
    measures: tuple[Measure, ...] = ()
    noun: str = ""  # the word after the number, if that is no known unit
    digits: str = ""  # of a whole number so long that its float may be near another's


def _rates(measures: Sequence[Measure], per: str) -> Iterator[Measure]:
    for whole, part in product(measures, measures_of(per)):
        yield Measure(f"{whole.dimension}/{part.dimension}", whole.size / part.size)


def _derived(unit: re.Match[str]) -> tuple[Measure, ...]:
    power = 2 if unit["square"] else 3 if unit["cubic"] else {"²": 2, "2": 2, None: 1}.get(unit["power"], 3)
    plain = tuple(
        Measure("*".join([d] * power), size**power, zero) for d, size, zero in measures_of(unit["name"])
    )
    rates = tuple(_rates(plain, unit["per"] or ""))
    return rates if rates and unit["slash"] else rates + plain  # "5 km a day" can answer a question for 5 km


def _plain_amount(text: str, numeral: Numeral) -> Amount:
    start, end, readings, _ = numeral
    if currency := _CURRENCY_BEFORE.search(text, max(start - 5, 0), start + (text[start] in "-−–") * 2):
        if scale := _MONEY_SCALE.match(text, end):
            end, readings = scale.end(), tuple(n * (1e6 if scale[0] == "m" else 1e9) for n in readings)
        measures, rate = measures_of(currency[1] or currency[2]), _PER.match(text, end)
        if rate and (rates := tuple(_rates(measures, rate["per"]))):
            end, measures = rate.end(), rates + measures
        return Amount(min(currency.start(), start), end, readings, measures)
    if half := _AND_A_HALF.match(text, end):
        end, readings = half.end(), tuple(value + 0.5 for value in readings)
    if (unit := _UNIT.match(text, end)) is None:
        return Amount(start, end, readings)
    if measures := _derived(unit):
        is_longer = unit["power"] or "/" in measures[0].dimension
        return Amount(start, unit.end() if is_longer else unit.end("name"), readings, measures)
    noun = unit["name"].lower()
    return Amount(start, end, readings, noun="" if _NO_NOUN.fullmatch(noun) else noun)


def _smaller_measures(whole: Measure, name: str | None, digits: int) -> tuple[Measure, ...]:
    """What the second number counts in "1h 30m", "6 ft 2 in" and "23 Euro 79"."""
    if whole == measures_of("h")[0] and name in (None, "m"):
        return measures_of("min")
    if name is None:
        return (whole._replace(size=0.01),) if whole.size == 1 and digits == 2 else ()
    return measures_of("inch" if name == "in" else name)


def long_digits(written: str) -> str:
    return re.sub("[^0-9]", "", written).lstrip("0") if _LONG.fullmatch(written) else ""


def amount_at(text: str, numeral: Numeral, *, unscaled: bool = False) -> Amount:
    """Reads the number with its unit and any smaller part. With `unscaled`, "2 million" is also 2."""
    if numeral.is_scaled and not unscaled:
        numeral = numeral._replace(readings=numeral.readings[::2])
    amount = _plain_amount(text, numeral)
    if digits := long_digits(text[numeral.start : numeral.end]):
        return replace(amount, digits=digits)
    if (joint := _SMALLER_PART.match(text, amount.end)) is None:
        return amount
    for whole in amount.measures:
        for part in _smaller_measures(whole, joint["name"], len(joint["count"])):
            more = int(joint["count"]) * part.size / whole.size
            if whole.dimension == part.dimension and more < 1:
                return Amount(amount.start, joint.end(), tuple(n + more for n in amount.readings), (whole,))
    return amount


def sole_quantity(text: str) -> Amount | None:
    """Returns the amount that is the whole text, such as "$1,250", "2,5 kg", "12 apples" or "x = 3".

    "007", "19th" and "3 April" are none.
    """
    text = _APPROXIMATE.sub("", undress(text).strip().removesuffix("."))
    if len(text) > 60 or (numeral := next(numerals(text), None)) is None:
        return None
    amount = amount_at(text, numeral)
    rest = text[amount.end :].rstrip("$ ")
    if amount.start or re.match("0[0-9]", text[numeral.start :]):
        return None
    if text[0] == "$" == text[-1]:  # LaTeX's dollars
        return sole_quantity(text[1:-1])
    is_noun = re.fullmatch(r" [^\W\d_]{3,}(?:[ /][^\W\d_]+)?", rest) and amount.noun not in (*MONTHS, "bce")
    return amount if not rest or is_noun else None


def _decimals(value: float) -> int:
    return next((n for n in range(12) if round(value, n) == value), 12)


def _same_number(wanted: float, given: float, tolerance: float) -> bool | None:
    """None where one is the other, rounded: the pack does not say how exact an answer must be."""
    if is_near(given, wanted, tolerance + abs(wanted) * 1e-12):
        return True
    places, own = _decimals(wanted), _decimals(given)
    fewer = min(places, own)
    is_rounded = fewer >= (1 if places < own else 2) and abs(given - wanted) <= 0.5 * 10**-fewer + 1e-12
    return None if is_rounded and not tolerance else False


def _rounds_to(wanted: float, given: float) -> bool:
    """Tells whether a measured value is only more exact than the expected one, as 33.3% is than 33%."""
    zeros = len(digits := f"{wanted:.0f}") - len(digits.rstrip("0"))
    is_close = not is_near(given, wanted) and is_near(given, wanted, abs(wanted) / 100)
    return wanted.is_integer() and is_close and round(given, -zeros) == wanted


def any_of(verdicts: Iterator[bool | None]) -> bool | None:
    found = set(verdicts)
    return True if True in found else None if None in found else False


def _converted(wanted: float, given: float, unit: Measure, own: Measure, tolerance: float) -> bool | None:
    if unit == own:
        return None if not tolerance and _rounds_to(wanted, given) else _same_number(wanted, given, tolerance)
    value = (given * own.size + own.zero - unit.zero) / unit.size
    if is_near(value, wanted, tolerance + 1e-9 * max(abs(wanted), unit.zero)):
        return True
    return None if is_near(value, wanted, abs(wanted) * _NEAR_SHARE) else False


def same_amount(wanted: Amount, given: Amount, tolerance: float = 0) -> bool | None:
    """None where it may be the same. A pack's point is a decimal point, so `wanted` has one reading."""
    value = wanted.readings[0]
    is_exact = wanted.digits and given.digits and not tolerance and wanted.measures == given.measures
    if is_exact and wanted.digits != given.digits:
        return None if _rounds_to(value, given.readings[0]) else False
    if wanted.measures and given.measures:
        pairs = [(a, b) for a in wanted.measures for b in given.measures if a.dimension == b.dimension]
        if all("/" in amount.measures[0].dimension for amount in (wanted, given)):
            pairs = [(a, b) for a, b in pairs if "/" in a.dimension]
        return any_of(_converted(value, n, a, b, tolerance) for n in given.readings for a, b in pairs)
    factors = [1.0]
    factors += (measure.size for measure in given.measures if measure.dimension == "share")
    factors += (1 / measure.size for measure in wanted.measures if measure.dimension == "share")
    same = any_of(_same_number(value, n * factor, tolerance) for n in given.readings for factor in factors)
    if same is False and abs(value) >= 1e6 and any(_rounds_to(value, n) for n in given.readings):
        return None
    has_unit = wanted.measures or wanted.noun
    # "2.5m" may be millions.
    if not has_unit and given.measures == measures_of("m") and value / 1e6 in given.readings:
        return None
    names_another = given.measures or (given.noun and given.noun[:4] != wanted.noun[:4])
    return None if same and has_unit and names_another else same
