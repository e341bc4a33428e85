"""The Altair charts that `views.charts` lists."""
