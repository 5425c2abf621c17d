"""A validation, as a report with the thesis's Figures 4 and 6."""

import math

from flowband.core.words import counted
from flowband.reports.graph import Link, Style, causal_graph
from flowband.reports.page import Chart, Report, Section, Table
from flowband.reports.studies import wording
from flowband.reports.studies.wording import citation, listed, r_span
from flowband.studies.inference.association import Association
from flowband.studies.validation.results import LinkTest, Validation

_MOST_ROWS = 200
_ADAPTIVE = (
    "The settings in this log followed the players' earlier results. That bends correlations, and "
    "can hide a true link or turn it round. Links are therefore judged by the fitter's effects, "
    "without the rule on R², and no new ones are proposed."
)


def validation_report(study: Validation) -> Report:
    links: list[str | Table | Chart] = [_graph(study), _links(study), _row_wise(study)]
    tables = {
        "Variance explained": _factors(study),
        "Paths": _paths(study),
        "Independences that the graph implies": _independences(study),
        "Candidates for each node": _candidates(study),
    }
    sections = [Section(title, [table]) for title, table in tables.items() if table.rows]
    title = f"The causal model of {study.name}"
    return Report(title, [*_findings(study), *study.warnings], [Section("Links", links), *sections])


def _arrow(link: LinkTest) -> str:
    return f"{link.cause} -> {link.effect}"


def _findings(study: Validation) -> list[str]:
    def those(verdict: str) -> str:
        return listed(_arrow(link) for link in study.links if link.verdict == verdict)

    supported = sum(link.verdict == "supported" for link in study.links)
    findings = [
        f"{counted(study.rows, 'row')} from {counted(study.players, 'player')} support "
        f"{supported} of {counted(len(study.links), 'link')}"
        + (f": {those('supported')}." if supported else ".")
    ]
    sentences = {
        "curved": "Supported as a curve, though not as a straight line",
        "wrong sign": "Opposite to the stated sign",
        "weak": f"Real, but below the rule of R² >= {study.rule.min_r2:g}",
        "unsupported": "Not supported",
        "too few": "The data are too few to tell for",
    }
    findings += [_ADAPTIVE] * study.adaptive
    findings += [f"{words}: {those(key)}." for key, words in sentences.items() if those(key)]
    if undefined := [link for link in study.links if link.verdict == "undefined"]:
        unknown = "the log does not identify it"
        reasons = (f"{_arrow(each)} ({each.partial.undefined or unknown})" for each in undefined)
        findings.append(f"Undefined: {listed(reasons)}.")
    broken = sum(not each.holds for each in study.independences)
    if study.proposals:
        arrows = listed(f"{each.cause} -> {each.effect}" for each in study.proposals)
        findings.append(
            f"Perhaps missing: {arrows}. A noisily measured factor in between, or the players' "
            "own skill behind both, gives the same signs, so weigh each before adding it."
        )
    elif study.independences and not study.adaptive:
        implied = counted(len(study.independences), "independence")
        findings.append(
            f"Of the graph's {implied}, {broken} failed, but too faintly to propose a link."
            if broken
            else f"Nothing contradicts the {implied} that the graph implies."
        )
    return findings


def _graph(study: Validation) -> Chart:
    links = []
    for link in study.links:
        size = link.fitted.effect if link.fitted else math.nan if study.adaptive else link.partial.r
        label = "" if math.isnan(size) else f"{size:.2f}"
        label += {"too few": " ?", "undefined": " ?", "wrong sign": " !", "curved": " ~"}.get(
            link.verdict, ""
        )
        stands = link.verdict in ("supported", "curved", "wrong sign")
        style: Style = "supported" if stands else "unsupported"
        signed = not link.partial.choice and link.verdict != "curved"
        links.append(Link(link.cause, link.effect, label, size if stands else None, style, signed))
    for each in study.proposals:
        r = each.partial.r
        links.append(Link(each.cause, each.effect, f"{r:.2f} *", r, "discovered"))
    shares = {
        each.factor: f"{max(each.adjusted_r2, 0):.0%}"
        for each in study.factors
        if each.causes and not math.isnan(each.adjusted_r2)
    }
    figure = "the fitter's standardised effect" if study.adaptive else "the partial correlation"
    caption = (
        f"Each link shows {figure}. Dotted links are not supported; ? could not be judged, "
        "! has the wrong sign, ~ is curved, and * was discovered. A box gives the adjusted R²."
    )
    return causal_graph(study.game, links, caption, notes=shares)


