"""Secrets that show what they are by their form or their place in a command, and need no label."""

import base64
import re
from collections.abc import Iterator

import regex

from memory.text.secrets.findings import Finding
from memory.text.secrets.labels import folded
from memory.text.secrets.values import PLACEHOLDER, Look, is_password_shaped, look_of

_PREFIXES = (
    r"(?:sk|rk|rcl|hf|gh[pousr]|github_pat|gl(?:pat|rt|dt|sa)|xox[abceprs]|xapp|npm|pypi|whsec|shp(?:at|ss|ca)|do[por]_v1"
    r"|dckr_pat|lin_api|ntn|gsk|xai|pplx|r8|sbp|sntry[su]|GOCSPX|PMAK|xkeysib|sq0(?:atp|csp)|tskey|nvapi)[-_]"
    r"|SG\.|ya29\.|hv[sb]\.|dp\.(?:st|pt)\.|dapi|ATATT|AGE-SECRET-KEY-"
)
_ARGUMENT = r"""(?:"\K[^"\n]{1,200}(?=")|'\K[^'\n]{1,200}(?=')|\K[^\s"'`;|-][^\s"'`;|]{0,200}+)"""
_SAME_COMMAND = r"(?:[^\n|;&]|\\\n){0,200}?"

PRIVATE_KEY = regex.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[\w\s+/=:,.\\]|-(?!----))*+-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"|(?:(?:\s|\\n)++[A-Za-z0-9+/=]{16,}+)++)"
)
LONG_RUN = re.compile(r"(?<![\w.:-])[\w.:-]{18,}", re.A)
VENDOR_KEY = regex.compile(
    rf"(?<![A-Za-z0-9_-])(?:(?:{_PREFIXES})(?P<body>[\w-]{{14,}}+(?:\.[\w-]{{14,}}+){{0,2}})"
    r"|(?:AKIA|ASIA)[0-9A-Z]{16}\b|AIza[\w-]{30,}+|key-[\da-f]{32}\b|SK[\da-f]{32}\b|[\da-f]{32}-us\d{1,2}\b"
    r"|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{4,}+|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}+|(?:bot)?\d{8,10}:AA[\w-]{30,}+)",
    regex.A,
)
# Each pattern runs only on text that has one of its cues, which keeps ordinary messages cheap.
IN_PLACE = [
    (("://",), r"://[^\s/:@]{0,100}+:\K(?!\d{1,5}/)[^\s/]{1,200}(?=@[\w\[])"),
    (("://",), r"://\K(?=[a-zA-Z]{0,40}\d)\w{24,200}+(?=@)"),
    (("hook",), r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/\K[\w/-]{20,}+"),
    (("sig=", "signature="), r"(?i)[?&](?:sig|x-(?:amz|goog)-signature)=\K[\w%+/=-]{16,}+"),
    (("akia",), r"AKIA[0-9A-Z]{16}\b.{1,80}?(?<![\w+/])\K[A-Za-z0-9+/]{40}(?![\w+/])"),
    (("bearer ",), r"(?i)\bbearer \K(?=[a-z_.-]{0,60}\d|[a-z]{24})[\w.~+/=-]{12,}+(?<!\.)"),
    (("authorization",), r"""(?i)authorization["']?: {0,4}["']?[a-z-]{3,10} \K(?=[a-z_.-]{0,60}\d)[\w.~+/=:-]{6,}+"""),
    (
        ("curl", "http "),
        rf"""\b(?:curl|http)\b{_SAME_COMMAND} (?:-u|-a|--user)[ =]?["']?[^\s:]{{1,100}}+:\K[^\s"'`]++""",
    ),
    (("mysql", "mariadb", "7z", "rar "), rf"\b(?:mysql\w*+|mariadb|7za?|u?n?rar) (?:{_SAME_COMMAND} )?-p{_ARGUMENT}"),
    (
        ("sshpass", " login", "mongo"),
        rf"\b(?:sshpass|(?:docker|podman|az|oc) login|mongo\w*+)\b{_SAME_COMMAND} -p ?{_ARGUMENT}",
    ),
    (("redis-cli",), rf"\bredis-cli\b{_SAME_COMMAND} -a {_ARGUMENT}"),
    (("sqlcmd", "zip ", "mosquitto"), rf"\b(?:sqlcmd|(?:un)?zip|mosquitto_\w++)\b{_SAME_COMMAND} -P {_ARGUMENT}"),
    (("ldap",), rf"\bldap[a-z]++{_SAME_COMMAND} -w {_ARGUMENT}"),
    (("htpasswd",), rf"\bhtpasswd -[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}} \S{{1,200}}+ \S{{1,100}}+ {_ARGUMENT}"),
    (("chpasswd",), r"""\becho ["']?\w{1,40}:\K[^\s"']{1,200}+(?=["']? ?\| ?(?:sudo )?chpasswd)"""),
    (("-stdin", "sudo -s"), r"""\becho (?:-n )?["']?\K[^\s"']{1,200}+(?=["']? ?\| ?(?:sudo -S|.{0,100}-stdin))"""),
    (("identified",), r"(?i)\bidentified (?:with \w{1,40} )?by '\K[^'\n]{1,200}(?=')"),
    (("securestring",), rf"(?i)ConvertTo-SecureString (?:-String )?(?=[\"']){_ARGUMENT}"),
    (
        ("auth", "login(", "credential("),
        r"""(?i)(?:auth ?= ?|auth|\.login|credential)\(["'][^"'\n]{1,100}+["'], ?["']\K[^"'\n]{1,200}+(?=["']\))""",
    ),
    (("cookie:",), r"(?i)(?:sess|sid|auth|token)\w{0,20}+=\K(?=[^\s;]{0,60}\d)[\w%.+/=:-]{12,}+"),
    (("cred",), r"\bcred(?:ential)?s\b[^\n:]{0,40}? are [\w.@-]{1,60}+:\K(?=\S{0,60}\d)[^\s,/]{6,}+(?<!\.)"),
    (("net user ",), r"\bnet user \S{1,60}+ \K(?=\S{0,60}\d)[^\s/]++"),
    (("enable secret", "snmp-server"), r"\b(?:enable secret(?: \d)?|snmp-server community) \K(?=\S{0,60}\d)\S{5,}+"),
    (("openssl",), rf"\bopenssl enc{_SAME_COMMAND} -k {_ARGUMENT}"),
    (("ssh-keygen",), rf"\bssh-keygen{_SAME_COMMAND} -[NP] {_ARGUMENT}"),
    (("smbclient",), rf"\bsmbclient{_SAME_COMMAND} -U ?[\w.\\/-]{{1,60}}+%{_ARGUMENT}"),
    (("sqlplus",), r"\bsqlplus (?:-\w )?\w{1,60}+/\K[^\s@]++"),
    (("gh secret",), rf"\bgh secret set{_SAME_COMMAND} (?:-b|--body) {_ARGUMENT}"),
    (("@tcp(",), r"\w:\K[^\s:\"']{1,100}(?=@tcp\()"),
    (("hashpw(", "fernet("), r"""\b(?:hashpw|Fernet)\(b?["']\K[^"'\n]{6,200}+(?=["'])"""),
    (("password) values",), r"(?i)password\) values ?\((?:[^()\n]{0,200}, ?)?'\K[^'\n]{1,100}+(?='\))"),
    ((":5432:",), r"(?m)^[\w.*-]{1,100}+:5432:[\w*-]{1,100}+:[\w*-]{1,100}+:\K\S++"),
]
BY_CUE = [(cue, regex.compile(pattern)) for cues, pattern in IN_PLACE for cue in cues]
SIGNING_IN = re.compile(r"(?:connect(?:ion)?|login|sign|begin|keys|authenticate|fill|type)\(([^\n]{1,200})")
LITERAL = re.compile(r"""["']([^\s"']{7,})["']""")
AFTER_AN_ADDRESS = regex.compile(r"@[\w-]{1,60}+(?:\.[a-z]{2,10}+){1,3}(?: ?[/:|–-] ?| and )\K[^\s,]{7,60}+(?<!\.)")
BASIC = regex.compile(r"\b[Bb]asic \K[A-Za-z0-9+/]{8,}+={0,2}")
STANDS_FOR_ONE = re.compile(
    r"""(?:(?:my|the|some|db|api|jwt|csrf|app|access|client|user|test|fake|new|old|default|wrong|(?:in)?valid|secret)[-_]?){0,4}
    (?:pass(?:word|wd)?|pwd?|secret|token|key)|(?-i:[A-Z]+(?:_[A-Z]+)+)""",
    re.I | re.X,
)


def find_by_format(text: str) -> Iterator[Finding]:
    if "PRIVATE KEY" in text:
        yield from (Finding(*match.span()) for match in PRIVATE_KEY.finditer(text))
    for run in LONG_RUN.finditer(text):
        for match in VENDOR_KEY.finditer(text, *run.span()):
            if not match["body"] or _is_generated(match["body"]):
                yield Finding(*match.span())
    lower = folded(text)
    for call in SIGNING_IN.finditer(lower) if "(" in text else ():
        arguments = LITERAL.finditer(text, *call.span(1))
        yield from (Finding(*found.span(1)) for found in arguments if is_password_shaped(found[1]))
    for pattern in {pattern for cue, pattern in BY_CUE if cue in lower}:
        yield from (Finding(*match.span()) for match in pattern.finditer(text) if not is_stand_in(match[0]))
    if "@" in text:
        yield from (Finding(*match.span()) for match in AFTER_AN_ADDRESS.finditer(text) if is_password_shaped(match[0]))
    if "basic " in lower:
        yield from (Finding(*match.span()) for match in BASIC.finditer(text) if _encodes_a_login(match[0]))


def is_stand_in(value: str) -> bool:
    """Whether it only shows where a secret would go: <password>, $TOKEN, PASSWORD."""
    return bool(PLACEHOLDER.search(value[:200]) or STANDS_FOR_ONE.fullmatch(value))


def _is_generated(body: str) -> bool:
    """Tells the rest of a key from the rest of a name, such as npm_config_registry_url or sk-your-key-here."""
    longest = max(re.split(r"[-_.]", body), key=len)
    is_scrambled = len(longest) >= 12 and (not longest.isalpha() or len(longest) >= 20)
    return (is_scrambled and len(set(longest)) > 2) or look_of(body) == Look.RANDOM


def _encodes_a_login(encoded: str) -> bool:
    try:
        decoded = base64.b64decode(encoded + "==").decode()
    except ValueError:
        return False
    return ":" in decoded and decoded.isprintable()
