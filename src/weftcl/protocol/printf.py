"""How a kernel's printf calls reach the driver.

The buffer is made of 8-byte slots. The first counts the bytes that calls have asked for, which may
be more than there is room for. Records follow it. A record is the index of its call in
`Code.printf_calls`, then each argument in one of these forms:

| form | slots |
|---|---|
| a number, such as "1" or "4" | that many elements: sign-extended integers, doubles, addresses |
| `STRING` | its bytes, a zero byte, and padding to a whole slot |
| `FORMAT` | as `STRING`; it replaces the call's format, which was no literal |

The first call that does not fit writes the index `FULL` alone, if there is room for that.
"""

SLOT_BYTES = 8
STRING = "string"
FORMAT = "format"
FULL = -1

CONVERSION = (
    rb"%%|%(?P<style>[-+ #0]{0,5}\d{0,4}(?:\.\d{0,4})?)(?:v(?:2|3|4|8|16))?"
    rb"(?P<length>hh|hl|h|ll|l|z|t)?(?P<letter>[diouxXfFeEgGaAcsp])"
)
"""Anything else in a format is printed as it stands."""