def _links(study: Validation) -> Table:
    if study.adaptive:
        rows = [
            (
                _arrow(link),
                link.verdict,
                link.fitted and link.fitted.effect,
                link.fitted and link.fitted.error,
                link.p_adjusted,
                link.correlation.r,
            )
            for link in study.links
        ]
        columns = ("Link", "Verdict", "Effect", "Standard error", "p", "Misleading r")
        return Table(columns, rows, "The fitter's standardised effects, with Holm's correction.")
    level = wording.level(study.rule.alpha)
    caption = (
        "Each player counts once. The partial r holds the factor's other causes constant, and its "
        "test has Holm's correction. For a choice, r is the ANOVA's correlation ratio."
    )
    tested = [
        (
            _arrow(link),
            link.verdict,
            round(link.correlation.r, 3),
            round(link.correlation.r2, 3),
            round(link.partial.r, 3),
            r_span(link.partial),
            citation(link.partial.test),
            link.p_adjusted,
        )
        for link in study.links
    ]
    return Table(("Link", "Verdict", "r", "R²", "Partial r", level, "Test", "p"), tested, caption)


def _row_wise(study: Validation) -> Table:
    rows = [
        (
            _arrow(link),
            link.correlation.rows,
            link.correlation.row_wise.r,
            citation(link.correlation.row_wise.test),
            link.correlation.row_wise.test.p,
            *_classical(link.partial),
        )
        for link in study.links
    ]
    caption = "Row-wise, as in the thesis. These tests take a player's rows to be independent."
    return Table(("Link", "Rows", "Row-wise r", "Test", "p", "Partial r", "p"), rows, caption)


def _classical(found: Association) -> tuple[float, float]:
    return found.row_wise.r, found.row_wise.test.p


def _factors(study: Validation) -> Table:
    rows = [
        (e.factor, listed(e.causes), e.players, e.rows, e.adjusted_r2, e.row_wise_adjusted_r2)
        for e in study.factors
    ]
    return Table(("Factor", "From", "Players", "Rows", "Adjusted R²", "Row-wise"), rows)


def _paths(study: Validation) -> Table:
    rows = [
        (
            f"{path.cause} to {path.effect}",
            path.correlation.r,
            path.correlation.rows,
            listed(path.partial.given),
            path.partial.r,
            path.partial.rows,
            path.p_adjusted,
            *_classical(path.partial),
        )
        for path in study.paths[:_MOST_ROWS]
    ]
    columns = ("Path", "r", "Rows", "Holding", "Partial r", "Rows", "p", "Row-wise r", "Row-wise p")
    caption = "If the path is the whole story, the partial r is near 0. p has Holm's correction."
    return Table(columns, rows, caption)


def _independences(study: Validation) -> Table:
    worst = sorted(study.independences, key=lambda each: (each.holds, -each.partial.r2))
    rows = [
        (
            f"{each.partial.x} and {each.partial.y}",
            listed(each.partial.given),
            each.holds,
            each.partial.r,
            r_span(each.partial),
            each.p_adjusted,
        )
        for each in worst[:_MOST_ROWS]
    ]
    columns = ("Pair", "Holding", "Holds", "Partial r", wording.level(study.rule.alpha), "p")
    return Table(columns, rows, "The strongest first. p has Holm's correction.")


def _candidates(study: Validation) -> Table:
    rows = [(c.node, c.rank, c.name, c.best.y, c.best.r, c.best.r2) for c in study.candidates]
    caption = "Each member of a node, by its strongest correlation with what the node causes."
    return Table(("Node", "Rank", "Candidate", "Best with", "r", "R²"), rows, caption)
