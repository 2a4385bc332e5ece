"""How far off each model's female share was on the test programmes, for a report to quote when there is no audit."""

from voxtally.stats.sources import PEER

TEST_SET = "four test programmes, spliced like radio"
# Points between the found and the true share, as the root mean square over the programmes. None is not measured.
# A name with a version holds for that version, and a name alone for any other.
SHARE_ERRORS: dict[str, float | None] = {
    "default": 2.7,
    "default fa3ca90bd4e5": 3.1,
    "accurate": 5.7,
    PEER: 7.0,
}


def share_error(model: str) -> float | None:
    return SHARE_ERRORS.get(model, SHARE_ERRORS.get(model.rpartition(" ")[0]))
