"""Short ways to call a service."""

ARENA, PUZZLES = "/v1/models/arena", "/v1/models/puzzles"
ADA, SOLVER = f"{ARENA}/players/ada", f"{PUZZLES}/players/ada"
KEY = "a-key-for-the-tests-0123456789"


def post(http, path, **body):
    reply = http.post(path, json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def metric(http, name):
    lines = http.get("/metrics").text.splitlines()
    return next(float(line.split()[-1]) for line in lines if line.startswith(f"{name} "))
