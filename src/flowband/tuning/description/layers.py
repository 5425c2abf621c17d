"""The thesis's first two layers: the generic model of any game, and its refinement by genre.

The third layer is a game's own knobs and factors, each placed in a node (Moffett 2010, 2.3).
A model maps each node to the nodes that cause it.
"""

from collections.abc import Mapping, Sequence

Nodes = Mapping[str, tuple[str, ...]]

GENERIC: Nodes = {
    "player": (),
    "ambiance": (),
    "environment": (),
    "avatar_abilities": (),
    "npc_abilities": (),
    "npc_intelligence": (),
    "avatar_performance": ("player", "avatar_abilities", "environment"),
    "npc_performance": ("npc_intelligence", "npc_abilities", "environment"),
    "performance_difference": ("avatar_performance", "npc_performance"),
    "game_metrics": ("avatar_performance", "npc_performance", "performance_difference"),
    # The thesis began without this link, and both of its studies found it.
    "perceived_fairness": ("game_metrics",),
    "fun": ("player", "ambiance", "game_metrics", "perceived_fairness"),
}

ROLES = {
    "avatar_performance": "performance",
    "npc_performance": "performance",
    "performance_difference": "performance",
    "perceived_fairness": "rating",
    "fun": "rating",
}
"""The role of a factor in each node, where that is not "metric"."""


def _refined(splits: Nodes, links: Nodes) -> Nodes:
    """The generic model with nodes split (into none: dropped), then with links added."""

    def parts(node: str) -> tuple[str, ...]:
        return splits.get(node, (node,))

    model = {
        part: tuple(each for cause in causes for each in parts(cause))
        for node, causes in GENERIC.items()
        for part in parts(node)
    }
    return model | {node: model.get(node, ()) + causes for node, causes in links.items()}


GENRES: Mapping[str, Nodes] = {
    "sports": _refined(
        {
            "avatar_abilities": ("avatar_actions", "avatar_parameters"),
            "npc_abilities": ("npc_actions", "npc_parameters"),
        },
        {
            "parameter_difference": ("avatar_parameters", "npc_parameters"),
            "avatar_performance": ("parameter_difference",),
            "npc_performance": ("parameter_difference",),
        },
    ),
    # In the thesis's shooter, the hits that each side can take acted on the metrics directly.
    "shooter": _refined(
        {
            "avatar_abilities": ("avatar_weapons", "avatar_toughness"),
            "npc_abilities": ("npc_weapons", "npc_toughness"),
            "environment": ("environment", "spawning"),
        },
        {
            "supplies": (),
            "avatar_performance": ("supplies",),
            "game_metrics": ("avatar_toughness", "npc_toughness"),
        },
    ),
    # Enemies follow fixed paths, so they are hazards, with no performance of their own.
    "platformer": _refined(
        {
            "avatar_abilities": ("avatar_movement",),
            "environment": ("terrain", "hazards"),
            "npc_abilities": (),
            "npc_intelligence": (),
            "npc_performance": (),
            "performance_difference": (),
        },
        {"forgiveness": (), "game_metrics": ("forgiveness", "hazards")},
    ),
    "puzzle": _refined(
        {
            "avatar_abilities": ("hints",),
            "environment": ("board",),
            "npc_abilities": (),
            "npc_intelligence": (),
            "npc_performance": (),
            "performance_difference": (),
        },
        {"allowance": (), "game_metrics": ("allowance", "board")},
    ),
}


def nodes_of(genre: str | None) -> Nodes:
    return GENERIC if genre is None else GENRES[genre]


def causes_in(model: Nodes, node: str, members: Mapping[str, Sequence[str]]) -> list[str]:
    """The members of the nodes that cause `node`. An empty node passes on its own causes."""
    found = (members.get(cause) or causes_in(model, cause, members) for cause in model[node])
    return list(dict.fromkeys(name for names in found for name in names))
