"""A score as text. A score is stored as an integer, in units of its board's last decimal place."""


def show(score: int, score_format: str | None, decimals: int) -> str:
    """283000 is `4:43.000` as a duration with 3 decimals, and 1250 is `12.50` as a number with 2."""
    whole, fraction = divmod(abs(score), 10**decimals)
    text = str(whole)
    if score_format == "duration":
        minutes, seconds = divmod(whole, 60)
        hours, minutes = divmod(minutes, 60)
        text = f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
    return ("-" if score < 0 else "") + text + (f".{fraction:0{decimals}}" if decimals else "")
