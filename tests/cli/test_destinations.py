import pytest

LOG = "player,challenge,outcome\na,x,1\na,y,0\nb,x,1\nb,y,1\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logs").mkdir()
    for name in ("log.csv", "logs/day1.csv"):
        (tmp_path / name).write_text(LOG)
    (tmp_path / "link.csv").symlink_to("log.csv")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit log.csv -o log.csv", "reads it"),
        ("fit log.csv -o link.csv", "reads it"),
        ("fit log.csv -o m.json --report ./log.csv", "reads it"),
        ("fit logs -o logs/day1.csv", "among the logs"),
        ("fit log.csv -o m.json --report m.json", "both name"),
        ("fit log.csv -o logs", "not a plain file"),
        ("fit log.csv -o log.csv/m.json", "not a folder"),
        ("fit log.csv -o new/", "not a plain file"),
        ("fit log.csv -o logs/day1.csv", "not the kind of file"),
        ("fit log.csv -o game.toml", "cannot be a .toml file"),
        ("fit log.csv -o m.txt", "cannot be a .txt file"),
        ("study design --roster log.csv -o log.csv", "reads it"),
        ("export log.csv --to js --package -o package --report log.csv", "reads it"),
    ],
)
def test_a_bad_destination_is_refused_before_any_work(flowband, folder, command, message):
    status, _, notices = flowband(*command.split())
    assert status == 2
    assert message in notices
    assert len(notices.splitlines()) == 1
    assert (folder / "log.csv").read_text() == (folder / "logs/day1.csv").read_text() == LOG


def test_a_model_among_the_logs_is_passed_over_and_may_be_written_again(flowband):
    for _ in range(2):
        status, _, notices = flowband("fit", "logs", "--method", "elo", "-o", "logs/m.json")
        assert status == 0
    assert "Read 4 rows" in notices
    assert "m.json is a model" in notices
