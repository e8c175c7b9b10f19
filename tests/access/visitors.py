"""The kinds of visitor, and the groups of them that a route can admit."""

OUTSIDERS = {"anonymous", "contributor", "other contributor"}
ADMIN = {"administrator"}
OWNER = ADMIN | {"owner"}
CURATOR = OWNER | {"curator"}
STUDENT = CURATOR | {"student"}
VIEWER = STUDENT | {"viewer"}
SIGNED_IN = VIEWER | {"other curator"}
EVERYONE = SIGNED_IN | OUTSIDERS
SPEAKER = {"contributor"}
NOBODY = set()
