"""Altair's own display loads Vega from a CDN. These charts ask our extension to draw them instead."""

from contextlib import AbstractContextManager
from typing import Any

import altair as alt
from altair.utils.schemapi import debug_mode

CHART_MIME = "application/vnd.qprof.chart.v1+json"


def unchecked() -> AbstractContextManager[None]:
    """Otherwise every part of a chart is checked against the schema as it is made, which is most of the time."""
    return debug_mode(False)


def specification(chart: Any) -> dict[str, Any]:
    """Vega-Lite with the data inline, whatever data transformer the user has enabled."""
    with alt.data_transformers.enable("default"):
        return dict(chart.to_dict(validate=False))


class _Offline:
    def _repr_mimebundle_(self, *arguments: Any, **keywords: Any) -> dict[str, Any]:
        """Hosts without the extension get what Altair would have sent."""
        usual = super()._repr_mimebundle_(*arguments, **keywords)  # type: ignore[misc]
        return {**(usual[0] if isinstance(usual, tuple) else usual or {}), CHART_MIME: specification(self)}


class OfflineChart(_Offline, alt.Chart):
    pass


class OfflineLayerChart(_Offline, alt.LayerChart):
    pass


def offline(chart: alt.Chart | alt.LayerChart) -> alt.Chart | alt.LayerChart:
    # Altair turns assignments into properties of the chart, so this one has to go round it.
    object.__setattr__(chart, "__class__", OfflineChart if isinstance(chart, alt.Chart) else OfflineLayerChart)
    return chart
