"""Payment card numbers. One number in ten passes the Luhn check, so its issuer and the words around it count too."""

import re
from collections.abc import Iterator

from memory.text.secrets.findings import Finding

REACH = 60  # characters each way in which words say what a number is
_GAP = r"[ \u00a0\u2007\u2009\u202f\u200b\u3000\t.\u2010-\u2015-]{1,3}"
NUMBER = re.compile(
    rf"\d(?<![A-Za-z\d_+/#-]\d)(?<!\d[.,]\d)\d{{3}}(?:\d{{9,15}}|{_GAP}\d{{6}}{_GAP}\d{{4,5}}"
    rf"|(?:{_GAP}\d{{4}}){{2}}{_GAP}\d{{3,4}}(?P<more>{_GAP}\d{{3}}(?!\d))?)(?![A-Za-z\d_]|[.-]\d)"
)
CONTINUES = re.compile(rf"\d{{4}}{_GAP}$")
GOES_ON = re.compile(rf"{_GAP}\d{{4}}")
# Visa, Mastercard, American Express, Diners, JCB, Mir, then Discover, UnionPay, Maestro and RuPay.
ISSUED = re.compile(
    r"4(?:\d{12}|\d{15}|\d{18})|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|35\d{14}|(?:5[06-8]|6\d|8[12])\d{14}(?:\d{3})?"
)
_CARD = (
    r"card|visa|amex|american express|discover|maestro|diners|jcb|unionpay|\bcc\b|\bpan\b|credit|debit|karte|tarjeta"
    r"|carte|cartão|carta|kaart|kort|kart|карт|卡|カード|카드|بطاق|कार्ड"
)
_OTHER = (
    r"order|invoice|tracking|parcel|package|shipment|imei|iccid|serial|ticket|booking|reference|\bref\b|\bid\b|_id|isbn"
    r"|barcode|\bean\b|iban|account|policy|member|customer|transaction|receipt|confirmation|timestamp|voucher|claim|meter"
    r"|(?:library|loyalty|gift|sim|rewards?|membership|transit|travel|bus|insurance|id|student|oyster|club)[ _-]?card"
    r"|bestell|rechnung|sendung|auftrag|serien|pedido|factura|seguimiento|commande|facture|suivi|colis|ordine|заказ"
    r"|订单|单号|注文|주문"
)
CUE = re.compile(rf"(?P<other>{_OTHER})|{_CARD}", re.I)
PAYING = re.compile(rf"{_CARD}|\bexp|cvv|cvc|\bpay|\bcharge|\bbill\b|\b[01]\d ?/ ?\d\d\b(?!/)", re.I)
SECURITY_CODE = re.compile(r"\W{1,4}(?:exp\w{0,7}\W{1,3})?[01]\d/\d{2,4}[ ,|]{1,3}(\d{3,4})(?![\w/]|[ ,.]?\w)", re.I)
CARD_DETAILS = re.compile(r"\W{0,4}(?:exp|cv[vc]|[01]\d ?/ ?\d\d\b(?!/))", re.I)


def find_cards(text: str, context: str = "") -> Iterator[Finding]:
    """`context` is what came before the text: the question that it answers, or its key in JSON."""
    for match in NUMBER.finditer(text):
        start, end = match.span()
        if match["more"] and not _passes_luhn(_digits(match[0])):
            end = match.start("more")  # the last three digits are the security code
        before = (context[-REACH:] + " " if start < REACH else "") + text[max(start - REACH, 0) : start]
        certain = _judge(text[start:end], before, text[end : end + REACH])
        if certain is not None:
            yield Finding(start, match.end(), certain)
            if code := SECURITY_CODE.match(text, match.end()):
                yield Finding(*code.span(1), certain)


def _judge(number: str, before: str, after: str) -> bool | None:
    """True for a card, None for another number, False for doubt."""
    digits = _digits(number)
    if not ISSUED.fullmatch(digits):
        return None
    cues = list(CUE.finditer(before))
    nearest = cues[-1] if cues else None
    if nearest and nearest["other"] and not CARD_DETAILS.match(after):
        return None
    if not _passes_luhn(digits):
        # With one digit mistyped, it still gives the card away.
        is_named = nearest and not nearest["other"] and len(before) - nearest.end() <= 20
        return True if is_named and len(digits) >= 15 else None
    if nearest or PAYING.search(before) or PAYING.search(after):
        return True
    cue = CUE.search(after[:30])
    if CONTINUES.search(before) or GOES_ON.match(after) or (cue and cue["other"]):
        return None
    return not number.isdecimal() if len(digits) >= 14 else None


def _digits(number: str) -> str:
    return "".join(str(int(char)) for char in number if char.isdecimal())


def _passes_luhn(digits: str) -> bool:
    backwards = list(map(int, reversed(digits)))
    return (sum(backwards[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in backwards[1::2])) % 10 == 0
