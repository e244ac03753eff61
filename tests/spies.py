"""For the tests that must show which path ran."""


def calls(monkeypatch, owner, name):
    """A list that gains an item at each call of one of the owner's functions."""
    made, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: made.append(0) or function(*given))
    return made
