import pytest

from flowband import FlowbandError
from flowband.games.journal import Journal
from flowband.logs import read_log

COLUMNS = ["player", "fun"]


def test_players_share_one_header_and_a_rating_reaches_only_its_own_row(tmp_path):
    path = tmp_path / "new" / "log.csv"
    ada, bo = Journal(path, COLUMNS), Journal(path, COLUMNS)
    ada.add([{"player": "ada"}])
    bo.add([{"player": "=bo"}])
    ada.amend({"fun": 0})
    assert path.read_text().splitlines() == ["player,fun", "ada,0", "'=bo,"]
    assert read_log(path, COLUMNS).players == ["=bo", "ada"]


@pytest.mark.parametrize("torn", ["player,fun\r\nada,7\r\nbo", "play"])
def test_half_a_line_left_by_a_power_cut_is_dropped(torn, tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(torn, newline="")
    Journal(path, COLUMNS).add([{"player": "cy", "fun": 3}])
    assert path.read_text().splitlines() == ["player,fun", *["ada,7"] * ("ada" in torn), "cy,3"]


def test_a_whole_row_that_an_editor_left_without_its_line_end_is_kept(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("player,fun\nada,7", newline="")
    Journal(path, COLUMNS).add([{"player": "cy", "fun": 3}])
    assert path.read_text().splitlines() == ["player,fun", "ada,7", "cy,3"]


def test_another_file_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("name,score\nada,1")
    with pytest.raises(FlowbandError, match="other columns"):
        Journal(path, COLUMNS)
    assert path.read_text() == "name,score\nada,1"
