import json
from urllib.parse import quote

from tests.support.admin_client import words
from tests.support.client import Board, unique


def test_an_operator_bans_unbans_exports_and_erases_a_player(api, operator):
    player, live, ended = f"{unique()}&co", Board.create(api, name="Spring"), Board.create(api, name="Winter")
    for season in (live, ended):
        season.fill({player: 9})
    ended.close()

    def send(action, **fields):
        opened = operator.get(f"players/everywhere/{action}/", id=player)
        return words(opened), words(operator.send(opened, reason="Case 7.", **fields))

    overview = operator.read("players/everywhere/", id=player)
    assert "Winter Final Fixed Spring Open Not fixed" in overview and "There have been none." in overview
    asked, done = send("ban")
    assert "played in 1 such season" in asked and "Banned from every season" in done
    assert "Banned from every season" in operator.read(f"season/{live.id}/player/", id=player)
    assert "Banned" not in operator.read(f"season/{ended.id}/player/", id=player)
    assert "Banned from every season" not in send("unban")[1]

    assert "This is not the player's id." in send("erase", typed_id="amy")[1]
    live.publish()
    assert live.ranks() == [(player, 9, 1)]
    assert "Erased" not in operator.read(f"season/{ended.id}/player/", id=player)
    send("erase", typed_id=player)
    assert "The public sees “Erased player”" in operator.read(f"season/{ended.id}/player/", id=player)
    assert "The public sees" not in operator.read(f"season/{live.id}/player/", id=player)
    live.publish()
    assert live.ranks() == []
    assert "Erase" in operator.read(f"season/{live.id}/player/", id=player)

    export = json.loads(b"".join(operator.client.get(f"/admin/players/everywhere/export/?id={quote(player)}")))
    assert [(made["kind"], made["actor"]) for made in export["global_corrections"]] == [
        (kind, operator.name) for kind in ("ban", "unban", "erase")
    ]


def test_a_form_that_is_sent_twice_says_so(season, operator):
    season.send(player := unique(), 9)
    opened = operator.get("players/everywhere/ban/", id=player)
    assert "The ban was added to 1 season." in operator.send(opened, reason="Cheating.").text
    assert "already sent" in operator.send(opened, reason="Cheating.").text
