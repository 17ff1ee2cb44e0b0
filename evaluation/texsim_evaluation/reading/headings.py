"""Which column plays which role, by its heading."""

import re
from collections.abc import Sequence

Roles = dict[str, list[int]]

ATTRIBUTE = "attribute: "  # starts a heading that leaves no doubt of its role

_THING = "(?:id|texture|image|img|item|stimulus|stim|file|name|path|option|var)(?:id|name|path)?"
_PERSON = "participant|subject|observer|session|rater|user|judge|person|worker"
_VOTES = "(?:n|num|numberof)?(?:votes?|counts?)"
_ONE = f"(?:{_THING})?(?:a|1|left|first|pos|positive|nearer)"
_OTHER = f"(?:{_THING})?(?:b|2|right|second|neg|negative|farther)"
_HEADINGS = {
    "a": f"(?:{_THING})?a|{_THING}1|first|left[a1]|a1|pair1[a1]|left(?:{_THING})?|source",
    "b": f"(?:{_THING})?b|{_THING}2|second|left[b2]|a2|pair1[b2]|right(?:{_THING})?|target",
    "c": f"(?:{_THING})?c|{_THING}3|third|right[a1]|b1|pair2[a1]",
    "d": f"(?:{_THING})?d|{_THING}4|fourth|right[b2]|b2|pair2[b2]",
    "query": f"(?:query|anchor|reference|ref|head)(?:{_THING})?",
    "texture": f"{_THING}|result|candidate|hit|target|neighbou?r|match",
    "nearer": "positive|pos|nearer|near|closer|chosen|winner|moresimilar",
    "farther": "negative|neg|farther|far|further|rejected|loser|lesssimilar",
    "odd": "odd|oddone|oddoneout",
    "choice": "choice|answer|response|chosen|winner|moresimilar|morealike",
    "votes": _VOTES,
    "votes for a": f"(?:{_VOTES}|n|num|chose)(?:for)?{_ONE}|{_ONE}{_VOTES}",
    "votes for b": f"(?:{_VOTES}|n|num|chose)(?:for)?{_OTHER}|{_OTHER}{_VOTES}",
    "value": ".*(?:similarity|distance|rating|score).*|sim|dist|dissim|value|difference",
    "rank": "(?:similarity)?rank|position|place",
    "participant": f"(?:{_PERSON})(?:id)?",
    "participants": f"(?:{_PERSON}|p)[0-9]+",
    "group": "(?:group|pile|cluster)(?:id|name)?",
    "class": "(?:class|label|category|material|group|cluster)(?:id|name)?",
    "attribute name": "(?:attribute|property|adjective|dimension|scale)(?:name)?",
    "row number": "|id|index|no|nr|number|row|trial|unnamed[0-9]+",
}
# Timings and spreads, such as `rating.rt` and `gloss_sd`, stand beside ratings but are none.
_ASIDE = re.compile(
    r"(?<![a-z])(?:rt|(?:reaction|response)?time(?:stamp)?|duration|sd|std|stdev|sem|confidence)"
    r"(?![a-z])"
)
_NUMBER = re.compile(r"[-+]?\d[-+\d.,eE]*")
_MECHANICAL_TURK = re.compile(r"^(?:Input|Answer)\.")
# What to call a role when choosing its column.
ROLE_NAMES = (
    *("a", "b", "c", "d", "anchor", "positive", "negative", "odd", "choice", "query", "texture"),
    *("similarity", "distance", "rank", "participant", "group", "class"),
    *("votes", "votes_a", "votes_b"),
)


def squeezed(heading: str) -> str:
    """In lower case, without spaces, punctuation or a remark in brackets."""
    return re.sub(r"[\W_]", "", re.sub(r"[(\[][^()\[\]]*[)\]]", "", heading.lower()))


def roles_named(heading: str) -> list[str]:
    if _NUMBER.fullmatch(heading):  # a matrix's rows are tried as headings too
        return []
    if heading.startswith(ATTRIBUTE):
        return ["attribute"]
    if _ASIDE.search(heading[:100].lower()):
        return ["aside"]
    word = squeezed(_MECHANICAL_TURK.sub("", heading[:100]))
    return [role for role, pattern in _HEADINGS.items() if re.fullmatch(pattern, word)]


def roles_in(header: Sequence[str]) -> Roles:
    """The columns that could play each role."""
    roles: Roles = {role: [] for role in (*_HEADINGS, "attribute", "aside")}
    for index, heading in enumerate(header):
        for role in roles_named(heading):
            roles[role].append(index)
    if not any(roles.values()):
        return {}
    words = [squeezed(heading[:100]) for heading in header]
    if len(roles["texture"]) > 1:  # then a bare `id` numbers the rows
        roles["texture"] = [index for index in roles["texture"] if words[index] != "id"]
    if roles["value"]:  # then a `position` may be on the screen
        roles["rank"] = [index for index in roles["rank"] if "rank" in words[index]]
    if len(roles["participants"]) < 2:
        roles["participants"] = []
    if roles["query"]:
        places = [re.sub(r"[a-z]", "", word) for word in words[roles["query"][0] + 1 :]]
        if places and places == [str(place + 1) for place in range(len(places))]:
            roles["..."] = [roles["query"][0] + 1]
    return {role: found for role, found in roles.items() if found}
