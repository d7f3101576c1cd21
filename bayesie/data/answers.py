"""What questionnaires call yes, no and no answer, in English and Spanish."""

import re
import unicodedata
from collections.abc import Collection

from bayesie.data.numbers import BLANKS, SPREADSHEET_ERRORS

_YES = ("yes", "si", "y", "true", "verdadero")
_NO = ("no", "n", "false", "falso")
_NO_ANSWER = re.compile(
    r"(i )?(do not|dont|does not|doesnt|did not|didnt|cannot|cant|can not) (know|remember|recall|say|choose)"
    r"|(i )?(do not|dont|does not|doesnt|did not|didnt) (want |wish )?(to )?(answer|respond|say)"
    r"|(i )?(prefers?|would rather|rather) not (to )?(answer|respond|say|disclose)"
    r"|(respondent )?(refused?|refuses|refusal)( to (answer|respond|say))?"
    r"|declined?s? to (answer|respond|say|state)"
    r"|not (applicable|asked|answered|stated|reported|recorded|known|sure|available|ascertained|in universe)"
    r"|(does not|doesnt) apply|inapplicable|no (answer|response|reply|data|information)|non ?response"
    r"|unknown|unsure|missing( data| value)?|system missing|(legitimate |valid )?skip(ped)?|question not asked"
    r"|dk|dnk|dks|na|n a|niu|iap|nap|rf|ref|ns|nr|nc|nsnr|nsnc"
    r"|no (lo )?(sabe|se|recuerda|recuerdo|responde|respondio|contesta|contesto|informa|informo|declara)"
    r"|no (aplica|aplicable|corresponde|procede|consta|disponible|especificado|declarado|informado|preguntado)"
    r"|no (quiere|quiso|desea) (responder|contestar|decir)|prefier[eo] no (responder|contestar|decir|decirlo)"
    r"|(se )?(niega|nego|rehusa|rehuso|rechaza|rechazo)( a)?( responder| contestar)?"
    r"|sin (dato|datos|informacion|respuesta|especificar)|ignorado|desconocido|valor perdido|no se pregunto"
    r"|no sabe no (responde|contesta)|no sabe no informa|ns n[rc]|dk (na|rf|ref)"
)


def _plain_words(label: str) -> str:
    """A label without accents, letter case, apostrophes, a code before it, or a remark in brackets after it."""
    words = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().casefold()
    words = re.sub(r"['`]", "", words)
    words = re.sub(r"^\W*\d+\W*(?=[a-z])", "", words)
    words = re.sub(r"(?<=[a-z.]) *[(\[].*[)\]]$", "", words.strip())
    return words.replace("n/a", "na").replace("n/s", "ns").replace("n/r", "nr").replace("n/c", "nc")


def _tidy(words: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", words))


def yes_or_no(label: str) -> float | None:
    """1 for a label that says yes, 0 for one that says no, and None for any other."""
    word = _tidy(_plain_words(label))
    if word in _YES:
        return 1.0
    return 0.0 if word in _NO else None


def says_no_answer(label: str) -> bool:
    """Whether a label such as "Don't know / refused" says, in each of its parts, that there is no answer."""
    parts = [_tidy(part) for part in re.split(r"[/,;|]| - | or | o ", _plain_words(label))]
    return all(_NO_ANSWER.fullmatch(part) for part in parts)


def are_two_letter_codes(texts: Collection[str]) -> bool:
    """Whether these are codes such as ZA and BW. Among them NA is Namibia, and DK is Denmark."""
    written = [text for text in texts if not is_blank(text) and not says_no_answer(text)]
    if not all(re.fullmatch("[A-Z]{2}", text) for text in written):
        return False
    return any(yes_or_no(text) is None for text in written)


def is_blank(text: str) -> bool:
    word = text.casefold()
    return word in BLANKS or word in SPREADSHEET_ERRORS


def blanks_among(texts: Collection[str]) -> set[str]:
    """Those of a column's distinct values that stand for an empty cell."""
    blanks = {text for text in texts if is_blank(text)}
    if "NA" in blanks and are_two_letter_codes(texts):
        blanks.remove("NA")
    return blanks


def no_answers_among(labels: Collection[str]) -> set[str]:
    """Those of a column's labels that mean no answer."""
    if are_two_letter_codes(labels):
        return {label for label in labels if len(label) > 2 and says_no_answer(label)}
    return {label for label in labels if says_no_answer(label)}
