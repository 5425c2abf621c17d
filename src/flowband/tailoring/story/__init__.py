"""Challenge contextualization: events that motivate each challenge of a plan."""

from flowband.tailoring.story.beats import Beat, Story
from flowband.tailoring.story.domain import SHIPPED, Domain, Event

__all__ = ["SHIPPED", "Beat", "Domain", "Event", "Story"]
