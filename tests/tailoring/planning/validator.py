"""Judges plans and stories from plain data, by the manual's words. It imports nothing of Flowband.

Each function gives a list of complaints, empty if all is well.
"""

import re
from collections import Counter


def many(value):
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def selected(select, challenge):
    if not isinstance(select, dict):
        select = {"id": select}
    has = {
        "id": {challenge["id"]},
        "skill": set((challenge.get("skill") or "").split("|")),
        "tag": set(challenge.get("tags", ())),
    }
    if has["tag"] & set(many(select.get("without"))):
        return False
    return all(has[key] & set(many(select[key])) for key in has if many(select.get(key)))


def keeps(rule, sequence):
    """Whether a sequence of challenge tables keeps one rule."""
    length = len(sequence)
    places = [i for i, each in enumerate(sequence) if selected(rule.get("of", {}), each)]

    def place(step):
        return step - 1 if step > 0 else length + step

    match rule["kind"]:
        case "prerequisite":
            if not places:
                return True
            before, needs = sequence[: places[0]], rule["needs"]
            if "count" not in rule and not isinstance(needs, dict):
                return set(many(needs)) <= {each["id"] for each in before}
            return sum(selected(needs, each) for each in before) >= rule.get("count", 1)
        case "fixed":
            wanted = {place(step) for step in many(rule["at"])}
            return wanted == set(places) if rule.get("only") else wanted <= set(places)
        case "window":
            first, last = place(rule.get("first", 1)), place(rule.get("last", -1))
            return all(first <= i <= last for i in places)
        case "no_repeat":
            key = "skill" if rule.get("by") == "skill" else "id"
            pairs = ((i, j) for i in places for j in places if i < j)
            repeats = (j - i for i, j in pairs if sequence[i][key] == sequence[j][key])
            return all(distance > rule.get("within", length) for distance in repeats)
        case "quota":
            return rule.get("at_least", 0) <= len(places) <= rule.get("at_most", length)
        case "spacing":
            every = rule.get("every", length + 1)
            runs = (range(i, i + every) for i in range(length - every + 1))
            between = (j - i - 1 for i in places for j in places if i < j)
            return all(n >= rule.get("apart", 0) for n in between) and all(
                set(run) & set(places) for run in runs
            )
        case "rest":
            run = rule.get("run", 1)
            tiring = [
                i not in places and selected(rule.get("after", {}), each)
                for i, each in enumerate(sequence)
            ]
            return all(i in places for i in range(run, length) if all(tiring[i - run : i]))
    raise AssertionError(rule)


def plan_faults(challenges, campaign):
    pool = {each["id"]: each for each in campaign["challenges"]}
    if len(challenges) != campaign["length"] or not set(challenges) <= set(pool):
        return ["wrong length, or a challenge from outside the pool"]
    sequence = [pool[each] for each in challenges]
    return [f"breaks {rule}" for rule in campaign.get("rules", ()) if not keeps(rule, sequence)]


def story_faults(beats, sequence, domain):
    """Replays a story's beats against its domain's tables and the plan's challenge tables."""
    world = _World(domain)
    faults, staged = [], 0
    if [beat["event"] for beat in beats[: len(world.opening)]] != world.opening:
        faults.append("does not begin with the opening")
    for number, beat in enumerate(beats):
        event = domain["events"][beat["event"]]
        found = world.happen(number, beat, event)
        if beat["step"] != staged:
            found.append("has the wrong step")
        if "stages" in event:
            challenge = sequence[staged] if staged < len(sequence) else {"id": None}
            select = {
                key: [world.fill(each, beat) for each in many(names)]
                for key, names in event["stages"].items()
            }
            if beat["challenge"] != challenge["id"] or not selected(select, challenge):
                found.append("stages the wrong challenge")
            if not beat["motivated_by"]:
                found.append("is not motivated")
            staged += 1
        elif beat["challenge"] is not None:
            found.append("stages a challenge but is no scene")
        if not beat["text"] or "{" in beat["text"]:
            found.append("has unfinished text")
        faults += [f"beat {number} ({beat['event']}) {each}" for each in found]
    faults += [f"leaves {thread!r} open" for thread in world.threads]
    faults += [f"misses the goal {g!r}" for g in many(domain.get("goal")) if not world.holds(g)]
    return faults + ["leaves a challenge unstaged"] * (staged != len(sequence))


class _World:
    def __init__(self, domain):
        self.facts, self.threads = set(many(domain.get("start"))), {}
        self.opening = many(domain.get("opening"))
        self.entities = {
            key: {"group": group[:-1], **(entity if isinstance(entity, dict) else {})}
            for group in ("characters", "places", "items")
            for key, entity in domain.get(group, {}).items()
        }

    def fill(self, phrase, beat):
        def value(blank):
            role, _, trait = blank[1].partition(".")
            return self.entities[beat["roles"][role]][trait] if trait else beat["roles"][role]

        return re.sub(r"\{(.*?)\}", value, phrase)

    def matching(self, fact):
        if fact.endswith("*"):
            return {each for each in self.facts if each.startswith(fact[:-1])}
        return self.facts & {fact}

    def holds(self, fact):
        return not self.matching(fact[4:]) if fact.startswith("not ") else fact in self.facts

    def happen(self, number, beat, event):
        def phrases(key):
            return [self.fill(each, beat) for each in many(event.get(key))]

        faults = [f"needs {fact!r}" for fact in phrases("requires") if not self.holds(fact)]
        for role, kind in event.get("roles", {}).items():
            entity = self.entities.get(beat["roles"][role], {})
            if kind != "skill" and kind not in (entity.get("kind"), entity.get("group")):
                faults.append(f"miscasts {role}")
        if max(Counter(beat["roles"].values()).values(), default=1) > 1:
            faults.append("casts one entity twice")
        motives = phrases("serves") + phrases("closes")
        faults += [f"needs {each!r} open" for each in motives if each not in self.threads]
        if set(beat["motivated_by"]) != {self.threads.get(each) for each in motives}:
            faults.append("names the wrong motive")
        faults += [f"reopens {each!r}" for each in phrases("opens") if each in self.threads]
        for fact in phrases("removes"):
            self.facts -= self.matching(fact)
        self.facts |= set(phrases("adds"))
        self.threads = {k: v for k, v in self.threads.items() if k not in phrases("closes")}
        self.threads |= dict.fromkeys(phrases("opens"), number)
        return faults
