"""Finds the words that announce a secret, in prose and inside names such as DB_PASS or apiKey."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple


class SecretSort(Enum):
    PASSWORD = auto()  # its value may be anything, plain words too
    KEY = auto()  # a machine made its value
    PIN = auto()  # digits
    CODE = auto()  # digits, but never a postcode or a chip's leg
    VAGUE = auto()  # "key", "token", "secret": mostly other things, so the value must look random
    LOGIN = auto()  # a password may be near


class Label(NamedTuple):
    start: int
    end: int
    sort: SecretSort
    word: str  # in lower case


# These may end a compound, as in PGPASSWORD and WLAN-Passwort.
_GLUED = """password passwd passphrase passcode passwort kennwort wachtwoord lösenord adgangskode passord 密码 密碼 口令
    パスワード 비밀번호 비번 암호 รหัสผ่าน apikey storepass keypass"""
# Patterns, parted by spaces. Each begins with a letter, and a dot stands for a space, a hyphen or the like.
_WORDS = {
    SecretSort.PASSWORD: r"""passwords? passwd memorable.word key.?material code.wi.?fi pas{1,3}w[a-z]{1,3}d
        passw[ao]rt pass.?phrase pass.?code pass.word pwd pw psk p/w pswd passw pasword passwrod passowrd
        pssword requirepass masterauth storepass keypass sshpass dbpass rootpw bindpw mnemonic
        seed.(?:phrase|words) recovery.(?:phrase|words) secret.phrase backup.phrase mnemonic.phrase
        security.answer answer.to.(?:my|the).security.question 12.words 24.words wi.?fi.code συνθηματικό
        passwort kennwort wachtwoord lösenord(?:et)? adgangskoden? passord(?:et)? kodeord salasana(?:ni)?
        jelsz[óa]\w{0,3} contrase[ñn]a clave mot.de.passe mdp phrase.secrète senha palavra.passe
        parola.d.ordine parola(?:m|sı|.mea) has[łl]o heslo şifre(?:m|si|miz|niz|mi)? sifre(?:m|si)? lozinka
        contrasenya nenosiri has[łl](?:a|em) kata.laluan kata.sandi mật.khẩu парол[ьяе]м? κωδικός
        كلمة.(?:المرور|السر|مرور) رمز.(?:عبور|المرور) الرقم.السري סיסמ[הא] पासवर्ड পাসওয়ার্ড 密码 密碼 口令 パスワード
        비밀번호 비번 암호 รหัสผ่าน""",
    SecretSort.KEY: "apikey apitoken authtoken accesstoken secretkey accesskey"
    " 密钥 密鑰 令牌 apiキー トークン api.키 토큰",
    SecretSort.PIN: "pin(?:.?(?:code|number|nummer|kod))? пин(?:.код)? пін(?:.код)? पिन",
    SecretSort.CODE: r"""cvv2? cvc2? otp puk security.codes? verification.codes? one.time.codes? 2fa.codes?
        mfa.codes? auth(?:entication|enticator)?.codes? login.code recovery.codes? backup.codes? sms.code
        unlock.code alarm.code safe.code combination.(?:to|for|of).(?:the|my|our).(?:safe|padlock)
        six.digit.code 6.digit.code one.time.pin geheimnummer code.to.unlock zugangscode verificatiecode
        codice.di.(?:sicurezza|verifica) code.(?:for|to|of).my.(?:(?:debit|credit|bank).)?(?:card|phone)
        code.(?:they|you|we).(?:just.)?(?:texted|sent)(?:.me|.you)? digits.on.the.back numbers?.on.the.back
        code.on.the.back safe.combination padlock.combination geheimzahl prüfnummer sicherheitscode
        bestätigungscode cryptogramme code.(?:secret|confidentiel) code.de.[ml]a.carte(?:.bleue|.bancaire)?
        c[óo]digo.de.(?:segur|verifica)\w{1,8} код.(?:из.смс|подтверждения|с.обратной.стороны) セキュリティコード
        認証コード 暗証番号 安全码 验证码 인증번호""",
    SecretSort.VAGUE: """key token secret pass auth authorization session.?id sessid cookie schlüssel clé chave
        chiave jeton salt pepper credential pat sleutel nyckel klucz anahtar[ıi]? ключ токен""",
    SecretSort.LOGIN: """log.?in logged.in logging.in sign.?in signed.in credentials creds user.?name wi.?fi wlan
        log(?:ged|ging|s)?.(?:into|on) logs.in sign(?:ed|ing)?.into signing.in unlocks? unlocked decrypt
        account vpn router admin einloggen anmelden passwörter connexion contraseñas senhas accesso acceso
        пароли zugangsdaten credenciales identifiants логин""",
}


def _any_of(words: str) -> str:
    """Grouped by first letter, which makes a search several times faster."""
    groups = groupby(sorted(words.split(), key=lambda word: (word[0], -len(word))), key=lambda word: word[0])
    pattern = "|".join(f"{first}(?:{'|'.join(word[1:] for word in group)})" for first, group in groups)
    return pattern.replace(".", "[ ._'’-]")


_PATTERNS = {sort: re.compile(_any_of(words)) for sort, words in _WORDS.items()}
ANY_LABEL = re.compile(f"(?:{_any_of(' '.join(_WORDS.values()))})(?!(?<=[a-zà-ÿа-я\\d])[a-zà-ÿа-я])")
GLUED = frozenset(_GLUED.split())
QUALIFIED = re.compile(
    r"""(?:api|access|secret|private|licen[cs]e|product|activation|encryption|signing|master|account|app|application
    |auth|oauth|recovery|subscription|client|consumer|service|deploy|shared|admin|refresh|bearer|bot|personal|webhook
    |jwt|totp|2fa|wi-?fi|wpa2?|wep|network|github|gitlab|slack|openai|stripe|aws)[ ._-]?$""",
    re.X,
)
NOT_SECRET = re.compile(
    r"""(?<![a-z])(?:public|pub|publishable|site|primary|foreign|partition|sort|cache|idempotency|row|object|dedupe?
    |routing|lookup|issue|project|translation|host|gpg|pgp|page|next|continuation|cursor|sync|boarding|bus|day
    |has|is|show|hide|forgot|require|requires|use|allow|ask)[ ._-]?$""",
    re.X,
)


def folded(text: str) -> str:
    """Lower case, with every character in its place."""
    return text.replace("İ", "i").lower()


def find_labels(text: str) -> Iterator[Label]:
    lower = folded(text)
    for match in ANY_LABEL.finditer(lower):
        start, word = match.start(), match[0]
        is_whole = word in GLUED or not _is_latin(word) or _starts_word(text, start)
        if not is_whole or lower.startswith(("[secret]", "1password"), max(start - 1, 0)):
            continue
        sort = next(sort for sort, pattern in _PATTERNS.items() if pattern.fullmatch(word))
        before = lower[max(start - 16, 0) : start]
        if sort == SecretSort.VAGUE:
            if QUALIFIED.search(before) and word != "pass":
                sort = SecretSort.KEY
            elif NOT_SECRET.search(before) and not before.endswith(("is ", "use ", "has ")):
                continue
        yield Label(start, match.end(), sort, word)


def _is_latin(word: str) -> bool:
    return word[0] < "ɐ"


def _starts_word(text: str, start: int) -> bool:
    previous = text[start - 1 : start] if start else ""
    return not (previous.isalpha() and _is_latin(previous)) or (previous.islower() and text[start].isupper())
