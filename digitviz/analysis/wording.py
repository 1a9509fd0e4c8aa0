"""Numbers as words."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float, places: int = 1) -> str:
    """Only all is 100%, and only none is 0%."""
    step = 10.0 ** -(places + 2)
    if 0 < share < step:
        return f"<{step:.{places}%}"
    if 1 - step < share < 1:
        return f">{1 - step:.{places}%}"
    return f"{share:.{places}%}"


def probability(chance: float) -> str:
    """A softmax is never certain, even where a float has rounded it to certainty."""
    return percent(min(max(float(chance), 1e-9), 1 - 1e-9))


def rounded(value: float, digits: int = 2) -> str:
    """To so many digits that matter, or to a whole number."""
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:z.{digits}g}"


def shift_words(dx: int) -> str:
    return f"moved {counted(abs(dx), 'pixel')} {'right' if dx > 0 else 'left'}"
