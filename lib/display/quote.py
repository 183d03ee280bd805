"""Carry a notebook's numbers into its prose."""


def quote(**texts: str) -> None:
    """Print each formatted value, and keep it for the `glue:text` role. Needs myst-nb."""
    from myst_nb import glue

    print("\n".join(f"{name} = {text}" for name, text in texts.items()))
    for name, text in texts.items():
        glue(name, text, display=False)
