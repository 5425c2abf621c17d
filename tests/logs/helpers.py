from flowband.logs import read_log

ROLES = ["player", "challenge", "outcome"]


def saved(folder, content, name="log.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def texts(log, name):
    codes, names = log.labels(name)
    return [names[code] if code >= 0 else None for code in codes]


def plays(source, **reading):
    """Each row as (player, challenge, outcome)."""
    log = read_log(source, ROLES, **reading)
    columns = texts(log, "player"), texts(log, "challenge"), log.numbers("outcome").tolist()
    return list(zip(*columns, strict=True))
